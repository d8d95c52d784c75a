# shellcheck shell=sh
# The tests of bench/run and its reports, and that the manual's numbers are those of docs/runs
check_many tests/kit/run
require_packages python3 python3-numpy python3-scipy python3-matplotlib python3-jinja2 \
    python3-pandas python3-tabulate
check "the manual's tables, figures and numbers are those of its runs" docs/figures/make --check
