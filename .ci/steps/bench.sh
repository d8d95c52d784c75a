# shellcheck shell=sh
# One tiny run of every benchmark case
require_every_dependency
check 'the benchmark builds' everything_with gcc build || exit
check_many run_suite gcc bench
