"""Installs what is missing, through packages.sh."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .. import Refusal

BENCH = Path(__file__).parents[2]
FOR_BUILDING = ("gcc", "g++", "libc6-dev", "meson", "ninja-build", "pkg-config", "libbenchmark-dev",
                "libglib2.0-dev", "libjansson-dev", "python3-tomli")
FOR_REPORTS = ("python3-numpy", "python3-scipy", "python3-matplotlib", "python3-jinja2",
               "python3-pandas", "python3-tabulate")
# A package, the least version, and a command that prints the version in use.
VERSIONS = (("meson", "1.0", "meson --version"),
            ("libbenchmark-dev", "1.7", "pkg-config --modversion benchmark"),
            ("libglib2.0-dev", "2.68", "pkg-config --modversion glib-2.0"))


def _call(function: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["sh", "-c", f'. "$0" && {function} "$@"', BENCH / "packages.sh",
                           *arguments], text=True, stdout=subprocess.PIPE)


def install(packages: Sequence[str]) -> bool:
    return _call("require_packages", *packages).returncode == 0


def require(packages: Sequence[str]) -> None:
    if not install(packages):
        raise Refusal("cannot go on without those packages")


def require_versions() -> None:
    """Call it before installing anything."""
    old = [f"{package} {least} or later (this system has {done.stdout.strip()})"
           for package, least, command in VERSIONS
           if (done := _call("can_have_version", package, least, command)).returncode]
    if old:
        raise Refusal(f"the benchmark needs {', and '.join(old)}")


def table(file: Path) -> list[list[str]]:
    return [words for line in file.read_text().splitlines()
            if (words := line.partition("#")[0].split())]


def of_peers() -> dict[str, str]:
    return {words[0]: words[1] for words in table(BENCH / "engine/adapters/peers.txt")}


def version_of(package: str) -> str:
    return _call("installed_version", package).stdout.strip()


def are_present(packages: Sequence[str]) -> list[bool]:
    return [_call("is_present", name).returncode == 0 for name in packages]
