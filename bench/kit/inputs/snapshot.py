"""Copies of the user's files, taken when a run starts. The run measures and keeps these, whatever
is saved over the originals meanwhile."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import Refusal
from . import BadInput


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside is refused under this file's name."""
    try:
        yield
    except BadInput as cause:
        raise Refusal(f"{path}: {cause}") from None
    except OSError as error:
        raise Refusal(f"{path}: {error.strerror or error}") from None
    except MemoryError:
        raise Refusal(f"{path}: there is not enough memory") from None


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # For each input, its copy's path within `folder`, and later within the run's folder.
        self.places: dict[Path, Path] = {}
        self.files: dict[Path, dict[Path, Path]] = {}  # The same for each file of an input.

    def take(self, path: Path, files: Iterable[Path] = ()) -> None:
        """`files` are all that a source or a folder is compiled from. Their layout is kept."""
        if path in self.places:
            return
        own = Path(os.path.abspath(path))
        files = list(files) or [own]
        top, start = Path(os.path.commonpath([own.parent, *files])), Path("inputs")
        if any((self.folder / start / each.relative_to(top).parts[0]).exists() for each in files):
            start /= f"{len(self.places)}.d"
        self.places[path] = start / own.relative_to(top)
        self.files[path] = {each: start / each.relative_to(top) for each in sorted(files)}
        for file, place in self.files[path].items():
            (self.folder / place).parent.mkdir(parents=True, exist_ok=True)
            with naming(file):
                shutil.copyfile(file, self.folder / place)

    def copy_of(self, path: Path) -> Path:
        return self.folder / self.places[path]

    def check_unchanged(self, path: Path) -> None:
        """For sources or a library, which are used where they lie."""
        for file, place in self.files[path].items():
            with naming(file):
                if file.read_bytes() != (self.folder / place).read_bytes():
                    raise BadInput("the file was changed during the run")
