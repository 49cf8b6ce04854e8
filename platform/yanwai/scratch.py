"""Temporary folders in the data folder. They hold people's posts, so those of a killed process must not stay."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout


def _locate() -> Path:
    return Path(settings.DATA_DIR, "scratch")


@contextmanager
def _clearing(folder: Path, timeout: float) -> Iterator[None]:
    """Hold the lock that tells a living process's folder from a dead one's, and then remove both."""
    with FileLock(lock := folder.with_suffix(".lock"), timeout=timeout):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there.
                lock.unlink()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    remove_abandoned_scratch()  # A command may run where no worker does.
    with _clearing(folder := _locate() / uuid.uuid4().hex, timeout=-1):
        folder.mkdir(mode=0o700)
        yield folder


def remove_abandoned_scratch() -> None:
    for folder in _locate().glob("*/"):
        with suppress(Timeout), _clearing(folder, timeout=0):
            pass


@contextmanager
def staged_file(out: Path) -> Iterator[Path]:
    """Yield a path whose file replaces `out`, whole, if the block succeeds."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder() as folder:
        yield (stage := folder / "file")
        beside = out.with_name(f".{folder.name}.partial")  # `out` may be on another disk, where a move is a copy.
        try:
            shutil.move(stage, beside)
            beside.replace(out)
        finally:
            beside.unlink(missing_ok=True)
