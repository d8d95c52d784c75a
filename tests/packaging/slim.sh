# shellcheck shell=sh
# Sourced by ./run: builds that leave parts out, or that configure a program which is not edited.

# is_configured_as DESCRIPTION ARGUMENT...: the arguments give the compiler a library.
is_configured_as() {
    expected=$1
    shift
    cc -o configured "${consumer:?}/configured.c" "$@" && ./configured >description &&
        cat description && [ "$(cat description)" = "$expected" ]
}

meson_leaves_parts_out() {
    install_from source slim --buildtype debug -Dtimers=heap,skiplist -Dtrace=false \
        -Dgranularity=50000000 && export AE_TRACE=/nonexistent &&
        is_configured_as "skiplist,heap, uses heap, no recorder, coarse, libc's memory" \
            -Islim/include/aetimers slim/lib/libaetimers.a &&
        ! AE_TIMER=wheel ./configured && has_no_symbol 'wheel|snprintf' slim/lib/libaetimers.so
}

a_mistyped_strategy_is_refused() {
    ! meson setup mistyped source -Dtimers=heap,typo >refusal && grep 'typo names no' refusal
}

macros_configure_an_unedited_program() {
    is_configured_as "$(echo "${built_in:?}" | tr ' ' ,), uses wheel, no recorder, coarse, host's memory" \
        -Icopied copied/ae.c -DAETIMERS_TRACE=false -DAETIMERS_GRANULARITY=50000000 \
        -DAETIMERS_ALLOCATE=hostAllocate -DAETIMERS_RELEASE=hostRelease
}

# has_only STRATEGY
has_only() {
    source/lib/amalgamate "only-$1" --only "$1" && export AE_TIMER=typo AE_TRACE=/nonexistent || return
    # shellcheck disable=SC2086 # One word for each flag.
    is_configured_as "$1, uses $1, no recorder, fine, libc's memory" ${strict:?} -I"only-$1" \
        "only-$1/ae.c" || return
    for other in $built_in; do
        [ "$other" = "$1" ] || ! grep -F "= timers/$other.c =" "only-$1/ae.c" || return
    done
    ! grep -E 'getenv|snprintf|ftruncate' "only-$1/ae.c"
}

# `size` counts constants and unwinding tables as code too.
the_smallest_build_is_small() {
    gcc -O2 -c only-wheel/ae.c -o smallest.o && size smallest.o &&
        [ "$(size smallest.o | awk 'NR == 2 { print $1 }')" -le 32000 ] &&
        has_no_symbol 'env|auxval|open|printf|cwd|unlink|seek|truncate|^l?stat' -u smallest.o
}

a_dialect_can_be_slim_too() {
    for dialect in redis valkey-8.1; do
        source/lib/amalgamate slim-dialect --for $dialect --only heap || return
        # shellcheck disable=SC2086 # One word for each flag.
        cc $strict -Isource/tests/dialects -fsyntax-only slim-dialect/ae.c || return
    done
}

check '-Dtimers, -Dtrace and -Dgranularity take effect' meson_leaves_parts_out
check '-Dtimers refuses an unknown strategy' a_mistyped_strategy_is_refused
check 'macros set the recorder, granularity and allocator' macros_configure_an_unedited_program
for timer in $built_in; do
    check "--only keeps one strategy and no more [$timer]" has_only "$timer"
done
check '--only wheel is within 32 KB, and imports nothing for files' the_smallest_build_is_small
check '--only goes with a dialect' a_dialect_can_be_slim_too
