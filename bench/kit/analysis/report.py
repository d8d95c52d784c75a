"""Puts a run's report together, with what a reader must know of how the run went."""

import math
from dataclasses import replace

from . import advice, combine, explain, growth, live, matters, overhead, question, results, scores
from . import sweeps, synthetic, timings, traffic, variants, winners
from ..case import Case
from .document import Document, Section, Table
from .estimates import TIE
from .results import Run
from .wording import counted, listed, number, setting

_BUSY_CORES = 0.15
_NOISY = 1.25


def _marked(run: Run, remark: str) -> list[Case]:
    return [case for case in run.counters if remark in run.remarks(case)]


def warnings(run: Run) -> list[str]:
    text = []
    if not all(source.manifest["complete"] for source in run.sources):
        text.append("This run was interrupted, and holds only the cases that it finished.")
    if failures := run.failures():
        text.append(f"{counted(len(failures), 'case')} FAILED, such as {failures[0]} "
                    f"({run.reasons[failures[0]]}).")
    if (busy := max(source.manifest.get("busy", 0) for source in run.sources)) > _BUSY_CORES:
        text.append(f"The machine was busy: other work used {number(busy, 2)} cores on average.")
    if marked := _marked(run, results.BUSY):
        text.append(f"Other work kept taking the processor, so {counted(len(marked), 'case')} had "
                    "to be timed by processor time. That work still slows them through shared "
                    "caches: trust large differences only, and publish none.")
    if disturbed := run.disturbed.total():
        text.append(f"Left out for losing the processor: {counted(disturbed, 'disturbed sample')}.")
    if run.noise.of_means > _NOISY:
        text.append(f"The machine was noisy: differences under {number(run.noise.of_means, 2)} "
                    "times cannot be told apart.")
    if unstubbed := {case.implementation for case in _marked(run, results.REAL_POLL)}:
        text.append(f"The poll could not be replaced by a stub under {listed(sorted(unstubbed))}, "
                    "whose times include the real poll and do not compare with the others.")
    return text


def _noise(run: Run) -> str:
    noise = run.noise
    if not noise.cases:
        return "This run has no noise floor, so a case that ran once decides nothing."
    means = "" if math.isnan(noise.of_means) else (
        f"means were within {noise.of_means - 1:.1%} of each other, and ")
    return (f"Noise floor: one implementation also ran under a second name in "
            f"{counted(noise.cases, 'case')}. 95% of the time, their {means}single runs were "
            f"within {noise.of_single_runs - 1:.1%}. The interval of their ratio excluded 1 in "
            f"{counted(noise.false_alarms, 'case')}, where one in twenty is expected.")


def _method(run: Run) -> Section:
    repetitions = [len(samples) for case in run.counters if (samples := run.samples(case))] or [0]
    retaken = sum(sum(run.samples(case, "retaken").values()) for case in run.counters)
    notes = [
        f"A case had from {min(repetitions)} to {counted(max(repetitions), 'repetition')}. Each "
        "repetition is a new process with the next seed, in which the implementations run in "
        "random order. Times are geometric means. Intervals are 95%, by Student's t on "
        "logarithms, and a ratio is paired by repetition. Each interval stands for itself: among "
        "many, about one in twenty misses.",
        "A difference is clear when its interval excludes 1 and it is beyond the noise floor. "
        f"Otherwise it is a tie if the whole interval is within {TIE - 1:.0%} of 1, and "
        "inconclusive if not. A bold time is not clearly slower than any other of its row.",
        _noise(run)]
    if retaken:
        notes.append(f"Taken again for losing the processor: {counted(retaken, 'sample')}.")
    if _marked(run, results.EXCERPTS) or _marked(run, results.FIRST_LAP):
        notes.append("A slow structure may be timed on excerpts of the same stream, or on a "
                     "trace's first lap, while the others are warm. Its cells say so.")
    if run.catalogue.baseline in run.implementations():
        notes.append(f"Our {run.catalogue.baseline} finds a timer by its id in O(1), while Redis's "
                     "ae walks its list. So this baseline is better than the original.")
    entries = run.catalogue.implementations
    return Section("Method and noise", [], [Table(
        "implementations", "What was compared", ["implementation", "role", "description"],
        [[name, entries[name].role, entries[name].description]
         for name in run.implementations()], detail=True)], [], notes)


def _absences(run: Run) -> Section:
    wanted = [name for source in run.sources for name in source.manifest.get("missing_peers", ())]
    missing = [each for each in run.catalogue.implementations.values()
               if each.role == "missing" and each.name in wanted]
    text = [f"{each.name} was missing, and is left out. Its package is {each.package}."
            for each in missing]
    if others := sorted(run.reasons.keys() - run.failures()):
        text.append(f"No result for {counted(len(others), 'case')}, such as {others[0]} "
                    f"({run.reasons[others[0]]}).")
    return Section("Cases without a result", text, [Table(
        "skipped", "Each case without a result, and why", ["case", "reason"],
        [[str(case), reason] for case, reason in sorted(run.reasons.items())], detail=True)])


def manifest_table(run: Run, name: str = "manifest") -> Table:
    """With several runs, a fact that differs is given for each."""
    keys = dict.fromkeys(key for source in run.sources for key in source.facts)
    return Table(name, "What ran, and where", ["fact", "value"], [
        [key, value] for key in keys for value in dict.fromkeys(
            source.facts[key] for source in run.sources if key in source.facts)], detail=True)


def _sections(run: Run) -> tuple[list[Section], list[Section]]:
    """The summary and the details, for a run that has one value of each parameter."""
    return ([question.section(run), overhead.section(run), sweeps.macro_section(run),
             variants.section(run),
             *(traffic.section(run, suite) for suite in scores.recorded(run)),
             timings.tails_section(run), winners.section(run), advice.section(run),
             synthetic.section(run), live.section(run), explain.section(run)],
            [matters.section(run), growth.section(run),
             *(timings.section(run, name) for name in run.workloads(without="overhead"))])


def _of_one_value(run: Run) -> list[Section]:
    """Its text and tables, for the details of a sweep. The figures are those of the whole, except
    for a macro's, which has no axis there."""
    summary, details = _sections(run)
    value = setting(run.parameters)
    suffix = "-" + "-".join(value.replace(",", "").split())
    for table in (table for section in summary + details for table in section.tables):
        table.name += suffix
        table.title = f"With {value}: {table.title}"
    return [Section(f"With {value}: {section.title}", [], section.tables,
                    [replace(plot, name=plot.name + suffix) for plot in section.plots
                     if section.title == sweeps.BY_MACRO],
                    section.paragraphs + section.notes) for section in summary + details]


def document(run: Run) -> Document:
    title = "aetimers benchmark"
    if len(run.sources) > 1:
        title += f": {len(run.sources)} runs merged"
    if run.selection:
        title += f" ({run.selection})"
    parts = combine.by_parameters(run)
    summary, details = _sections(parts[0]) if len(parts) == 1 else (
        [], [section for part in parts for section in _of_one_value(part)])
    return Document(title, warnings(run), [sweeps.section(parts), *summary], [
        *details, _absences(run), _method(run), Section("Manifest", tables=[manifest_table(run)])])
