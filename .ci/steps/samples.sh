# shellcheck shell=sh
# Each C sample in the manual is an excerpt of a source that the build compiles
require_every_dependency

samples_are_excerpts() {
    { compiled_sources && git ls-files '*.h' && git ls-files README.md 'docs/*.md'; } |
        xargs awk -f .ci/samples.awk
}

check 'the build is set up for clang' everything_with clang configure || exit
check 'every C sample is an excerpt' samples_are_excerpts
