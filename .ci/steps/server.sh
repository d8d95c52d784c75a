# shellcheck shell=sh
# The example server under Redis's clients, and hiredis against redis-server
require_every_dependency
# tests/run leaves these out where the packages are missing. Here an empty suite fails.
check 'the server and its tests build' everything_with gcc build || exit
check_many run_suite gcc redis
