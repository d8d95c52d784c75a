# shellcheck shell=sh
# The builds that the steps of .ci/run share. They are kept in build-ci/.

work=build-ci

require_build_tools() {
    require_packages git gcc libc6-dev meson ninja-build pkg-config
}

# All that a build with tests and benchmarks can use.
require_every_dependency() {
    # shellcheck disable=SC2046 # One word for each package.
    require_packages git clang g++ libbenchmark-dev libglib2.0-dev libjansson-dev python3-tomli \
        libev-dev libevent-dev libuv1-dev libivykis-dev libace-dev libasio-dev libosmocore-dev \
        libhiredis-dev redis-server redis-tools valgrind $(cat tests/packages.txt)
}

# configure NAME OPTION...: sets up build-ci/NAME, or brings its set-up up to date.
configure() {
    directory=$work/$1
    shift
    if [ -f "$directory/build.ninja" ]; then
        ninja -C "$directory" build.ninja
    else
        meson setup "$directory" "$@"
    fi
}

# build NAME OPTION...
build() {
    configure "$@" && ninja -C "$work/$1" -k 0
}

# everything_with COMPILER ACTION: configure or build, with warnings as errors.
everything_with() {
    case $1 in gcc) cxx=g++ ;; clang) cxx=clang++ ;; esac
    (export CC="$1" CXX="$cxx" && "$2" "$1" -Dwerror=true -Dtests=enabled -Dbench=enabled)
}

# Prints one compile command for each source of the project, as JSON.
compile_commands() {
    jq --arg top "$(pwd -P)/" \
        'map(select(.file | startswith("../../") or startswith($top))) | unique_by(.file)' \
        "$work/clang/compile_commands.json"
}

compiled_sources() {
    compile_commands | jq --raw-output '.[].file | ltrimstr("../../")'
}

# run_suite NAME SUITE: for check_many. Runs a meson suite in build-ci/NAME.
run_suite() (
    start_counting "$work/$1"
    check_meson_tests "$work/$1" --suite "$2"
    finish_counting
)
