"""Taking a backup of a live system."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from yanwai import __version__
from yanwai.backups.archive import Manifest, write_archive
from yanwai.backups.folders import FOLDERS, Pins
from yanwai.backups.keys import list_keys
from yanwai.backups.locks import backup_lock
from yanwai.backups.tables import counting, describe_tables, read_migrations, read_rows
from yanwai.problems import Problem
from yanwai.scratch import scratch_folder
from yanwai.snapshot import snapshot
from yanwai_ml.progress import Progress

TRIES = 5


def take_backup(out: Path, progress: Progress) -> Manifest:
    refuse_inside_folders(out)
    try:
        return _write_backup(out, progress)
    except DatabaseError as error:
        raise Problem("The backup %(path)s cannot be written: %(cause)s", path=out, cause=str(error).strip()) from error


def _write_backup(out: Path, progress: Progress) -> Manifest:
    with backup_lock(), scratch_folder() as scratch, write_archive(out) as writer:
        made_at, keys = timezone.now(), list_keys()
        with _one_moment(Pins(scratch)) as files:
            migrations, tables = read_migrations(connection), describe_tables(connection)
            count = counting(tables, lambda done, total: progress("Copying rows", done, total))
            for table in tables:
                writer.add_table(table, count(read_rows(connection, table)))
        for done, (name, path) in enumerate(files.items()):
            progress("Copying files", done, len(files))
            writer.add_file(name, path)
        manifest = Manifest(__version__, made_at, migrations, tables, list(files), keys, dict(writer.sha256))
        writer.add_manifest(manifest)
    return manifest


def refuse_inside_folders(backup: Path) -> None:
    """There the next backup would take it in, and a restore would delete it."""
    if any(backup.resolve().is_relative_to(Path(settings.DATA_DIR, name).resolve()) for name in FOLDERS):
        raise Problem("%(path)s lies in a folder that is itself backed up. Keep backups elsewhere.", path=backup)


def place_for(name: str) -> Path:
    """For a backup that Yanwai takes by itself."""
    folder = Path(settings.BACKUP_DIR or settings.DATA_DIR / "backups")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / name


@contextmanager
def _one_moment(pins: Pins) -> Iterator[dict[str, Path]]:
    """A snapshot of the rows, with the files of the same moment.

    The files are pinned just before the snapshot begins and just after. If nothing changed between the two, they are
    exactly that moment's. Where a job never stops writing, both sets are kept: a folder is written before its row and
    deleted after it, so every row still has its files.
    """
    for tries_left in reversed(range(TRIES)):
        pins.update()  # which leaves the next two little to do
        before = pins.update()
        with snapshot():
            read_migrations(connection)
            after = pins.update()
            if before == after or not tries_left:
                yield {name: path for name, path in sorted(pins.paths.items()) if name in before or name in after}
                return
