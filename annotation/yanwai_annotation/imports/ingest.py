"""Files in, from the first row read to the last one written. The page, the API, the job and the command share this."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from yanwai.accounts.models import Account
from yanwai.audit.log import record
from yanwai.scratch import scratch_folder
from yanwai_annotation.corpus.create import check_name, find_or_create_corpus
from yanwai_annotation.corpus.models import Corpus
from yanwai_annotation.erasure.imported import clean_import
from yanwai_annotation.imports.collect import Collection, check_clashes
from yanwai_annotation.imports.labels import Labels, list_label_names
from yanwai_annotation.imports.links import link_corpus
from yanwai_annotation.imports.models import Import, Step
from yanwai_annotation.imports.plan import Choices
from yanwai_annotation.imports.report import Report, make_report, pack
from yanwai_annotation.imports.sources import Finder
from yanwai_annotation.imports.staging import Staging
from yanwai_annotation.imports.values.plain import shorten
from yanwai_annotation.imports.writing import Writer, corpus_lock
from yanwai_ml.problems import Problem
from yanwai_ml.progress import Progress, silent


def ingest(
    paths: Sequence[Path],
    corpus: Corpus | str,
    *,
    campaign: str = "",
    choices: Choices | None = None,
    variant: str = "",
    account: Account | None = None,
    preview: bool = False,
    progress: Progress = silent,
) -> Import:
    """Import at once. A refusal leaves nothing behind, not even a new corpus, and neither does a preview."""
    if isinstance(corpus, str):
        name = check_name(corpus)
        corpus = Corpus.objects.filter(name=name).first() or Corpus(name=name)
    imported = Import(corpus=corpus, account=account, title=name_files(paths), step=Step.IMPORTING)
    imported.campaign, imported.choices, imported.variant = campaign and check_name(campaign), choices or {}, variant
    if preview:
        make_preview(imported, paths, progress)
        return imported
    try:
        carry_out(imported, paths, progress)
    except BaseException:
        Import.objects.filter(pk=imported.pk, step=Step.IMPORTING).update(step=Step.FAILED)
        raise
    return imported


def name_files(paths: Sequence[Path]) -> str:
    return ", ".join(shorten(path.name or path.resolve().name) for path in paths[:3]) + ("…" if len(paths) > 3 else "")


def make_preview(imported: Import, paths: Sequence[Path], progress: Progress) -> None:
    """Fill in the report with what the import would do, or with why it cannot be done."""
    with _collect(imported, paths, progress) as collection:
        writer = Writer(collection.staging, imported.corpus.pk or 0, imported.pk or 0, progress)
        labels = Labels(imported, collection, progress)
        obstacle = _find_obstacle(collection, writer, labels)
        if not obstacle:
            if not writer.counts:
                writer.compare()
            labels.compare()
        imported.report = _report(imported, collection, writer, labels, obstacle)


def carry_out(imported: Import, paths: Sequence[Path], progress: Progress) -> None:
    """Safe to run again after it was stopped at any point."""
    with _collect(imported, paths, progress) as collection, corpus_lock(imported.corpus.name, progress):
        writer = Writer(collection.staging, imported.corpus.pk or 0, imported.pk or 0, progress)
        labels = Labels(imported, collection, progress)
        if obstacle := _find_obstacle(collection, writer, labels):
            if imported.pk:
                Import.objects.filter(pk=imported.pk).update(
                    report=_report(imported, collection, writer, labels, obstacle)
                )
            raise obstacle
        imported.corpus = imported.corpus if imported.corpus.pk else find_or_create_corpus(imported.corpus.name)
        imported.has_written = True
        imported.save(update_fields=["has_written"] if imported.pk else None)
        writer.corpus, writer.brought_by = imported.corpus.pk, imported.pk
        writer.write()
        link_corpus(imported.corpus, progress)
        labels.write()
        imported.report, imported.step = _report(imported, collection, writer, labels, None), Step.DONE
        imported.report["finished_at"] = timezone.now().isoformat()
        for group in imported.report["groups"]:
            group["sample"] = []  # it may show labels, which admins who go on to label must not see
        if collection.erased:
            clean_import(imported, collection.erased)
        with transaction.atomic():
            imported.save(update_fields=["report", "step"])
            added = {kind: counts["new"] for kind, counts in writer.counts.items()}
            record(imported.account, "import.finished", imported, corpus=imported.corpus.name, **added)


@contextmanager
def _collect(imported: Import, paths: Sequence[Path], progress: Progress) -> Iterator[Collection]:
    with scratch_folder() as scratch, closing(Staging()) as staging:
        finder = Finder(scratch, progress, imported.variant)
        finder.find(paths)
        collection = Collection(staging, imported.choices, list_label_names(imported), progress)
        collection.read(finder, imported.corpus.pk)
        yield collection


def _find_obstacle(collection: Collection, writer: Writer, labels: Labels) -> Problem | None:
    if obstacle := collection.find_obstacle() or labels.find_obstacle():
        return obstacle
    if not (writer.has_rows("posts") or writer.has_rows("comments")):
        return None
    writer.compare()
    return check_clashes(writer.clashes, collection.staging.count("posts") + collection.staging.count("comments"))


def _report(
    imported: Import, collection: Collection, writer: Writer, labels: Labels, obstacle: Problem | None
) -> Report:
    report = make_report(collection, imported.folder if imported.pk else None)
    return report | {"counts": {} if obstacle else writer.counts, "labels": labels.summary, "obstacle": pack(obstacle)}
