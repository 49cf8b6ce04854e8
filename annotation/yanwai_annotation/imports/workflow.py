"""An uploaded import, step by step: check, preview, import, undo. Each long step is a job."""

import shutil
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext_noop

from yanwai.accounts.models import Account, Role
from yanwai.audit.log import record
from yanwai.jobs.control import start_job
from yanwai.jobs.running import RunningJob
from yanwai.problems import Conflict, Problem
from yanwai.scratch import scratch_folder
from yanwai_annotation.corpus.create import check_name, find_or_create_corpus
from yanwai_annotation.imports.ingest import carry_out, make_preview, name_files
from yanwai_annotation.imports.models import Import, Step
from yanwai_annotation.imports.plan import Choices
from yanwai_annotation.imports.undo import take_back
from yanwai_annotation.imports.uploads import save_uploads
from yanwai_annotation.imports.wording import files_erased
from yanwai_ml.progress import Progress

_TITLES = {
    Step.CHECKING: gettext_noop("Check files"),
    Step.IMPORTING: gettext_noop("Import files"),
    Step.UNDOING: gettext_noop("Undo an import"),
}


def upload(
    account: Account,
    corpus: str,
    files: Sequence["UploadedFile[Any]"],
    *,
    paths: Iterable[str] = (),
    campaign: str = "",
    choices: Choices | None = None,
    variant: str = "",
    confirm: bool = False,
) -> Import:
    """Keep the files and start to check them; with `confirm`, to import them."""
    corpus, campaign = check_name(corpus), campaign and check_name(campaign)
    if not files:
        raise Problem("Choose files, a folder or a zip first.")
    with scratch_folder() as scratch:
        saved = scratch / "files"
        save_uploads(files, saved, paths)
        with transaction.atomic():
            imported = Import.objects.create(
                corpus=find_or_create_corpus(corpus, account),
                account=account,
                title=name_files(sorted(saved.iterdir())),
                campaign=campaign,
                choices=choices or {},
                variant=variant,
            )
            shutil.rmtree(imported.folder, ignore_errors=True)  # left by an upload whose transaction failed
            imported.folder.mkdir(parents=True)
            saved.rename(imported.folder / "files")
            _start(account, imported, Step.IMPORTING if confirm else Step.CHECKING)
    return imported


@transaction.atomic
def revise(account: Account, imported: Import, *, campaign: str, choices: Choices, variant: str) -> None:
    """Change how the files are read, and check them again."""
    _hold(imported)
    if not imported.can_revise:
        raise Conflict("This import has written to the corpus. Undo it, and upload the files again.")
    imported.campaign, imported.choices, imported.variant = campaign and check_name(campaign), choices, variant
    _start(account, imported, Step.CHECKING)


@transaction.atomic
def confirm(account: Account, imported: Import) -> None:
    _hold(imported)
    if imported.step != Step.PREVIEW:
        raise Conflict("Only an import that shows its preview can be confirmed.")
    if obstacle := imported.report["obstacle"]:
        raise Conflict(obstacle["template"], **obstacle["values"])
    _start(account, imported, Step.IMPORTING)


@transaction.atomic
def start_undo(account: Account, imported: Import) -> None:
    _hold_for_undo(imported)
    _start(account, imported, Step.UNDOING)


def undo_now(imported: Import, progress: Progress) -> None:
    with transaction.atomic():
        _hold_for_undo(imported)
        imported.step, imported.job = Step.UNDOING, None
        imported.save()
    _undo(None, imported, progress)


@transaction.atomic
def discard(account: Account, imported: Import) -> None:
    """Drop an import that has written nothing, and the corpus too if nothing else ever went into it."""
    _hold(imported)
    if imported.has_written:
        raise Conflict("This import has written to the corpus. Undo it instead.")
    record(account, "import.discarded", imported, files=imported.title)
    corpus, folder = imported.corpus, imported.folder
    imported.delete()
    if not (corpus.imports.exists() or corpus.users.exists() or corpus.posts.exists() or corpus.campaigns.exists()):
        corpus.delete()
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


def run_step(job: RunningJob) -> None:
    imported = Import.objects.filter(job=job.row).first()
    if imported is None:
        raise Conflict("The import has moved on since this job stopped.")
    imported.remove_leftovers()
    files = imported.folder / "files"
    paths = sorted(files.iterdir()) if files.is_dir() else []
    if not files.is_dir() and imported.step in (Step.CHECKING, Step.IMPORTING):
        raise files_erased()
    if any(path.name in ("RAPPIE", "dataset") for path in paths):
        paths = [files]  # the RAPPIE repository's folders, dropped side by side
    if imported.step == Step.CHECKING:
        make_preview(imported, paths, job.progress)
        Import.objects.filter(job=job.row).update(report=imported.report, step=Step.PREVIEW)
    elif imported.step == Step.IMPORTING:
        carry_out(imported, paths, job.progress)
    elif imported.step == Step.UNDOING:
        _undo(job.row.account, imported, job.progress)
    if imported.step == Step.DONE:
        shutil.rmtree(files, ignore_errors=True)


def _undo(account: Account | None, imported: Import, progress: Progress) -> None:
    counts = take_back(imported, progress)
    imported.report, imported.step = imported.report | {"undone": counts}, Step.UNDONE
    with transaction.atomic():
        imported.save(update_fields=["report", "step"])
        record(account, "import.undone", imported, **counts)
    shutil.rmtree(imported.folder / "files", ignore_errors=True)


def _hold(imported: Import) -> None:
    """Take the row, so that of two presses of a button one wins."""
    imported.refresh_from_db(from_queryset=Import.objects.select_for_update())
    if imported.is_busy:
        raise Conflict("This import is still at work. Wait for it, or cancel it.")


def _hold_for_undo(imported: Import) -> None:
    _hold(imported)
    if not imported.can_undo:
        raise Conflict("There is nothing of this import to undo.")


def _start(account: Account, imported: Import, step: Step) -> None:
    imported.step = step
    imported.job = start_job(
        f"{__name__}.run_step",
        {},
        title=_TITLES[step],
        subject=imported.title,
        link=imported.get_absolute_url(),
        account=account,
        role=Role.ADMIN,
    )
    imported.save()


ACTIONS = {"confirm": confirm, "undo": start_undo, "discard": discard}
