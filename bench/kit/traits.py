"""The words that say how a workload is run and reported. Saved runs hold them, so they stay."""

# Those that a scenario may give itself, with its key `traits`.
OF_SCENARIOS = {
    "core": "One of the few that a quick run has.",
    "batch-score": "It is in the group `batch`.",
    "scenario-score": "It is in the group `scenarios`.",
    "search": "It measures a pass among n waiting timers.",
    "control": "At n = 0 it shows what the same work costs without timers.",
    "still": "Time stands still.",
    "probe": "Its result is in its counters, not in its time.",
    "timed-passes": "A probe that times each pass of its script.",
    "classic": "Only the calls of ae.h.",
}
ALL = OF_SCENARIOS | {
    "given": "It comes from a file that a flag names.",
    "corpus": "It comes from one of the traces that the library was tuned on.",
    "held-out": "It comes from one of the traces that nothing was tuned on.",
    "recorded": "It gives the time of a trace's row. Its one size is the peak of live timers.",
    "large": "It comes from one of the traces in corpus/large.txt.",
    "bare-queue": "It is played on a queue alone, with no loop, clock or poll.",
    "polled": "Such a workload again, in a loop.",
    "stub-poll": "Only in saved runs: it was played in a loop whose poll made no system call.",
    "connections": "Handles lie in connection records, not in an array.",
    "real-clock": "It runs on the real clock, so what fires varies.",
    "sleeps": "It waits for time to pass, so its wall time is not its processor time.",
    "live": "A probe in which a server answers another process. n is its connections.",
    "overhead": "It gives the processor time of a pass beyond that of a bare poll.",
    "busy": "For overhead: a descriptor is always ready.",
    "sleeping": "For overhead: each pass sleeps until another process wakes it.",
}
