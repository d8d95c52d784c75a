"""The report's opening: from how many timers the search matters, and whether the sorted list or
the skip list is the better cure."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from . import plots, tables
from .cells import Cell
from .document import HOW, IS_TRACE, Section, main_measure, traffic
from .estimates import MATTERS
from .plots import Figure, Panel
from .runs import Run
from .tables import Row
from .wording import counted, number

QUESTION = "When does the search for the nearest timer matter, and what should replace it?"
_DESIGNS = {"list": "the unsorted list", "sorted": "the sorted list", "skiplist": "the skip list"}
_SEARCH = "no timer work"
_BACKGROUND = (
    "In each pass, or turn of its event loop, a program must find its nearest timer. Redis's ae "
    "searches an unsorted list for it. A sorted list and a skip list have it at hand, and pay when "
    "a timer is armed. The sorted list then walks past every timer that is due later, so it suits "
    "few timers, or timers that all have one delay. A trace is the recorded timer traffic of a "
    f"real program. A difference matters if it is clear, and at least {MATTERS} times.")
# By whether the skip list is ever the faster of the two, and whether the sorted list is.
_CHOICES = {(True, False): "Take the skip list rather than the sorted list.",
            (False, True): "Take the sorted list rather than the skip list.",
            (True, True): "Sorted list or skip list: it depends on the traffic.",
            (False, False): "Sorted list or skip list: no difference that matters was seen."}


def _is_slower(cell: Cell) -> bool:
    return cell.matters and cell.value > 1


def _from_how_many(rows: list[Row], rival: str) -> str:
    by_size = {row.keys["n"]: row.cells["list"] for row in rows if row.cells["list"].estimate}
    # A larger size at which it is twice as slow, but noisily, does not undo a smaller one.
    start = next((n for n in by_size if _is_slower(by_size[n]) and all(
        _is_slower(cell) or cell.value > 2 for size, cell in by_size.items() if size > n)), 0)
    if not start:
        return f"The search was not seen to matter, with up to {max(by_size, default=0):,} timers."
    text = [f"The search matters from {counted(start, 'timer')}. With that many, a pass is "
            f"{by_size[start].in_words} under the unsorted list than under {rival}."]
    if larger := [n for n in by_size if n > start]:
        n = min(larger, key=lambda n: abs(n - 100 * start))
        text.append(f"With {n:,} it is {by_size[n].in_words}.")
    if not (fewer := max((n for n in by_size if n < start), default=0)):
        return " ".join([*text, "No fewer were measured."])
    return " ".join([*text, f"With {fewer:,}, the run was too noisy to tell."
                     if by_size[fewer].value >= MATTERS else
                     f"With {fewer:,}, no difference that matters was seen."])


def _extent(rows: list[Row], name: str, total: str) -> str:
    """Such as "on 6 of 17 traces, by up to 11 times (nginx-10000)"."""
    most = max(rows, key=lambda row: row.cells[name].factor)
    where = ", ".join([most.keys["work"], *most.cells[name].remarks])
    return (f"on {len(rows)} of {total}, by {'up to ' * (len(rows) > 1)}"
            f"{number(most.cells[name].factor, 2)} times ({where})")


def _which_design(rows: list[Row], total: str) -> str:
    behind = [row for row in rows if _is_slower(row.cells["sorted"])]
    ahead = [row for row in rows if row.cells["sorted"].matters and row not in behind]
    unfinished = [row for row in rows if row.cells["sorted"].text == "skipped"]
    text = [_CHOICES[bool(behind or unfinished), bool(ahead)]]
    if behind:
        text.append(f"The skip list is faster {_extent(behind, 'sorted', total)}.")
    if len(behind) > 1 and all(row.keys.get("delays") for row in behind):
        text.append(f"Each of those has at least {min(row.keys['n'] for row in behind):,} timers "
                    f"and {min(row.keys['delays'] for row in behind):,} different delays. With "
                    "other delays, it can lead among fewer timers.")
    if ahead:
        text.append(f"The sorted list is faster {_extent(ahead, 'sorted', total)}.")
    if unfinished:
        text.append(f"The sorted list was too slow to finish {len(unfinished)} of {total}.")
    if text[1:] and (rest := len(rows) - len(behind + ahead + unfinished)):
        text.append(f"On the other {rest}, neither was seen to lead by enough to matter.")
    return " ".join(text)


def _answers(rows: list[Row], rival: str, noun: str) -> Iterator[str]:
    on_traffic = [row for row in rows if row.keys["work"] != _SEARCH]
    total, rival_name = counted(len(on_traffic), noun), _DESIGNS.get(rival, rival)
    if "list" in rows[0].cells and (on_search := [row for row in rows if row not in on_traffic]):
        yield _from_how_many(on_search, rival_name)
    if "sorted" in rows[0].cells and on_traffic and rival == "skiplist":
        yield _which_design(on_traffic, total)
    if slower := [row for row in on_traffic if _is_slower(row.cells.get("list", Cell()))]:
        yield (f"Leaving the unsorted list pays. It is slower than {rival_name} "
               f"{_extent(slower, 'list', total)}.")


def section(run: Run) -> Section:
    present = run.names("strategy")
    rival = next((name for name in ("skiplist", run.with_trait("default"), *present[::-1])
                  if name in present and name != "list"), "")
    names = [name for name in _DESIGNS if name in present and name != rival]
    run = run.where(run.samples.implementation.isin([*names, rival]))
    search = run.where("is_search and n > 0").with_columns(work=_SEARCH)
    real = traffic(run).with_columns(work=lambda table: table.label).sorted_by("n")
    run = replace(run, samples=pd.concat([search.samples, real.samples], ignore_index=True))
    if not (names and rival and run):
        return Section(QUESTION)
    run = run.with_columns(delays=[int(count) if count > 0 else ""
                                   for count in run.samples.distinct_delays])
    is_counted, how = main_measure(run) == "instructions", HOW[run.samples.kind.iloc[-1]]
    label = "instructions" if is_counted else "time of a pass"
    noun = "trace" if real.where(IS_TRACE) else "case"
    table = tables.make(run, "question", f"The {label}, against {rival}; {noun}s {how}",
                        ["setting", "work", "n", "delays"],
                        tables.across(names, main_measure(run), baseline=rival))
    answers = [f"With {setting}: " * bool(setting) + text + " (By instructions.)" * is_counted
               for setting, rows in table.by("setting").items()
               for text in _answers(rows, rival, noun)]
    if answers and real and how != HOW["polled"]:
        answers.append(f"The {noun}s ran {how}, so a program would see smaller differences.")

    drawn = tables.across([*names, rival], "instructions" if is_counted else "pass_ns")
    search = search.where(search.samples.workload.isin(search.samples.workload[:1]))
    figure = Figure("question", "Further up, or to the right, is slower", [
        Panel(plots.lines, tables.make(search, "", "With no timer work", ["n"], drawn), label),
        Panel(plots.dots, tables.make(real, "", f"Each {noun} (its most timers), {how}",
                                      ["work", "setting", "n"], drawn), label)])
    return Section(QUESTION, answers, folded=[table], figures=[figure], notes=[_BACKGROUND])
