#!/bin/sh
# The conformance program accepts the worked example, and refuses it with any one fault added.
# Usage: test_conformance.sh JUDGE_EXAMPLE JUDGE_FAULTY. Speaks TAP.
example=$1
faulty=$2
cases=0
failed=0

# expect TITLE STATUS TEXT MOST_STEPS COMMAND...
expect() {
    title=$1 status=$2 text=$3 most_steps=$4
    shift 4
    output=$("$@" 2>&1)
    actual=$?
    steps=$(echo "$output" | sed -n '/^Seed [0-9]* fails/,$p' | grep -c '^    ')
    cases=$((cases + 1))
    if [ "$actual" -eq "$status" ] && echo "$output" | grep -q -- "$text" &&
        [ "$steps" -le "$most_steps" ] && { [ "$most_steps" -eq 0 ] || [ "$steps" -gt 0 ]; }; then
        echo "ok $cases - $title"
    else
        echo "not ok $cases - $title"
        echo "$output" | sed 's/^/# /'
        failed=1
    fi
}

# also TITLE TEXT: the last output has that text too.
also() {
    expect "$1" 0 "$2" "$most_steps" echo "$output"
}

# refused FAULT CAUSE MOST_STEPS [ARGUMENT...]
refused() {
    fault=$1 cause=$2 limit=$3
    shift 3
    expect "refuses $fault" 1 "^Then, under faulty: $cause" "$limit" env FAULT="$fault" "$faulty" "$@"
}

expect 'accepts the example' 0 '^pairing$' 0 "$example"
expect 'accepts the faulty strategy without a fault' 0 '^faulty$' 0 "$faulty" --seed 260
expect 'checks a built-in strategy' 0 '^heap$' 0 "$example" --timer heap --seed 7

refused wrong-order 'expected "timer . fires' 8
also 'and shows what collect gave' '^  collect([0-9]*) gives entries . .'
refused unstable-ties 'expected "timer . fires' 8
refused ignores-move '' 8
also 'and shows the call of move' '^  move(entry .: deadline [0-9]*, sequence [0-9]*)$'
refused truncates-time 'expected' 8
also 'and shows what nearest gave' '^  nearest() gives [0-9]*, exact$'
refused loses-third-entry '' 8
refused loses-entries-when-large 'the invariant check fails' 8 --seed 325
also 'and shows that check objected' '^  check([0-9]*) gives false$'
refused crash 'it crashes' 8
also 'and names the function that crashed' '^Its function remove did not return'
refused exit 'it crashes or exits' 8
refused hang 'it hangs' 8
also 'and names the function that hangs' '^Its function move did not return'
refused leak '[0-9]* bytes leaked' 8
refused overrun 'something was written past the end' 8
refused ignores-refusal 'it crashes' 8 --seed 260
refused drops-all-when-refused '' 40 --seed 260

for name in heap wheel; do
    expect "refuses the name $name" 1 'name is taken' 0 env NAME=$name "$faulty"
done
for name in '' a/b 'two words' Upper 4ary "$(printf 'a%048d' 0)"; do
    expect "refuses the name '$name'" 1 'name must be' 0 env NAME="$name" "$faulty"
done

expect 'lists the strategies for a wrong one' 2 'list sorted' 0 "$example" --timer hepa
expect 'refuses a seed that is no number' 2 '^Usage' 0 "$example" --seed -1
expect 'refuses a flag with no value' 2 '^Usage' 0 "$example" --seed

echo "1..$cases"
exit $failed
