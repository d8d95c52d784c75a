"""Gathers the library's sources, and lays out the files that a program copies."""
from __future__ import annotations

import re
from pathlib import Path

from . import names
from .dialect import FOLDER as DIALECT_FOLDER, Dialect
from .names import Source

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
TIMERS, QUEUE_PUBLIC, LOOP, TRACE, BACKENDS, PUBLIC, WITHOUT = SOURCE_FOLDERS = [
    ROOT / folder for folder in ("timers", "timers/include", "lib/loop", "lib/trace", "backends",
                                 "lib/include", "lib/without")]
OWN_INCLUDE = re.compile(r'^#include "(.*)"\n', re.MULTILINE)
INCLUDE_GUARD = re.compile(r"^#ifndef (AETIMERS_\w+_H)\n#define \1\n(.*)#endif\n\Z", re.M | re.S)
# A strategy's checker of its invariant, which only tests call.
CHECKER = re.compile(r"^/\* ---- The invariant ---- \*/\n|^    \.check = \w+,\n"
                     r"|^(/\*[^\n]*\n)?static bool check\w*\(.*?^}\n", re.M | re.S)
# What counts a strategy's work for the benchmark.
WORK_COUNTS = re.compile(r"^ *\w*aeCount\w+\(\);\n|^(/\* A build with AE_COUNT_WORK.*?)?"
                         r"^#ifdef AE_COUNT_WORK.*?^#endif\n", re.M | re.S)


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _find(pattern: str, path: Path) -> str:
    return str(re.findall(pattern, _read(path))[0])


def _load(path: Path, loaded: dict[Path, Source]) -> Source:
    """Adds a file to `loaded`, after the headers that it includes."""
    if path not in loaded:
        text = CHECKER.sub("", _read(path))
        includes: dict[Path, Source] = {}
        for name in OWN_INCLUDE.findall(text):
            folder = next(folder for folder in [path.parent, *SOURCE_FOLDERS]
                          if (folder / name).is_file())
            header = _load(folder / name, loaded)
            includes.update((source.path, source) for source in [*header.includes, header])
        loaded[path] = Source(path, OWN_INCLUDE.sub("", text), list(includes.values()))
    return loaded[path]


def built_in_strategies() -> dict[str, str]:
    """The symbol of each strategy, by its name."""
    return dict(re.findall(r"^\s*X\((\w+), (\w+)\)", _read(TIMERS / "built_in.h"), re.MULTILINE))


def _feature_of(path: Path) -> str | None:
    """The optional feature that a C file of lib/ is part of. Each has a stand-in in WITHOUT."""
    feature = path.stem.split("_")[0]
    return feature if path.suffix == ".c" and (WITHOUT / f"{feature}.c").is_file() else None


def _queue_files(only: str | None) -> list[Path]:
    """The registry comes last: it declares the strategies as extern, which is allowed only after
    a static definition."""
    registry = TIMERS / "strategies.c"
    left_out = {TIMERS / f"{name}.c" for name in built_in_strategies() if only and name != only}
    return [*sorted(set(TIMERS.glob("*.c")) - left_out - {registry}), registry]


def _loop_files(only: str | None) -> list[Path]:
    return [path for folder in (LOOP, TRACE, WITHOUT, BACKENDS)
            for path in sorted(folder.glob("*.c"))
            if folder == WITHOUT or not (only and _feature_of(path))]


def _sources(paths: list[Path], only: str | None) -> list[Source]:
    """Every header, and then every C file, in an order that compiles."""
    loaded: dict[Path, Source] = {}
    for path in paths:
        _load(path, loaded)
    sources = [source for source in loaded.values()
               if not (only and source.path.name == "built_in.h")]
    return sorted(sources, key=lambda source: source.path.suffix == ".c")


def _section(source: Source, only: str | None) -> str:
    code = INCLUDE_GUARD.sub(r"\2", source.text).rstrip()
    text = f"/* ======== {source.path.relative_to(ROOT).as_posix()} ======== */\n{code.lstrip()}\n"
    if source.path.parent == BACKENDS and source.path.suffix == ".c":
        return f"#if AE_POLLER == AE_POLLER_{source.path.stem}\n{text}#endif\n"
    feature = _feature_of(source.path)
    if feature and not only:
        test = "ifndef" if source.path.parent == WITHOUT else "ifdef"
        return f"#{test} AE_WITH_{feature.upper()}\n{text}#endif\n"
    return text


def _queue_options(only: str | None) -> str:
    symbols = built_in_strategies()
    default = only or _find(r"option\('timer',[^)]*value: '(\w+)'", ROOT / "meson_options.txt")
    facts = [f"AE_USUAL_TIMER {default}"]
    for name in [only] if only else symbols:
        facts += [f"AE_TIMER_{name} 1", f"AE_SYMBOL_{name} {symbols[name]}"]
    if only:
        facts += [f"AE_BUILT_IN_STRATEGIES(X) X({only}, {symbols[only]})"]
    return "".join(f"#define {fact}\n" for fact in facts) + "\n" + _read(HERE / "queue_options.h")


def _version() -> str:
    return _find(r"\bversion: '([\d.]+)'", ROOT / "meson.build")


def _licence() -> str:
    lines = _read(ROOT / "LICENSE").splitlines()
    return "/*\n" + "".join(f" * {line}".rstrip() + "\n" for line in lines) + " */\n"


def _with_banner(files: dict[str, str], flags: dict[str, str | None]) -> dict[str, str]:
    words = [f"{flag} {value}".rstrip() for flag, value in flags.items() if value is not None]
    command = " ".join(["lib/amalgamate", *words])
    banner = f"/* aetimers {_version()}, written by {command}. Do not edit. */\n"
    return {name: banner + re.sub(r"\n{3,}", "\n\n", text) for name, text in files.items()}


def queue_files(only: str | None) -> dict[str, str]:
    """The text of each of the queue's files, by its name. `only` is the one strategy to keep."""
    header = _read(QUEUE_PUBLIC / "ae_queue.h")
    sources = [source for source in _sources(_queue_files(only), only)
               if source.path.parent != QUEUE_PUBLIC]
    names.prefix_local_names(sources, Source(DIALECT_FOLDER, "", []))
    names.hide_internal_names(sources, names.declared_names(header))
    body = "\n".join([_licence(), '#include "ae_queue.h"\n#pragma GCC diagnostic push',
                      _queue_options(only), *(_section(source, only) for source in sources),
                      "#pragma GCC diagnostic pop\n"])
    return _with_banner({"ae_queue.c": WORK_COUNTS.sub("", body), "ae_queue.h": header},
                        {"--queue": "", "--only": only})


def loop_files(dialect: Dialect, only: str | None) -> dict[str, str]:
    """The same for the loop. Its queue is its own, so a program may copy the queue's files too."""
    classic = dialect.apply_to_header(_read(PUBLIC / "ae.h"))
    additions = _read(PUBLIC / "ae_ext.h")
    for part, number in zip(("MAJOR", "MINOR", "PATCH"), _version().split(".")):
        additions = additions.replace(f"@{part}@", number)

    queue = [path for path in _queue_files(only) if path.name != "calls.c"]
    everything = _sources(queue + _loop_files(only), only)
    features = BACKENDS / "feature_macros.h"
    sources = [source for source in everything
               if source.path.parent != PUBLIC and source.path != features]
    for source in sources:
        source.text = dialect.apply_to_source(source.text)
    dialect_code = Source(DIALECT_FOLDER / f"{dialect.name}.h", dialect.code,
                          [source for source in everything if source.path.suffix == ".h"])
    names.prefix_local_names(sources, dialect_code)
    if dialect.code:
        sources.append(dialect_code)
    names.hide_internal_names(sources, names.declared_names(classic + additions))

    # ae.c holds a copy of ae_ext.h, so a program with no use for the additions needs two files.
    code = [_read(features), f"#define AE_HAS_OPTIONAL_PARTS {0 if only else 1}",
            _queue_options(only), _read(HERE / "options.h"), '#include "ae.h"\n',
            OWN_INCLUDE.sub("", additions), *(_section(source, only) for source in sources)]
    # In a unity build, unity.h's error is the only one, and our pragmas end with this file.
    body = "\n".join([_licence(), _read(HERE / "unity.h"),
                      "#ifndef AE_CANNOT_COMPILE\n#pragma GCC diagnostic push\n", *code,
                      "#pragma GCC diagnostic pop\n#endif\n"])
    return _with_banner({"ae.c": body, "ae.h": classic, "ae_ext.h": additions},
                        {"--for": dialect.name, "--only": only})
