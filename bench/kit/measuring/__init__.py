"""Plans a run, has the engine measure it, and saves the samples. It needs only Python itself.

`command` is bench/run, and `direct` is ae-bench.
"""
