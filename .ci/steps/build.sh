# shellcheck shell=sh
# Everything under gcc and clang, with warnings as errors
require_every_dependency
check 'gcc builds without a warning' everything_with gcc build
check 'clang builds without a warning' everything_with clang build
