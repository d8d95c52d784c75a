"""The flags that bench/run and ae-bench share, and the parsers of their values."""

import argparse
import math
import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from .engine import Settings

SEVERAL_FILES: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}


def words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def number(least: float, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = int(text, 16) if text.lower().startswith("0x") else float(text)
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a number from {least:.16g} to {most:.16g}")
        return value
    return parse


def whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if (value := number(least, most)(text)) != int(value):
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
        return int(value)
    return parse


def _bytes(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,12})(|k|m|g)(?:i?b)?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 0, 256K or 4M")
    if (size := int(match[1]) << {"": 0, "k": 10, "m": 20, "g": 30}[match[2]]) > 1 << 30:
        raise argparse.ArgumentTypeError(f"{text!r} is over the limit of 1G")
    return size


def _several(parse_one: Callable[[str], int]) -> Callable[[str], list[int]]:
    def parse(text: str) -> list[int]:
        if not words(text):
            raise argparse.ArgumentTypeError("the list is empty")
        if any(re.fullmatch("0[0-9]{2}", word) for word in words(text)[1:]):
            raise argparse.ArgumentTypeError("commas separate the values: write 1000, not 1,000")
        return list(dict.fromkeys(map(parse_one, words(text))))
    return parse


def path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).absolute()


def file(text: str) -> Path:
    if path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is a folder, not a file: name those in it")
    if not path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text!r} is not a file")
    return path(text)


class Once(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: object,
                 flag: str | None = None) -> None:
        if getattr(options, self.dest):
            parser.error(f"{flag} can be given only once")
        setattr(options, self.dest, value)


def add_shared(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to measure (commas separate a LIST)").add_argument
    add("--workloads", type=words, metavar="LIST", help="workloads, or groups such as core")
    add("--implementations", type=words, metavar="LIST", help="names, or all")
    add("--sizes", type=_several(whole(0, 10_000_000)), metavar="LIST",
        help="numbers of live timers")
    add("--seed", type=whole(0, 2**53 - 1), metavar="N", help="of the first stream")
    add("--max-seconds", type=number(0, 10**6), metavar="S",
        help="end a sample that takes longer; 0 sets no limit")
    add("--operations-per-pass", type=whole(1, 10**7), metavar="N", help="default: 256")
    add("--cancel-share", type=number(0.001, 0.999999), metavar="F",
        help="of timers that are cancelled or reset before they fire; default: 0.98")
    add("--durations", type=whole(0, 60_000), metavar="N",
        help="distinct delays in churn and reset; default: no limit")
    add("--scale", type=_several(whole(1, 100_000)), metavar="LIST",
        help="replay each trace as a server this many times as large would make it")
    add("--working-set", type=_several(_bytes), metavar="LIST",
        help="touch this much other memory between passes, such as 4M")

    add = parser.add_argument_group("your own").add_argument
    add("--trace", type=file, metavar="FILE", **SEVERAL_FILES,
        help="traces to replay; .xz and .gz too")
    add("--scenario", type=file, metavar="FILE.toml", **SEVERAL_FILES, help="workloads to run")
    add("--classic-ae", type=file, metavar="FILE.so", action=Once,
        help="a shared library with the classic ae API, as the peer `classic`")


def settings(options: argparse.Namespace, defaults: Settings) -> Settings:
    given = {each.name: getattr(options, each.name, None) for each in fields(Settings)}
    return replace(defaults, **{name: value for name, value in given.items() if value is not None})
