"""The data folder's files that a backup holds: finding them, holding them still, and putting others in their place."""

import os
import re
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from django.conf import settings

FOLDERS = ("releases", "runs", "imports", "lexicons", "llm", "predictions")
_LEFT_OUT = re.compile(
    r""" .*\.partial | .*/\.[^/]*\.checkpoint | imports/[^/]+/unpacked-[^/]*  # half-written
       | imports/[^/]+\.lock | llm/[^/]+/lock
       | releases/[^/]+\.side/download[^/]*  # made again when someone asks""",
    re.VERBOSE,
)

Listing = dict[str, tuple[int, int, int]]  # by path below the data folder: inode, size and time of change


def list_files() -> Listing:
    listing: Listing = {}
    waiting = list(FOLDERS)
    while waiting:
        name = waiting.pop()
        path = Path(settings.DATA_DIR, name)
        with suppress(FileNotFoundError):  # Anything may be deleted meanwhile.
            if path.is_dir():
                inside = (f"{name}/{each.name}" for each in path.iterdir())
                waiting += [each for each in inside if not _LEFT_OUT.fullmatch(each)]
            elif path.is_file():
                status = path.stat()
                listing[name] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return listing


class Pins:
    """Hard links to the files, which take no room and outlast a file's deletion."""

    def __init__(self, folder: Path) -> None:
        self.paths: dict[str, Path] = {}
        self._pinned: Listing = {}
        self._free = (folder / str(number) for number in count())

    def update(self) -> Listing:
        """Pin what is new or changed, and return what the data folder holds now."""
        listing = list_files()
        for name, identity in listing.items():
            if self._pinned.get(name) != identity:
                with suppress(FileNotFoundError):
                    pin = _link(Path(settings.DATA_DIR, name).resolve(), next(self._free))
                    if name in self.paths:
                        self.paths[name].unlink()
                    self.paths[name], self._pinned[name] = pin, identity
        return listing


def _link(file: Path, pin: Path) -> Path:
    try:
        os.link(file, pin)
    except OSError:  # Some shared folders have no hard links.
        shutil.copyfile(file, pin)
    return pin


def replace_folders(staged: Path) -> None:
    """The folders themselves stay, since each may be a mount point or a link to another disk."""
    for name in FOLDERS:
        folder = Path(settings.DATA_DIR, name)
        for old in list(folder.glob("*")):
            shutil.rmtree(old) if old.is_dir() and not old.is_symlink() else old.unlink()
        for new in list((staged / name).glob("*")):
            folder.mkdir(exist_ok=True)
            shutil.move(new, folder / new.name)
