# Reads meson's testlog.json with --slurp, and prints "PASSED FAILED".
# A program that speaks TAP counts once for each case, and any other program counts once. One that
# crashes or times out counts as a failure, whatever it had printed by then. One that is meant to fail
# counts once. Skips do not count.
def cases(pattern): [(.stdout // "") | split("\n")[] | select(test(pattern))] | length;

map(
  cases("^ok\\b") as $ok
  | cases("(?i)^ok\\b.*# *skip") as $skipped
  | cases("^not ok\\b") as $failed
  | if .result == "SKIP" then [0, 0]
    elif .result == "EXPECTEDFAIL" then [1, 0]
    elif .result == "OK" then [([$ok, 1] | max) - $skipped, 0]
    else [$ok - $skipped, ([$failed, 1] | max)]
    end
)
| "\(map(.[0]) | add // 0) \(map(.[1]) | add // 0)"
