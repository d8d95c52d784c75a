# shellcheck shell=sh
# Sourced by ./run: the installed gdb script, on processes and core files.

# ask_gdb ARGUMENT...: the answer goes to a file, with single spaces.
ask_gdb() {
    gdb -nx -batch -iex 'set debuginfod enabled off' \
        -ex 'source installed/share/aetimers/aetimers-gdb.py' "$@" 2>&1 |
        sed 's/^ *//; s/  */ /g' | tee answer | grep -v ' armed '
}

answer_has() {
    for line; do
        grep -qxE "$line" answer && continue
        echo "No line is: $line" && return 1
    done
}

# sees_inside PROGRAM STRATEGY
sees_inside() {
    export AE_TIMER="$2" LD_LIBRARY_PATH=installed/lib
    rm -f core expected
    ask_gdb -ex 'break stopHere' -ex run -ex 'ae count' -ex 'generate-core-file core' "$1" &&
        answer_has '2000 leaked' || return
    ask_gdb -ex 'ae loop serverLoop' -ex 'ae count *serverLoop' -ex 'ae files' \
        -ex 'ae timers -all' "$1" core &&
        answer_has "strategy $2" 'live timers 2002' '2000 leaked' '1 running' '1 alsoDue' \
            '[0-9]+ 0x0 read: onInput' '[0-9]+ 0.000 running 0x[0-9a-f]+ running' \
            '[0-9]+ 0.000 due 0x0 alsoDue' '[0-9]+ 55000.000 armed 0xda7a leaked' &&
        sed -nE 's/^([0-9]+) [0-9.]+ (armed|due|running) .*/\1/p' answer | sort >listed &&
        sort expected | diff - listed
}

# build_inspected PROGRAM COMPILER FOLDER FLAG...
build_inspected() {
    program=$1 compiler=$2 folder=$3
    shift 3
    $compiler -I"$folder" -Isource/tests/dialects "$@" -o "$program" "${consumer:?}/inspected.c" \
        "$folder/ae.c" source/tests/dialects/monotonic.c
}

sees_through_the_redis_stand_in() {
    build_inspected as-redis clang unpacked/amalgamated/redis -g -O1 && sees_inside as-redis heap &&
        ask_gdb -ex 'print serverLoop->whole->loop.passes' as-redis core && answer_has '.1 = 6'
}

sees_inside_the_copied_files() {
    build_inspected with-copy gcc copied -g -O2 && sees_inside with-copy wheel
}

says_what_it_lacks() {
    cc -g -Icopied "$consumer/inspected.c" two/ae.o -o half-stripped &&
        ask_gdb -ex 'break main' -ex run -ex 'ae loop serverLoop' -ex 'ae loop typo' \
            -ex 'break stopHere' -ex continue -ex 'ae count' half-stripped &&
        answer_has 'serverLoop is NULL.*' 'No symbol "typo".*' '.*Compile aetimers, or ae.c, with -g.' &&
        ! grep -i 'traceback\|python' answer
}

if check 'a program for gdb is built' cc -g -O2 -Iinstalled/include/aetimers -o with-library \
    "$consumer/inspected.c" -Linstalled/lib -laetimers; then
    for timer in ${built_in:?}; do
        check "gdb sees inside a process and its core file [$timer]" sees_inside with-library "$timer"
    done
    check 'gdb sees inside the copied files' sees_inside_the_copied_files
    check "gdb sees through the Redis dialect's stand-in" sees_through_the_redis_stand_in
    check 'the gdb script says what it lacks' says_what_it_lacks
fi
