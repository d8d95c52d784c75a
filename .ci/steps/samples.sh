# shellcheck shell=sh
# Each C sample in the manual is an excerpt of a source that the build compiles
require_every_dependency

samples_are_excerpts() {
    { compiled_sources && git ls-files '*.h' && git ls-files README.md 'docs/*.md'; } |
        xargs awk -f .ci/samples.awk
}

# The head of a source passes as a sample, and fails once a line is left out.
altered_sample_is_refused() {
    page=${work:?}/sample.md
    { echo '```c' && head -n 9 backends/poller.h && echo '```'; } >"$page" &&
        awk -f .ci/samples.awk backends/poller.h "$page" && sed -i 5d "$page" &&
        ! awk -f .ci/samples.awk backends/poller.h "$page"
}

check 'the build is set up for clang' everything_with clang configure || exit
check 'every C sample is an excerpt' samples_are_excerpts
check 'an altered sample is refused' altered_sample_is_refused
