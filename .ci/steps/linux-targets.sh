# shellcheck shell=sh
# Real runs on 32-bit x86, on AArch64 under qemu-user, and on musl
require_build_tools
require_packages gcc-12-multilib gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user musl-tools

build_for() {
    build "$1" --cross-file ".ci/cross/$1.ini" -Dwerror=true -Dtests=disabled -Dbench=disabled &&
        meson configure "${work:?}/$1" -Dpoller="$2" &&
        ninja -C "$work/$1" tests/packaging/ae-consumer tests/model/ae-conformance
}

# run_on TARGET PROGRAM ARGUMENT...
run_on() {
    target=$1
    program=$work/$1/$2
    shift 2
    case $target in
    aarch64) qemu-aarch64 -L /usr/aarch64-linux-gnu "$program" "$@" ;;
    *) "$program" "$@" ;;
    esac
}

# A sample of the seeds, which span small and large scripts. Emulated, all would take minutes.
agrees_with_model() {
    for seed in $(seq 0 20 320); do
        run_on "$1" tests/model/ae-conformance --timer "$2" --seed "$seed" || return
    done
}

# amalgamation_runs TARGET COMPILER...
amalgamation_runs() {
    copied=$work/$1/copied
    target=$1
    shift
    lib/amalgamate "$copied" &&
        "$@" -std=c99 -Wall -Wextra -Werror -c "$copied/ae.c" -o "$copied/ae.o" &&
        "$@" -I"$copied" tests/packaging/consumer/consumer.c "$copied/ae.o" -o "$copied/consumer" &&
        run_on "$target" copied/consumer epoll wheel
}

built_in_timers=$(sed -n 's/^ *X(\([^,]*\),.*/\1/p' timers/built_in.h)
check 'the built-in strategies are listed' test -n "$built_in_timers"

for target in i686 aarch64 musl; do
    for poller in select epoll; do
        check "it builds for another target [$target, $poller]" build_for "$target" "$poller" || continue 2
        check "it runs real timers and descriptors there [$target, $poller]" \
            run_on "$target" tests/packaging/ae-consumer "$poller" wheel
    done
    for timer in $built_in_timers; do
        check "it agrees with the model [$target, $timer]" agrees_with_model "$target" "$timer"
    done
done

harness_clock_runs_with_wide_time() {
    gcc-12 -m32 -D_GNU_SOURCE -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64 -Ibench/engine \
        -idirafter /usr/include/x86_64-linux-gnu -o "$work/clock-test" tests/bench/clock_test.c \
        bench/engine/system/clock.c && "$work/clock-test"
}

sleeps_with_wide_time() {
    lib/amalgamate "$work/wide" &&
        gcc-12 -m32 -O2 -D_FORTIFY_SOURCE=2 -D_TIME_BITS=64 -D_FILE_OFFSET_BITS=64 -I"$work/wide" \
            -idirafter /usr/include/x86_64-linux-gnu -o "$work/wide/sleeps" \
            tests/packaging/consumer/short_sleeps.c "$work/wide/ae.c" && "$work/wide/sleeps"
}

check 'short sleeps do not spin on i686 with a 64-bit time_t' sleeps_with_wide_time
check "the benchmark's clock is right on i686 with a 64-bit time_t" harness_clock_runs_with_wide_time
check 'the amalgamation runs [i686]' \
    amalgamation_runs i686 gcc-12 -m32 -idirafter /usr/include/x86_64-linux-gnu
check 'the amalgamation runs [aarch64]' amalgamation_runs aarch64 aarch64-linux-gnu-gcc
check 'the amalgamation runs [musl]' amalgamation_runs musl musl-gcc
