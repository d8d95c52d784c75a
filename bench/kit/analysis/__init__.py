"""Turns saved runs into reports. Nothing here builds or measures.

A run is one table, with a row for each sample. `runs` reads it, by way of `migration`, `catalogue`
and `samples`. `tables.make` makes every table of a report from it, with `cells` and `estimates`,
and `plots` draws tables. The sections are `question`, `ranking`, `details`, `advice` and `method`.
Their sentences quote their tables' cells. `publish` and `formats` write the result.

A *task* is a workload with a number of live timers, n. A *case* is a task under one
implementation, and each repetition of it gives a *sample*. method.py has the other terms.
"""
