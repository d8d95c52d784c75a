# shellcheck shell=sh
# The tests, plain and under AddressSanitizer and UndefinedBehaviorSanitizer
check_many tests/run
