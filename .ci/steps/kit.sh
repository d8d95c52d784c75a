# shellcheck shell=sh
# The tests of bench/run and its reports
check_many tests/kit/run
