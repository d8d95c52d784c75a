# shellcheck shell=sh
# Sourced by the commands that do their own set-up. Packages go by their Debian names.

is_debian_family() {
    grep -Eqs '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release
}

# A name that another installed package provides counts too, as pkgconf does for pkg-config.
is_installed() {
    dpkg-query -W -f '${db:Status-Status}, ${Package}, ${Package}:${Architecture}, ${Provides},\n' |
        grep '^installed,' | grep -Fq -e ", $1," -e ", $1 ("
}

# Other systems name their packages differently, so look for what the package would bring.
is_evident() {
    case $1 in
    gcc | libc6-dev) command -v "${CC:-cc}" ;;
    g++) command -v "${CXX:-c++}" ;;
    binutils) command -v nm ;;
    ninja-build) command -v ninja ;;
    redis-tools) command -v redis-cli ;;
    libev-dev) echo '#include <ev.h>' | "${CC:-cc}" -E - ;;
    libace-dev) pkg-config --exists ACE ;;
    libasio-dev) echo '#include <asio/version.hpp>' | "${CC:-cc}" -E - ;;
    libuv1-dev) pkg-config --exists libuv ;;
    libglib2.0-dev) pkg-config --exists glib-2.0 ;;
    python3-tomli) python3 -c "import tomllib" || python3 -c "import tomli" ;;
    python3-*) python3 -c "import ${1#python3-}" ;;
    lib*-dev) set -- "${1%-dev}" && { pkg-config --exists "$1" || pkg-config --exists "${1#lib}"; } ;;
    *) command -v "$1" || pkg-config --exists "$1" ;;
    esac >/dev/null 2>&1
}

is_present() {
    if is_debian_family; then is_installed "$1"; else is_evident "$1"; fi
}

# Without Debian's epoch and revision. Nothing on another system.
installed_version() {
    dpkg-query -W -f '${source:Upstream-Version}\n' "$1" 2>/dev/null | head -n 1
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# A subshell, so that the caller's variables stay as they are.
install_missing() (
    for package; do
        shift
        is_present "$package" || set -- "$@" "$package"
    done
    [ $# -gt 0 ] || exit 0

    echo "Missing packages: $*" >&2
    if ! is_debian_family; then
        echo "These are Debian's names. Install your system's equivalents, and run this again." >&2
        exit 1
    fi
    echo "Installing them with apt-get." >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get -qq update >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 install "$@" >&2 && exit 0
    echo "That failed. As root, run: apt-get install $*" >&2
    exit 1
)

# can_have_version PACKAGE LEAST COMMAND: fails, and prints the version, if the one that COMMAND
# prints is too old; or, where it prints none, the one that would be installed.
can_have_version() (
    version=$($3 2>/dev/null)
    if [ -z "$version" ] && is_debian_family; then
        apt-cache show "$1" >/dev/null 2>&1 || as_root apt-get -qq update >&2
        version=$(LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]*:\)\?\([0-9]\)/\2/p')
    fi
    echo "$version"
    [ -z "$version" ] || printf '%s\n' "$2" "$version" | sort -CV
)

# require_packages PACKAGE...: returns once all are there, and otherwise ends the script.
require_packages() {
    install_missing "$@" || exit 1
}
