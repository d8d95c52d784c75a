# shellcheck shell=sh
# The installed library, the release tarball and use as a subproject
check_many tests/packaging/run
