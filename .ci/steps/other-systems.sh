# shellcheck shell=sh
# Compiles and links for macOS, FreeBSD and NetBSD, against their real headers
require_build_tools

# Debian has no zig, and its meson does not recognise zig's linker.
toolchain=$PWD/${work:?}/toolchain
if [ ! -x "$toolchain/bin/zig" ]; then
    if ! command -v micromamba >/dev/null; then
        echo 'This step installs zig with micromamba, which is not on PATH.'
        exit 1
    fi
    check 'zig is installed' \
        micromamba create -y -p "$toolchain" -c conda-forge zig=0.15.2 meson || exit
fi
export PATH="$toolchain/bin:$PATH" ZIG_GLOBAL_CACHE_DIR="$PWD/$work/zig-cache"
export ZIG_LOCAL_CACHE_DIR="$ZIG_GLOBAL_CACHE_DIR"

# -Dwerror would also pass a flag that zig's linker refuses.
build_for() {
    build "$1" --cross-file ".ci/cross/$1.ini" --cross-file .ci/cross/zig.ini \
        -Dc_args=-Werror -Dtests=disabled -Dbench=disabled &&
        ninja -C "$work/$1" tests/packaging/ae-consumer &&
        grep -q 'backends/kqueue\.c' "$work/$1/compile_commands.json"
}

for system in macos freebsd netbsd; do
    check "$system compiles and links with kqueue" build_for "$system"
done
