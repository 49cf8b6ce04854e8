"""Restoring a backup. Until its rows are committed, any failure leaves the database and the folders as they were."""

from pathlib import Path
from typing import Any

from django.db import DatabaseError
from django.utils import timezone

from yanwai.audit.log import record
from yanwai.backups.archive import Manifest, read_archive
from yanwai.backups.folders import list_files, replace_folders
from yanwai.backups.keys import rewind_keys
from yanwai.backups.loading import bring_into_use, has_rows, replacing_tables
from yanwai.backups.locks import backup_lock, owning_data, unfinished_restore
from yanwai.backups.taking import place_for, refuse_inside_folders, take_backup
from yanwai.backups.upgrading import find_pending
from yanwai.problems import Conflict, Problem
from yanwai.scratch import scratch_folder
from yanwai_ml.progress import Progress


def check_backup(path: Path, progress: Progress) -> Manifest:
    with read_archive(path, progress) as reader:
        find_pending(reader.manifest.migrations)
        return reader.manifest


def restore_backup(path: Path, *, replace: bool, progress: Progress) -> dict[str, Any]:
    refuse_inside_folders(path)
    with owning_data(), backup_lock():
        # After a restore that was cut short, what was here before has its backup already.
        is_taken = not unfinished_restore().exists() and _holds_data()
        if is_taken and not replace:
            raise Conflict(
                "The database or the data folder is not empty. Restore into new ones, or add --replace, which first "
                "takes a backup of what is here."
            )
        with read_archive(path, progress) as reader, scratch_folder() as staged:
            manifest, replaced = reader.manifest, None
            find_pending(manifest.migrations)
            reader.unpack_files(staged, progress)
            if is_taken:
                replaced = place_for(f"before-restore-{timezone.localtime():%Y%m%d-%H%M%S-%f}.zip")
                take_backup(replaced, progress)
            with replacing_tables(manifest.migrations, manifest.tables, reader.read_rows, progress):
                unfinished_restore().touch()
            replace_folders(staged)
        lost = rewind_keys(manifest.keys, manifest.made_at)
        bring_into_use(progress)
        record(None, "backup.restored", None, made_at=manifest.made_at.isoformat(timespec="seconds"))
        unfinished_restore().unlink()
    return {**manifest.summarise(), "keys_to_enter": lost, "replaced": replaced and str(replaced)}


def _holds_data() -> bool:
    try:
        return has_rows() or bool(list_files())
    except DatabaseError as error:
        raise Problem(
            "The database to restore into cannot be read (%(cause)s). If it is damaged, restore into a new one.",
            cause=str(error).strip(),
        ) from error
