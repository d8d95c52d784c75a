"""Builds the document of --compare, which sets a new run against an old one, case by case."""

from collections import Counter

import numpy as np

from .. import Refusal
from . import combine, measures, method, tables
from .cells import Column
from .document import Document, Section
from .estimates import Noise
from .runs import WORK_SETTINGS, Run
from .samples import CASE
from .wording import counted


def document(old: Run, new: Run) -> Document:
    other_work = combine.different_work(old, new)
    table = combine.in_turn([old.with_columns(run="old"), new.with_columns(run="new")])
    measured = table.run.where(table.counts == 1).groupby(table.groupby(CASE).ngroup())
    table = table[(measured.transform("nunique") == 2) & ~table.workload.isin(other_work)]
    warnings = [f"{name} is left out: the new run has {how}."
                for name, how in other_work.items()]
    first, second = old.noise[""], new.noise[""]
    wider = Noise(np.fmax(first.of_means, second.of_means),
                  np.fmax(first.of_single_runs, second.of_single_runs), 0)
    # The two runs take the place of implementations, and no repetition pairs them.
    both = Run(table.assign(name=table.implementation, implementation=table.run), new.sources,
               {"": wider})
    if not both:
        raise Refusal(" ".join(["the two runs have no measured case in common.", *warnings]))
    changes = tables.make(
        both, "changes", "The new run against the old. A time is in nanoseconds",
        ["workload", "n", "name"],
        [*tables.across(["old", "new"]), Column("change", "new", baseline="old")],
        measures.OF_CASES)
    tally = Counter(row.cells["change"].verdict for row in changes.rows
                    if row.keys["measure"] == measures.ALL["ns"].label)
    answer = (f"Of {counted(tally.total(), 'timed case')} that both runs have, {tally['faster']} "
              f"are clearly faster in the new one, {tally['slower']} are slower and {tally['tie']} "
              f"tie; {tally['inconclusive']} are inconclusive. If the peers moved too, it is the "
              "machine that has changed.")

    if different := combine.different_facts(old, new, (*WORK_SETTINGS, "effort", "cpu")):
        warnings.append(f"These runs differ in {', '.join(different)}, so a change need not come "
                        "from the code.")
    warnings += [f"{which} run: {text}" for which, run in (("Old", old), ("New", new))
                 for text in method.warnings(run)]
    before, after = old.sources[0].facts, new.sources[0].facts
    differences = tables.of_text("differences", "Where the manifests differ", [
        {"fact": key, "old": before.get(key, ""), "new": after.get(key, "")}
        for key in before | after if before.get(key) != after.get(key)])
    return Document("aetimers benchmark: two runs compared", warnings,
                    [Section("What changed", [answer], [changes, differences])])
