# shellcheck shell=sh
# Sourced by ./run: the queue without the loop, installed and copied.

# runs_the_example ARGUMENT...: the arguments give the compiler a queue.
runs_the_example() {
    cc -pthread -o queue-example source/docs/examples/queue.c "$@" &&
        [ "$(./queue-example | xargs)" = 'fetch timed out store timed out' ]
}

the_header_stands_alone() {
    # shellcheck disable=SC2086 # One word for each flag.
    cc -std=c99 ${strict:?} -fsyntax-only queue/ae_queue.h &&
        g++ -x c++ $strict -fsyntax-only queue/ae_queue.h
}

the_queue_is_two_files() {
    source/lib/amalgamate queue --queue && [ "$(cd queue && echo *)" = 'ae_queue.c ae_queue.h' ] &&
        cc -c queue/ae_queue.c && nm --extern-only --defined-only --format=just-symbols ae_queue.o |
        sort | diff queue-calls -
}

# is_freestanding FOLDER
is_freestanding() {
    for compiler in gcc clang 'clang --target=i686-none-elf'; do
        # shellcheck disable=SC2086 # One word for each flag.
        $compiler -std=c99 $strict -O2 -ffreestanding -fno-stack-protector -c "$1/ae_queue.c" &&
            has_no_symbol aeQueueCreate ae_queue.o && nm -u --format=just-symbols ae_queue.o >imports &&
            ! grep -vxE 'mem(set|cpy|move)' imports || return
    done
}

has_only_this_queue() {
    source/lib/amalgamate "queue-$1" --queue --only "$1" && is_freestanding "queue-$1"
}

the_wheel_alone_is_small() {
    gcc -Os -c queue-wheel/ae_queue.c && size ae_queue.o && wc -l queue-wheel/* &&
        [ "$(size ae_queue.o | awk 'NR == 2 { print $1 }')" -le 5000 ] &&
        [ "$(cat queue-wheel/* | wc -l)" -le 1000 ]
}

check 'a program runs on the installed queue' \
    runs_the_example -Iinstalled/include/aetimers installed/lib/libaetimers.a
if check '--queue writes two files, which define only its calls' the_queue_is_two_files; then
    check "the queue's header stands alone, in C99 and C++" the_header_stands_alone
    check 'a program runs on the copied queue, beside a copied loop' \
        runs_the_example -Iqueue queue/ae_queue.c copied/ae.c
    check 'the copied queue is freestanding' is_freestanding queue
fi
for timer in ${built_in:?}; do
    check "--queue --only is freestanding too [$timer]" has_only_this_queue "$timer"
done
check '--queue --only wheel is within 1,000 lines and 5,000 bytes' the_wheel_alone_is_small
