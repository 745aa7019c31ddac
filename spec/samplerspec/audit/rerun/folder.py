"""A copy of a document's folder, so that its code can read and write there at no cost to the user.

One scratch folder serves a whole audit. The copy in it is mended and not made again, so many
documents and many runs pay for the bytes once.
"""

import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from stat import S_ISREG
from tempfile import TemporaryDirectory

from samplerspec.errors import UsageError

# Far beyond a course's folder, and short of a home folder, whose copy would fill the disk.
MOST_BYTES = 2**30
MOST_FILES = 20_000

_LEFT_OUT = {".git", ".hg", ".svn", ".tox", "node_modules", "__pycache__"}
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


@contextmanager
def scratch_folder(wanted: bool) -> Iterator[Path | None]:
    """A temporary folder for a whole audit, or None if no code is to be run."""
    if not wanted:
        yield None
        return
    with TemporaryDirectory(prefix="samplerspec-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()


class FolderCopy:
    """What belongs in the copy, which `restore` puts there.

    Links are followed, since one that was kept would lead a write back to the user's file.
    """

    def __init__(self, original: Path, scratch: Path) -> None:
        self.scratch, self._root = scratch, scratch / "copy"
        # Each original has a place of its own, so that files of one name are never confused.
        parent = self._root / sha256(bytes(original)).hexdigest()[:16]
        self.folder = parent / (original.name or "root")
        self._places = {original: self.folder}  # of each real folder
        self._folders = {parent, self.folder}
        self._files: dict[Path, tuple[Path, tuple[int, ...]]] = {}  # the source and its stamp
        self._links: dict[Path, Path] = {}  # to folders of the copy that are reached twice
        self._take_stock()

    def restore(self) -> None:
        """Undo whatever code has done to the copy, or make it for the first time."""
        self._root.mkdir(exist_ok=True)
        self._remove_changes(self._root)
        for folder in self._folders:
            folder.mkdir(parents=True, exist_ok=True)
        for link, folder in self._links.items():
            link.symlink_to(folder, target_is_directory=True)
        for file, (source, _) in self._files.items():
            if not file.exists():
                with suppress(FileNotFoundError, PermissionError):  # no code could read it either
                    shutil.copy2(source, file)

    def counterpart(self, folder: str) -> str:
        """The same folder in the copy if it was copied, and otherwise the folder itself."""
        return str(self._places.get(Path(folder).resolve(), folder))

    def _take_stock(self) -> None:
        places, size = self._places, 0
        waiting = deque(places)
        while waiting:
            folder = waiting.popleft()
            for source, status in _worth_copying(folder):
                place = places[folder] / source.name
                if S_ISREG(status.st_mode):
                    self._files[place] = source, _stamp(status)
                    size += status.st_size
                elif source.resolve() in places:
                    self._links[place] = places[source.resolve()]
                elif source.resolve() != self.scratch:
                    places[source.resolve()] = place
                    waiting.append(source.resolve())
                    self._folders.add(place)
                if size > MOST_BYTES or len(self._files) + len(places) > MOST_FILES:
                    raise UsageError(
                        f"its code runs on a copy of its folder, which is over the limit of "
                        f"{MOST_BYTES / 2**30:g} GB or {MOST_FILES:,} files; "
                        "move it to a smaller folder with what it needs"
                    )

    def _remove_changes(self, folder: Path) -> None:
        for path in list(folder.iterdir()):
            if path.is_dir() and not path.is_symlink():
                path.chmod(0o700)  # code may have locked it
                self._remove_changes(path)
                if path not in self._folders:
                    path.rmdir()
            elif path not in self._files or _stamp(path.lstat()) != self._files[path][1]:
                path.unlink()


def _worth_copying(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Plain files and folders: no pipes, devices, broken links, histories or environments."""
    with suppress(FileNotFoundError, PermissionError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in _LEFT_OUT:
                continue
            with suppress(OSError):  # it is out of reach, or has just been deleted
                if entry.is_file() or (entry.is_dir() and not _is_environment(entry.path)):
                    yield Path(entry), entry.stat()


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in _MARKS_OF_AN_ENVIRONMENT)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """What a copy shares with its source until it is changed."""
    return status.st_size, status.st_mtime_ns, status.st_mode
