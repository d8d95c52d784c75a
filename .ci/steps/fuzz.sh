# shellcheck shell=sh
# Each fuzzer for ten seconds
require_every_dependency
require_packages libclang-rt-dev
check 'the fuzzers find nothing' tests/fuzz/run 10
