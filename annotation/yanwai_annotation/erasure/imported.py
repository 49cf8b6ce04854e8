"""Take a person out of what imports leave behind: reports, remarks and the uploads that wait to be imported."""

import shutil
from collections.abc import Iterator

import orjson

from yanwai.jobs.models import Job
from yanwai.scratch import remove_abandoned_scratch, scratch_folder, staged_file
from yanwai_annotation.erasure.traces import Traces
from yanwai_annotation.imports.models import Import
from yanwai_annotation.imports.report import REMARKS_FILE, Report, pack
from yanwai_annotation.imports.sources import Finder
from yanwai_annotation.imports.tables import printable
from yanwai_annotation.imports.wording import files_erased
from yanwai_ml.problems import Problem
from yanwai_ml.progress import Progress


def clean_imports(traces: Traces, progress: Progress) -> int:
    """Returns how many imports lost their uploaded files."""
    remove_abandoned_scratch()  # A killed import may have left its files there, unpacked.
    count = 0
    for imported in Import.objects.select_related("job"):
        progress("Searching imports")
        if imported.is_busy:
            continue  # It began after the erasure, and leaves the user out by itself.
        imported.remove_leftovers()
        files = imported.folder / "files"
        records = [imported.title, imported.choices, imported.report]
        is_named = traces.blot(records) != records or any(traces.blot(one) != one for one in _remarks(imported))
        if files.is_dir():
            if not (is_named or _may_hold(imported, traces, progress)):
                continue
            shutil.rmtree(files)
            count += 1
            if imported.report and not imported.has_written:
                imported.report["obstacle"] = pack(files_erased())
        elif not (is_named or imported.corpus_id in traces.corpora):
            continue
        clean_import(imported, traces)
    return count


def clean_import(imported: Import, traces: Traces) -> None:
    """All excerpts go, as a row that could not be read does not say whose it is. Its file, line and reason stay."""

    def clean_remark(remark: Report) -> Report:
        return remark | {"excerpt": "", **{name: traces.blot(remark[name]) for name in ("file", "reason")}}

    if (imported.folder / REMARKS_FILE).exists():
        with staged_file(imported.folder / REMARKS_FILE) as stage, stage.open("wb") as file:
            file.writelines(orjson.dumps(clean_remark(remark)) + b"\n" for remark in _remarks(imported))
    if report := imported.report:
        report["remarks"], report["obstacle"] = [*map(clean_remark, report["remarks"])], traces.blot(report["obstacle"])
        for group in report["groups"]:
            named = ("key", "files", "problem", "columns", "unused")
            group.update({name: traces.blot(group[name]) for name in named}, sample=[])
    imported.title, imported.choices = traces.blot(imported.title)[:200], {}
    imported.save(update_fields=["title", "choices", "report"])
    Job.objects.filter(link=imported.get_absolute_url()).update(subject=imported.title)


def _remarks(imported: Import) -> Iterator[Report]:
    if (imported.folder / REMARKS_FILE).exists():
        with (imported.folder / REMARKS_FILE).open("rb") as file:
            yield from map(orjson.loads, file)


def _may_hold(imported: Import, traces: Traces, progress: Progress) -> bool:
    """Whether any cell has a trace of them, or there is something that cannot be read, such as a picture."""
    ids = traces.ids_in(imported.corpus_id)
    with scratch_folder() as scratch:
        finder = Finder(scratch, progress, imported.variant)
        try:
            finder.find(sorted((imported.folder / "files").iterdir()))
            for table in (table for source in finder.sources for table in source.open()):
                if traces.occurs_in(f"{table.name} {table.columns} {table.about}"):
                    return True
                for _, row in table.rows():
                    progress("Searching imports")
                    if isinstance(row, Problem):
                        return True
                    cells = [printable(str(cell)) for cell in row.values()]
                    if not ids.isdisjoint(cells) or traces.occurs_in("\n".join(cells)):
                        return True
        except Problem:
            return True
    return bool(finder.other_files)
