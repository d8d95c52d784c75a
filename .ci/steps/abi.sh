# shellcheck shell=sh
# No break of the recorded ABI, and proof that the check tells a break from an addition
. .ci/abi/dump.sh

# is_compatible SOURCE, once it has been dumped.
is_compatible() {
    awk -f .ci/abi/trim-options.awk .ci/abi/public.abi "$1/build-abi/public.abi" \
        >"$1/build-abi/trimmed.abi" &&
        abidiff --no-added-syms .ci/abi/public.abi "$1/build-abi/trimmed.abi" &&
        ! grep -vFxf "$1/build-abi/public.constants" .ci/abi/public.constants
}

keeps_abi() {
    dump_abi . && is_compatible .
}

copy=${work:?}/abi-copy

# dump_changed SED_SCRIPT: dumps a copy of the library with that change, which must take effect.
dump_changed() {
    rm -rf "$copy" && mkdir -p "$copy" &&
        cp -R meson.build meson_options.txt backends bench docs lib tests timers "$copy" &&
        sed -i -E "$1" "$copy"/lib/loop/*.c "$copy"/lib/include/*.h &&
        ! diff -rq lib "$copy/lib" && dump_abi "$copy"
}

allows() {
    dump_changed "$1" && is_compatible "$copy"
}

refuses() {
    dump_changed "$1" && ! is_compatible "$copy"
}

append_option='s/^\} (aeLoopOptions|aeCallbackReport);/long long extra; &/'
add_function='s/^void aeStop\(aeEventLoop \*loop\);/& int aeExtra(void);/
s/^void aeStop\(aeEventLoop \*loop\) \{/int aeExtra(void) { return 0; } &/'

check 'the recorded ABI is kept' keeps_abi || exit
check 'a new function and appended fields are allowed' allows "$append_option; $add_function"
check 'a removed function is refused' refuses 's/\baeGetLoopData\b/aeGetData/'
check 'a changed parameter is refused' refuses 's/\bint noWait\b/long noWait/'
check 'a changed constant is refused' refuses 's/(define AE_BARRIER) 4/\1 8/'
check 'a changed option is refused, even beside an appended one' \
    refuses "$append_option; s/\\bint virtualClock;/long virtualClock;/"
