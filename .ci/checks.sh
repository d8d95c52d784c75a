# shellcheck shell=sh
# Sourced by scripts that run many checks, carry on after a failure, and count the results.
# The counts are kept in a file, so that subshells can add to them.

# start_counting DIRECTORY: the counts and the latest log go there.
start_counting() {
    mkdir -p "$1"
    counts_file=$(cd "$1" && pwd)/counts
    check_log=$counts_file.log
    : >"$counts_file"
}

# count PASSED FAILED
count() {
    echo "$1 $2" >>"$counts_file"
}

# check DESCRIPTION COMMAND...: one check, whose output is shown only if it fails.
# The shell ignores `set -e` in here, so a function must join its commands with &&.
check() {
    description=$1
    shift
    if ("$@") >"$check_log" 2>&1; then
        echo "ok      $description"
        count 1 0
    else
        grep -v '^\[[0-9]*/[0-9]*\] ' "$check_log" | tail -n 200
        echo "FAILED  $description"
        count 0 1
        return 1
    fi
}

# check_many COMMAND...: runs a command that ends with "N passed, N failed", and adds those counts.
check_many() {
    { "$@" 2>&1 && echo 0 >"$check_log.status" || echo 1 >"$check_log.status"; } |
        tee "$check_log" | sed 's/^/        /'
    totals=$(tail -n 1 "$check_log" | sed -n 's/^[a-z: ]*\([0-9]*\) passed, \([0-9]*\) failed$/\1 \2/p')
    totals=${totals:-0 1}
    count "${totals% *}" "${totals#* }"
    [ "${totals#* }" -eq 0 ] || return 1
    # It may claim no failure, and yet have failed or run nothing.
    [ "$(cat "$check_log.status")" -eq 0 ] && [ "${totals% *}" -gt 0 ] && return
    count 0 1
    return 1
}

failure_count() {
    awk '{ failed += $2 } END { print failed + 0 }' "$counts_file"
}

# Prints the totals, and fails unless all passed.
finish_counting() {
    awk '{ passed += $1; failed += $2 }
         END { printf "%d passed, %d failed\n", passed, failed; exit failed > 0 || passed == 0 }' \
        "$counts_file"
}
