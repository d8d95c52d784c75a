# shellcheck shell=sh
# The tests that start threads, under ThreadSanitizer
check_many tests/run thread
