# shellcheck shell=sh
# Sourced by ./run: the routes on which a user compiles the library with no build system of ours.

strict='-Wall -Wextra -Wpedantic -Werror'

amalgamates_from_anywhere() {
    source/lib/amalgamate 'a folder/copied' && mv 'a folder/copied' copied &&
        [ "$(cd copied && echo *)" = 'ae.c ae.h ae_ext.h' ] &&
        [ -z "$(git -C source status --porcelain --ignored)" ]
}

two_files_compile_with_no_flag() {
    mkdir two && cp copied/ae.c copied/ae.h two && (cd two && cc -c ae.c) &&
        cc -Icopied -o program "${consumer:?}/consumer.c" two/ae.o && ./program epoll wheel
}

# A limit on the size of files stands in for a full disk.
a_failed_write_leaves_the_old_files() {
    source/lib/amalgamate full --only heap && cp -R full before &&
        ! (ulimit -f 64 && source/lib/amalgamate full 2>refusal) &&
        grep 'cannot write in full: File too large' refusal && diff -r before full
}

only_the_api_is_external() {
    nm --extern-only --defined-only --format=just-symbols two/ae.o | sort | diff loop-calls - &&
        has_no_symbol 'socket|send' --undefined-only two/ae.o
}

# is_clean FOLDER FLAG...
is_clean() {
    folder=$1
    shift
    # shellcheck disable=SC2086 # One word for each flag.
    for compiler in gcc clang; do
        for standard in c99 c11 gnu2x; do
            $compiler -std=$standard $strict "$@" -fsyntax-only "$folder/ae.c" || return
        done
    done
}

marks_nothing_unused_that_it_uses() {
    clang -Werror -Wused-but-marked-unused -fsyntax-only copied/ae.c
}

# unity FIRST_HEADER FOLDER FLAG...: one file that includes a header, ae.c and a program.
unity() {
    printf '#include "%s"\n' "$1" "$2/ae.c" "$consumer/consumer.c" >unity.c
    folder=$2
    shift 2
    # shellcheck disable=SC2086 # One word for each flag.
    cc $strict -I"$folder" -Isource/tests/dialects "$@" unity.c source/tests/dialects/monotonic.c \
        -o unity
}

builds_after_a_system_header() {
    unity poll.h copied && ./unity epoll wheel
}

# one_error_names CURE FIRST_HEADER FOLDER FLAG...
one_error_names() {
    cure=$1
    shift
    ! unity "$@" 2>refusal && [ "$(grep -c 'ae\.c:.*error' refusal)" -eq 1 ] &&
        grep -e "#error .*$cure" refusal && unity "$@" "$cure" && ./unity epoll wheel
}

# gcc compiles for size whatever is sure to reach a cold function, and puts it in .text.unlikely.
leaves_its_host_optimised() {
    printf '%s\n' '#include "copied/ae.c"' 'int main(void) {' \
        'aeEventLoop *loop = aeCreateEventLoop(64); aeAfterFork(loop); aeResizeSetSize(loop, 128);' \
        'aeDeleteWaker(aeCreateWaker(loop, 0, 0)); aeMain(loop); aeDeleteEventLoop(loop); }' >host.c &&
        gcc -O2 -fwhole-program -c host.c && objdump -t host.o | grep '\.text\.startup.* main$'
}

is_clean_when_optimised() {
    # shellcheck disable=SC2086 # One word for each flag.
    gcc -O3 $strict -c copied/ae.c -o optimised.o
}

dialect_is_clean() {
    is_clean "unpacked/amalgamated/$1" -Isource/tests/dialects
}

tarball_has_what_the_script_writes() {
    diff -r copied unpacked/amalgamated/classic
}

# describes_itself_as DESCRIPTION FLAG..., under AE_TIMER if that is set.
describes_itself_as() {
    expected=$1
    shift
    cc -Icopied "$@" -o describe "$consumer/describe.c" copied/ae.c &&
        [ "$(./describe)" = "$expected" ]
}

options_are_macros() {
    describes_itself_as 'epoll wheel precise' &&
        describes_itself_as 'select heap cached' \
            -DAETIMERS_POLLER=select -DAETIMERS_TIMER=heap -DAETIMERS_CLOCK=cached
}

macro_shuts_the_environment_out() {
    export AE_TIMER=List
    describes_itself_as 'epoll list precise' && export AE_TRACE=/nonexistent &&
        describes_itself_as 'epoll wheel precise' -DAETIMERS_ENVIRONMENT=false
}

takes_an_outside_strategy() {
    export AE_TIMER=pairing
    describes_itself_as 'epoll pairing precise' -D'AETIMERS_EXTRA_TIMERS(X)=X("pairing", aeTimerExtra)' \
        -DAETIMERS_COUNT_WORK=true -Isource/timers source/docs/examples/strategy/pairing_heap.c
}

mistyped_macros_are_refused() {
    for option in TIMER POLLER CLOCK ENVIRONMENT TRACE GRANULARITY ALLOCATE RELEASE; do
        ! cc -E "-DAETIMERS_$option=typo" copied/ae.c >/dev/null 2>refusal &&
            grep "#error .*AETIMERS_$option" refusal || return
    done
}

# Even local names start with "ae", for a host that includes ae.c in a file of its own.
names_do_not_collide() {
    nm --defined-only --format=just-symbols two/ae.o >names && grep -q '^aeHeap_' names &&
        ! grep -v -e '^ae' -e '\.' names
}

separate_sources_need_no_feature_flag() {
    # shellcheck disable=SC2086 # One word for each flag.
    cc -std=c11 $strict -DAE_DEFAULT_TIMER='"wheel"' -Isource/lib/include -Isource/lib/loop \
        -Isource/lib/trace -Isource/timers -Isource/timers/include -Isource/backends \
        source/lib/loop/*.c source/lib/trace/*.c source/timers/*.c source/backends/epoll.c \
        "$consumer/describe.c" -o describe && [ "$(AE_TIMER=heap ./describe)" = 'epoll heap precise' ]
}

if check 'lib/amalgamate writes three files, from any folder' amalgamates_from_anywhere; then
    check 'ae.c and ae.h compile with no flag, and run' two_files_compile_with_no_flag
    check 'a failed write leaves the old files' a_failed_write_leaves_the_old_files
    check 'ae.c defines no external name but the API' only_the_api_is_external
    check 'its local names leave a host its own' names_do_not_collide
    check 'it draws no warning, from C99 on' is_clean copied
    check 'it draws no warning when optimised' is_clean_when_optimised
    check 'it marks nothing as unused that it uses' marks_nothing_unused_that_it_uses
    check 'it leaves its host optimised for speed' leaves_its_host_optimised
    check 'it builds after a system header' builds_after_a_system_header
    check 'in strict C, one error names the cure for that' \
        one_error_names -D_GNU_SOURCE stdio.h copied -std=c11
    check "so does one after the Redis dialect's ae.h" \
        one_error_names -DAE_COMPILING_AE_C ae.h unpacked/amalgamated/redis
    check 'macros choose its strategy, clock and poller' options_are_macros
    check 'a macro shuts the environment out' macro_shuts_the_environment_out
    check 'a macro adds an outside strategy' takes_an_outside_strategy
    check 'a mistyped macro is refused' mistyped_macros_are_refused
    check 'its version macros are those of meson.build' version_macros_are_the_projects copied
    check 'the tarball carries the same files' tarball_has_what_the_script_writes
fi
for dialect in redis valkey-8.0 valkey-8.1; do
    check "the tarball's $dialect dialect draws no warning" dialect_is_clean $dialect
done
check 'the separate sources need no feature flag' separate_sources_need_no_feature_flag
