# shellcheck shell=sh
# Sourced by .ci/record-abi and the abi step.

require_packages abigail-tools gcc libc6-dev meson ninja-build

# dump_abi SOURCE: builds the shared library, and describes it in SOURCE/build-abi/public.*.
# Unoptimised, since a function that the compiler merges with another loses its description.
dump_abi() (
    cd "$1" && rm -rf build-abi &&
        CC=gcc meson setup build-abi --buildtype debug -Dtests=disabled -Dbench=disabled &&
        meson compile -C build-abi aetimers:shared_library &&
        abidw --headers-dir lib/include --headers-dir timers/include \
            --drop-private-types --exported-interfaces-only \
            --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-show-locs \
            --no-elf-needed --no-parameter-names --type-id-style hash \
            --out-file build-abi/public.abi build-abi/lib/libaetimers.so &&
        gcc -E -dM lib/include/ae_ext.h | grep -E '^#define AE_[A-Z_]+ [(0-9]' |
        LC_ALL=C sort >build-abi/public.constants
)
