"""Runs Debian's servers without installing them, and with no network but loopback.

Installing a server would start its service, or enable it for the next boot. So the packages are
only unpacked, and laid over /usr in a mount namespace that nothing else sees. That needs no root.
"""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from .catalogue import (BENCH, CACHE, CONDA_PREFIX, TUNING_RECORDINGS, HELD_OUT_RECORDINGS,
                        LOAD_PACKAGES, NPM_PREFIX, RECORDINGS, RecordingError)

# This runs as the namespace's root. It then becomes nobody, since PostgreSQL refuses to be root,
# and the other servers would try to change to users that the namespace does not have. Of the
# root file system, only its directory and the checkout, with the recorder's build, stay writable.
_ENTER = """
set -e
mount -t overlay overlay -o lowerdir=usr:/usr /usr
mount --rbind "$2" "$2"
mount --bind "$1" "$1"
mount -o remount,bind,ro /
ip link set lo up
cd "$1"
shift 2
exec unshare --map-user=nobody --map-group=nogroup "$@"
"""


def _cache_of(name: str) -> Path:
    return CACHE / ("held-out" if name in HELD_OUT_RECORDINGS else "tuning")


def fetch_programs(name: str) -> None:
    """Several commands may run at once: one fetches, and the others wait for it."""
    held_out = name in HELD_OUT_RECORDINGS
    names = list(HELD_OUT_RECORDINGS) if held_out else list(TUNING_RECORDINGS)
    programs = [RECORDINGS[each].program for each in names]
    from_conda_forge = {each.package for each in programs if each.from_conda_forge}
    from_debian = {each.package for each in programs} - from_conda_forge
    tools = ("openssl",) if held_out else LOAD_PACKAGES
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _unpack(sorted(from_debian.union(tools)), _cache_of(name))
        if RECORDINGS[name].program.from_conda_forge and not (CONDA_PREFIX / "bin").exists():
            if not shutil.which("micromamba"):
                raise RecordingError(f"{name} needs micromamba, for a package of conda-forge")
            subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", CONDA_PREFIX,
                            "--override-channels", "--channel", "conda-forge",
                            *sorted(from_conda_forge)], check=True)
        if package := RECORDINGS[name].program.npm_package:
            subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--no-audit",
                            "--prefix", NPM_PREFIX, package], check=True)


def _unpack(packages: list[str], cache: Path) -> None:
    """Fetches the packages, and whatever they need that the system lacks."""
    archives, draft, unpacked = cache / "archives", cache / "draft", cache / "unpacked"
    if unpacked.exists():
        return
    print(f"Unpacking into {cache}: {' '.join(packages)}", flush=True)
    shutil.rmtree(cache, ignore_errors=True)
    (archives / "partial").mkdir(parents=True)
    # The system may have another maker's Node.js. Nothing is installed, so nothing is downgraded.
    packages = ["nodejs/bookworm" if each == "nodejs" else each for each in packages]
    download = subprocess.run(
        ["apt-get", "-qq", "--download-only", "--reinstall", "--no-install-recommends",
         "-o", "Debug::NoLocking=true", "-o", f"Dir::Cache::Archives={archives}",
         "--allow-downgrades", "install", *packages]
    )
    if download.returncode != 0:
        raise RecordingError("the packages cannot be downloaded. Try apt-get update first")

    for archive in sorted(archives.glob("*.deb")):
        subprocess.run(["dpkg-deb", "--extract", archive, draft], check=True)
    # On the system, /lib is a link to /usr/lib.
    if (draft / "lib").exists():
        shutil.copytree(draft / "lib", draft / "usr/lib", symlinks=True, dirs_exist_ok=True)
    draft.rename(unpacked)


def program_version(name: str) -> str:
    program = RECORDINGS[name].program
    if program.from_conda_forge:
        return next(CONDA_PREFIX.glob(f"conda-meta/{program.package}-*")).name.split("-")[-2]
    archive = next(_cache_of(name).glob(f"archives/{program.package}_*.deb"))
    return subprocess.check_output(["dpkg-deb", "--field", archive, "Version"], text=True).strip()


def run_isolated(name: str, command: list[str], directory: Path) -> int:
    """Returns the exit status. All that the command started ends with it."""
    environment = dict(os.environ, PATH="/usr/sbin:/usr/bin", PYTHONPATH=str(BENCH), LC_ALL="C",
                       NODE_PATH=str(NPM_PREFIX / "node_modules"))
    return subprocess.run(
        ["unshare", "--map-root-user", "--net", "--ipc", "--mount", "--pid", "--mount-proc",
         "--kill-child", "sh", "-c", _ENTER, "sh", directory, BENCH.parent, *command],
        cwd=_cache_of(name) / "unpacked", env=environment, stdin=subprocess.DEVNULL,
    ).returncode
