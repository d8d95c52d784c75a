# shellcheck shell=sh
# The contract on the real pollers, under Memcheck
check_many tests/run valgrind
