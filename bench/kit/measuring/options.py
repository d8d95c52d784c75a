"""Parses and checks the command line of bench/run."""

import argparse
import random
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from . import flags, queues
from .strategies import Request

# The flags that --report takes, beside those for its files.
OF_REPORT = ("workloads", "implementations", "sizes", "baseline")


def _strategy(text: str) -> Request:
    parts = re.fullmatch(r'([^"]*\.c)((?::[^/]*)?)', text)
    if not parts:
        raise argparse.ArgumentTypeError(f"{text!r} is not FILE.c or FILE.c:MACRO=1,2")
    file, sweeps = parts.groups()
    request = Request(flags.file(file), {})
    for sweep in sweeps.split(":")[1:]:
        if not re.fullmatch(r"\w+=[\w.]+(,[\w.]+)*", sweep, re.ASCII):
            raise argparse.ArgumentTypeError(f"{sweep!r} is not like ARITY=2,4,8")
        macro, values = sweep.split("=")
        # Otherwise a slip would measure one thing under several names.
        if not re.search(rf"\b{macro}\b", request.path.read_text(errors="replace")):
            raise argparse.ArgumentTypeError(f"{file} does not use the macro {macro}")
        request.sweeps[macro] = list(dict.fromkeys([*request.sweeps.get(macro, []),
                                                    *values.split(",")]))
    return request


def _queue(text: str) -> Path:
    if not flags.path(text).is_dir() and flags.file(text).suffix not in queues.SUFFIXES:
        raise argparse.ArgumentTypeError(f"{text!r} is not a C or C++ file, nor a folder")
    return flags.path(text)


def _builds(text: str) -> list[str]:
    for word in flags.words(text):
        if not re.fullmatch(r"[a-z][a-z0-9_.-]*(:[1-9][0-9]{0,8})?", word):
            raise argparse.ArgumentTypeError(f"{word!r} is not like clang or gcc:2")
        if not shutil.which(word.partition(":")[0]):
            raise argparse.ArgumentTypeError(f"{word.partition(':')[0]} is not installed")
    return list(dict.fromkeys(flags.words(text)))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench/run", allow_abbrev=False,
        description="Builds the benchmark, runs it for about five minutes, and writes a report.")
    add = parser.add_argument
    add("--quick", action="store_true", help="fewer workloads and sizes: about a minute")
    add("--list", action="store_true", help="name the workloads and implementations, and stop")
    add("--out", type=flags.path, metavar="DIR", help="default: a new folder under results/")
    add("--overwrite", action="store_true", help="replace the run that --out holds")
    add("--baseline", type=str.lower, metavar="NAME",
        help="the implementation that tables of ratios compare with")
    flags.add_shared(parser)

    add = parser.add_argument_group("more").add_argument
    add("--queue", type=_queue, metavar="PATH", **flags.SEVERAL_FILES,
        help="your queues, each a C or C++ file or a folder, with its adapter")
    add("--strategy", type=_strategy, metavar="FILE.c[:MACRO=1,2]...", **flags.SEVERAL_FILES,
        help="your strategies, to check and to measure at each combination of the macros' values")
    add("--builds", type=_builds, metavar="LIST",
        help="measure under each of these compilers; gcc:2 is gcc with the shuffled link order 2")
    add("--repetitions", type=flags.whole(1, 1000), metavar="N",
        help="of every case, each with a process and a seed of its own")
    add("--instructions", action="store_true", help="also count instructions, with callgrind")
    add("--explain", action="store_true",
        help="also count instructions, simulated misses, and the entries that are visited")

    add = parser.add_argument_group("saved runs").add_mutually_exclusive_group().add_argument
    add("--report", type=flags.path, metavar="DIR", **flags.SEVERAL_FILES,
        help="rebuild the report of saved runs, or of a selection from them")
    add("--compare", type=flags.path, nargs=2, metavar=("OLD", "NEW"), action=flags.Once,
        help="compare two saved runs")
    return parser


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.report or options.compare:
        allowed = ("report", "compare", "out", "overwrite", *OF_REPORT * bool(options.report))
        for name, value in vars(options).items():
            if name not in allowed and value is not parser.get_default(name):
                parser.error(f"--{name.replace('_', '-')} has no effect on a saved run")
    if [] in (options.workloads, options.implementations, options.builds):
        parser.error("a list is empty")
    if options.trace and options.sizes and not options.workloads and not options.scenario:
        parser.error("--sizes has no effect on a trace, which brings its own timers")
    if options.seed is None:  # So that two runs can be merged as independent.
        options.seed = random.randrange(10**9)
    return options
