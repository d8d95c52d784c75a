#!/bin/sh
# ae-bench's flags and guards, as TAP. Usage: flags.sh AE_BENCH FAULTY_AE TRACE
bench=$1 faulty=$2 trace=$3
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
count=0

check() {
    count=$((count + 1))
    title=$1
    shift
    if "$@"; then
        echo "ok $count - $title"
    else
        echo "not ok $count - $title"
        tail -n 20 "$work/output" | sed 's/^/# /'
    fi
}

# gives STATUS PATTERN ARGUMENT...
gives() {
    status=$1 pattern=$2
    shift 2
    "$bench" "$@" >"$work/output" 2>&1
    [ $? -eq "$status" ] && grep -qE -- "$pattern" "$work/output"
}

# field NAME: its first value in the last JSON output.
field() {
    awk -F '[:,] *' -v key="\"$1\"" '$1 ~ key { print $2; exit }' "$work/output"
}

# measure WORKLOAD SIZE ARGUMENT...
measure() {
    workload=$1 size=$2
    shift 2
    gives 0 '"fired"' --workloads="$workload" --sizes="$size" --implementations=heap \
        --benchmark_format=json "$@"
}

# ratio_is FIELD_OVER_ITERATIONS EXPECTED WORKLOAD SIZE ARGUMENT...: within 5%.
ratio_is() {
    name=$1 expected=$2
    shift 2
    measure "$@" && awk -v top="$(field "$name")" -v bottom="$(field iterations)" \
        -v expected="$expected" 'BEGIN { exit (top / bottom / expected - 1) ^ 2 > 0.05 ^ 2 }'
}

live_server_answers_all() {
    measure live-5000 200 --effort=0.1 && awk -v requests="$(field requests)" \
        'BEGIN { exit requests != 1250 }'
}

# Lateness counts from when a request was due, so a client that ran ahead would have a negative one.
client_keeps_to_its_rate() {
    measure live-5000 200 --effort=0.1 && awk -v late="$(field sent_late_p50_ns)" \
        'BEGIN { exit !(late > 0) }'
}

checksum_with() {
    measure churn 100 --effort=0.01 "$@" && field checksum
}

only_flags_change_the_stream() {
    plain=$(checksum_with) && [ "$plain" = "$(checksum_with)" ] &&
        [ "$plain" != "$(checksum_with --seed=2)" ] &&
        [ "$plain" != "$(checksum_with --durations=3)" ]
}

# The signal comes once the first case is reported, with a slow one still to finish.
interruption_keeps_results() {
    : >"$work/output"
    SLOW_PASSES=1 "$bench" --workloads=nearest --sizes=1 --implementations=heap,classic \
        --classic-ae="$faulty" --benchmark_out="$work/json" >"$work/output" 2>&1 &
    while kill -0 $! && ! grep -q nearest/heap/1 "$work/output"; do sleep 0.1; done
    kill -TERM $!
    wait $!
    [ $? -eq 130 ] && grep -q '"fired"' "$work/json" &&
        grep -q 'skipped: interrupted' "$work/json" && [ "$(tail -n 1 "$work/json")" = '}' ]
}

slow_case_is_given_up() {
    SLOW_PASSES=1 gives 0 'skipped: given up' --workloads=nearest --sizes=1 \
        --implementations=classic --classic-ae="$faulty" --max-seconds=0.5
}

# Google Benchmark is shown the harness's clock. If it read another, it would report no time.
reported_time_is_the_samples() {
    SLOW_PASSES=1 gives 0 '"fired"' --workloads=nearest --sizes=1 --effort=0.001 --max-seconds=0 \
        --implementations=classic --classic-ae="$faulty" --benchmark_format=json &&
        awk -v ns="$(field real_time)" 'BEGIN { exit ns < 1e6 }'
}

# A pass that sleeps has lost the processor on every try.
lost_processor_is_marked() {
    reported_time_is_the_samples && awk -v tries="$(field retaken)" -v mark="$(field disturbed)" \
        'BEGIN { exit tries != 2 || mark != 1 }'
}

crash_costs_one_case() {
    CRASHING_PASSES=1 gives 1 'classic/1 .*failed: crashed' --workloads=nearest --sizes=1 \
        --implementations=classic,libev --classic-ae="$faulty" && grep -q 'libev/1 .*fired=0' "$work/output"
}

unseen_poll_gets_no_figure() {
    UNSEEN_POLLS=1 gives 0 'unsupported: the harness cannot see its poll' \
        --workloads=nearest,churn --sizes=1 \
        --implementations=classic --classic-ae="$faulty" && ! grep -q 'operations=' "$work/output"
}

passes_are_those_of_the_main_call() {
    CRASHING_MAIN=1 gives 1 'failed: crashed' --workloads=nearest --sizes=1 \
        --implementations=classic --classic-ae="$faulty"
}

# scenario LINE...: writes the workload "mine".
scenario() {
    printf '%s\n' "$@" >"$work/mine.toml"
}

# refuses PATTERN LINE...
refuses() {
    message=$1
    shift
    scenario "$@" && gives 2 "mine.toml: .*$message" --scenario="$work/mine.toml"
}

# scenario_gives FIELD_OVER_ITERATIONS EXPECTED LINE...
scenario_gives() {
    scenario_field=$1 scenario_ratio=$2
    shift 2
    scenario "$@" && ratio_is "$scenario_field" "$scenario_ratio" mine 5000 --scenario="$work/mine.toml"
}

a_changed_copy_gets_its_own_name() {
    echo 'delay = "1s"' >"$work/churn.toml" &&
        gives 0 '^own-churn/heap/1000 ' --scenario="$work/churn.toml" --implementations=heap --effort=0.01
}

check 'a wrong flag lists the flags' gives 2 '--operations-per-pass N' --sead=1
check 'a wrong workload lists the workloads' gives 2 'hold-bimodal' --workloads=churn,hodl
check 'a wrong implementation lists them' gives 2 'skiplist' --implementations=skip
check 'a wrong number gives the range' gives 2 'from 1 to' --operations-per-pass=0
check 'a size with a separator is refused' gives 2 'write 1000' --sizes=1,000,000
check 'a filter that matches nothing says so' gives 1 'is named' --benchmark_filter=hodl
check 'a name has no suffix' gives 0 '^churn/heap/10 ' '--benchmark_filter=^churn/heap/10$'
check 'a hopeless case ends at its limit' gives 0 'skipped: given up after 0.3 s' --max-seconds=0.3 \
    '--benchmark_filter=^tail-churn/sorted/100000$' --benchmark_repetitions=3
check 'a slow case is given up' slow_case_is_given_up
check 'a sample that lost the processor is taken again, and then marked' lost_processor_is_marked
check 'a crash costs one case' crash_costs_one_case
check 'a slow structure is timed on a part of the stream' gives 0 'timed_share=[0-9.]+[mu]|timed_share=0\.' \
    '--benchmark_filter=^churn/sorted/100000$'
check 'an interrupted run keeps its results' interruption_keeps_results
check 'a minimum time repeats the run' gives 0 'churn/heap/10_median' --effort=0.01 \
    '--benchmark_filter=^churn/heap/10$' --benchmark_min_time=0.01 --benchmark_repetitions=3
check 'CSV holds every counter' gives 0 'bytes_per_timer=' --workloads=cron,memory --sizes=1 \
    --effort=0.01 --benchmark_format=csv

check 'only the flags change the stream' only_flags_change_the_stream
check 'there is a pass for every 256 operations' ratio_is passes 0.0039 touch 1000
check 'or for every one' ratio_is passes 1 touch 1000 --operations-per-pass=1
# With a share s reset in time, (1 - s) / s timers fire for each reset.
check 'the time-out lasts 4n operations' ratio_is fired 0.01866 touch 1000 --operations-per-pass=10
check 'half of the timers are reset in time' ratio_is fired 1 touch 10000 --cancel-share=0.5 \
    --operations-per-pass=10
check '8% of the fast requests time out' ratio_is fired 0.079 purgatory-fast 1000
check 'half of the slow requests time out' ratio_is fired 0.5 purgatory-slow 1000
for distribution in exponential uniform biased bimodal triangular; do
    check "hold-$distribution starts in its steady state" \
        ratio_is passes 0.0039 "hold-$distribution" 30000 --effort=0.01
done
check 'in nearest-moving, one timer comes due in a pass' ratio_is passes 1 nearest-moving 1000
check "a live server's client does not run ahead of its rate" client_keeps_to_its_rate
check 'a live server answers every request' live_server_answers_all
check 'and refuses too many connections' gives 0 'skipped: it takes from 1 to 10,000' \
    --workloads=live-5000 --sizes=10001 --implementations=heap
check 'a scenario sets the operations in a pass' scenario_gives passes 0.125 'delay = "2s"' \
    'moved = 0.9' 'operations_per_pass = 8'
check 'and the share that fires' scenario_gives fired 0.25 'delay = "2s"' 'cancelled = 0.8' \
    'operations_per_pass = 8'
# Of 100 armings 80 are cancelled, so there are 180 operations to 20 firings.
check 'and whether an ended timer idles' scenario_gives fired 0.111 'delay = "2s"' \
    'cancelled = 0.8' 'when_ended = "idle"' 'operations_per_pass = 8'
# The first connection gets 92% of the operations, so nearly all timers fire in each delay.
check "and how unevenly timers are chosen" scenario_gives fired 0.62 'delay = "2s"' \
    'moved = 0.8' 'choice = "Zipf"' 'zipf_exponent = 4' 'operations_per_pass = 8'
check 'short distinct delays are not rounded to a millisecond' scenario_gives fired 0.11 \
    'delay = { distribution = "uniform", min = "300us", max = "400us", distinct = 4 }' \
    'moved = 0.9' 'operations_per_pass = 8'
check 'a loop that cannot tell such delays apart is left out' \
    gives 0 'unsupported: the delays are so short' --scenario="$work/mine.toml" \
    --implementations=classic-calls --effort=0.01
check 'a changed copy of one of ours gets its own name' a_changed_copy_gets_its_own_name
check 'a wrong key is named' refuses "'dealy' is unknown. Did you mean delay" 'dealy = "1s"'
check 'a missing delay is named' refuses 'delay is missing' 'timers = 5'
check 'a delay needs its unit' refuses 'delay must be a time with a unit.* not 5' 'delay = 5'
check 'a percentage is refused' refuses 'moved must be a number from 0 to 1, not 90' \
    'delay = "1s"' 'moved = 90'
check 'shares must add up' refuses 'add up to 1.2' 'delay = "1s"' 'moved = 0.6' 'cancelled = 0.6'
check 'a wrong word lists the right ones' refuses "choice must be one of 'uniform', 'zipf'" \
    'delay = "1s"' 'choice = "ziph"'
check 'a key of another distribution is named' refuses "'mean' is unknown in a uniform delay" \
    'delay = { distribution = "uniform", mean = "1s" }'
scenario "$(printf 'description = "30\302\240s"')" 'delay = "30s"'
check 'a description may have a no-break space' gives 0 '^mine/heap/1000$' \
    --scenario="$work/mine.toml" --benchmark_list_tests
check 'broken TOML gets its line' refuses 'line 2' 'timers = 5' 'delay = 1s'
check 'the peers follow every knob' gives 0 'reset/heap/300' --workloads=core,touch-lazy \
    --sizes=3,300 --effort=0.02 --durations=4 --cancel-share=0.3 --operations-per-pass=7

check "a user's library binds to itself and has the harness's clock" gives 0 'fired=0' \
    --workloads=nearest --sizes=10 --implementations=classic --classic-ae="$faulty"
check 'a loop whose timers do not fire fails' gives 1 'classic/100 .*failed: timer .* did not fire' \
    --workloads=churn --sizes=100 --implementations=heap,classic --classic-ae="$faulty"
check 'a loop whose poll is not seen gets no figure' unseen_poll_gets_no_figure
check 'a classic loop runs in its aeMain' passes_are_those_of_the_main_call
check 'a file that is no library is refused' gives 2 'classic-ae: .*flags.sh' --classic-ae="$0"
check 'a trace replays' gives 0 '^replay/wheel/[0-9]+ .*checksum' --workloads=replay --trace="$trace"
check 'a file that is no trace is refused' gives 2 'flags.sh: ' --trace="$0"
check 'replay needs a trace' gives 2 'needs --trace' --workloads=replay
echo "1..$count"
