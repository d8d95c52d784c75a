"""What a reader must know of how a run went, and the terms that its report uses."""

import math
import re

from . import tables
from .document import Section
from .estimates import MATTERS, TIE
from .runs import WORK_SETTINGS, Run
from .samples import CASE
from .tables import Table
from .wording import counted, listed, number

_BUSY_CORES = 0.15
# A report defines those that it uses.
_TERMS = {
    "pass": "One turn of an event loop: find the nearest timer, poll, and run what is due.",
    "trace": "A recording of what a real program did with its timers. A row is one event of it.",
    "held-out": "Our traces that the library was never tuned on.",
    "tuning traces": "Our traces that the library was tuned on.",
    "synthetic": "Generated work. It explains a result on traces, and does not stand in for one.",
    "bare queue": "The structure alone, with no loop, clock or poll.",
    "real loop": "A whole event loop with the real poll, whose system call is most of a pass.",
    "stubbed poll": "How older releases measured: a whole loop, with a poll that makes no system "
                    "call. It mixes a structure's cost with that of its loop.",
    "overhead": "The processor time of a pass, less that of a bare epoll_wait. A busy loop always "
                "has a descriptor ready, and a sleeping one is woken for each pass.",
    "whole pass": "The overhead and the bare epoll_wait together.",
    "plain-heap": "The yardstick: a heap that anyone would write. The floor beside it only stores "
                  "each deadline, so its time is the benchmark's own.",
    "exact": "Timers fire at their deadlines and in order. A queue with ticks rounds them up.",
    "bytes for each timer": "With the fixed part. A ranking gives them on its largest trace.",
    "vain wake-ups": "Times at which a queue asked to be woken, and nothing was due.",
    "instructions": "Callgrind's count, which has no noise and leaves out the kernel.",
    "clear": f"The interval excludes 1, and the ratio is beyond the noise floor. From {MATTERS} "
             "times, a clear difference matters.",
    "tie": f"Not clear, and the whole interval is within {TIE - 1:.0%} of 1.",
    "inconclusive": "Neither clear nor a tie. More --repetitions may settle it.",
    "excerpts": "A structure that is too slow for the whole stream is timed on parts of it.",
    "first lap": "A slow structure is timed on a trace's first replay, the others on later ones.",
    "scale": "The trace is replayed with so many times the timers and operations. It is a model.",
    "working set": "Other memory that is touched between passes. That work is not counted."}


def without_result(run: Run) -> Table:
    table = run.samples[run.samples.role != "twin"]
    cases = table[table.groupby(["machine", *CASE]).counts.transform("max") == 0]
    return tables.of_text("skipped", "Each case without a result, and why", [
        {"case": f"{each.workload}/{each.implementation}/{each.n}", "reason": each.left_out}
        for each in cases.drop_duplicates(["machine", *CASE]).itertuples()])


def warnings(run: Run) -> list[str]:
    table, text = run.samples, []
    if not all(source.is_complete for source in run.sources):
        text.append("This run was interrupted, and holds only the cases that it finished.")
    failed = table[table.left_out.str.startswith("failed")].drop_duplicates(CASE)
    text += [f"{name} FAILED in {counted(len(own), 'case')}. On {own.workload.iloc[0]} with "
             f"{counted(own.n.iloc[0], 'timer')}: {own.left_out.iloc[0].removeprefix('failed: ')}"
             for name, own in failed.groupby("implementation", sort=False)]
    if (busy := max(source.busy_cores for source in run.sources)) > _BUSY_CORES:
        text.append(f"The machine was busy: other work used {number(busy, 2)} cores on average.")
    if cases := len(table.query("counts == 1 and disturbed > 0").drop_duplicates(CASE)):
        text.append(f"Other work kept taking the processor, so {counted(cases, 'case')} had to be "
                    "timed by processor time. Trust large differences only, and publish none.")
    text += [f"The machine was noisy: differences under {number(noise.of_means, 2)} times cannot "
             "be told apart." for noise in run.noise.values() if noise.of_means > MATTERS]
    text += [f"These runs differ in {key}, so a difference need not come from the machine."
             for key in ("sources", *WORK_SETTINGS)
             if len({source.facts.get(key) for source in run.sources}) > 1]
    own = table[(table.suite == "traces") & (table.notice != "")]
    text += [f"Note on {label}: {notice}" for label, notice in zip(own.label, own.notice)]
    return list(dict.fromkeys(text + [line for source in run.sources for line in source.notices]))


def _notes(run: Run) -> list[str]:
    table, sizes = run.samples, run.samples.query("counts == 1").groupby(["machine", *CASE]).size()
    text = [f"A case had {' to '.join(map(str, sorted({sizes.min(), sizes.max()})))} repetitions. "
            "Each is a new process with a new seed, in which the implementations run in random "
            "order. Small figures are 95% intervals, so about one in twenty misses."
            ] if len(sizes) else []
    text += [f"Noise floor{f' on {machine}' * bool(machine)}: one implementation also ran under a "
             f"second name in {counted(noise.cases, 'case')}, and in 95% of them the two were "
             f"within {noise.of_means - 1:.0%}."
             for machine, noise in run.noise.items() if not math.isnan(noise.of_means)]
    if disturbed := table.left_out.str.startswith("disturbed").sum():
        text.append(f"Left out for losing the processor: {counted(disturbed, 'sample')}.")
    if reasons := [reason for reason in table.uncounted.unique() if reason]:
        text.append(f"Some cases have no count of instructions: {listed(reasons)}.")
    if run.with_trait("baseline"):
        text.append("Our list finds a timer by its id at once, while Redis's ae walks its list. "
                    "So it is faster than the original.")
    return text


def section(run: Run, before: list[Section]) -> Section:
    """`before` is the rest of the page."""
    notes = _notes(run)
    page = " ".join([*notes, *(text for each in before for text in each.answers + each.notes), *(
        text for each in before for table in each.tables + each.folded for text in (
            table.title, *table.header(), *(key for row in table.rows for key in row.key_texts()),
            *(remark for cell in table.cells() for remark in cell.remarks)))])
    table = run.samples[run.samples.role != "twin"]
    synthetic = table[table.trace_rows.isna()]
    facts = [source.facts for source in run.sources]
    absent = without_result(run).rows
    answers = [f"There is no result for {counted(len(absent), 'case')}. One is {row.keys['case']} "
               f"({row.keys['reason']}), and tables/skipped.csv has all." for row in absent[:1]]
    return Section("How it was measured", answers, notes=notes, definitions={
        "Terms": {term: meaning for term, meaning in _TERMS.items()
                  if re.search(rf"\b{term}s?\b", page, re.IGNORECASE)},
        "What was compared": dict(zip(table.implementation, table.about))
        | dict(zip(synthetic.label, synthetic.description)),
        "What ran, and where": {
            key: "; ".join(dict.fromkeys(own[key] for own in facts if key in own))
            for each in facts for key in each}})
