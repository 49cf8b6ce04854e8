"""One seed gives one result, so a study trains nothing that a finished run has already trained."""

import shutil

from yanwai.jobs.models import State
from yanwai_annotation.releases.models import Release
from yanwai_ml.catalogue import MODELS, Options
from yanwai_ml.folders import discard_folder, staged_folder
from yanwai_modeling.runs.folder import checkpoint_for
from yanwai_modeling.runs.models import Run
from yanwai_modeling.runs.samples import store_samples


def find_finished(release: Release, model: str, encoder: str, seed: int, options: Options) -> Run | None:
    same = release.runs.filter(model=model, encoder=encoder, seed=seed, job__state=State.SUCCEEDED)
    # The server's lexicon or word vectors may have changed since.
    same = same.filter(edition=MODELS[model].edition, supplied="")
    return next((run for run in same.defer("metrics", "epochs") if run.options == options), None)


def copy_twin(run: Run) -> bool:
    """Studies that are started together each queue their own reference. All but the first can copy it."""
    twin = find_finished(run.release, run.model, run.encoder, run.seed, run.options)
    if not (twin and twin.metrics and twin.folder.is_dir() and run.trials.exists()):
        return False
    with staged_folder(run.folder) as stage:
        shutil.copytree(twin.folder, stage, dirs_exist_ok=True)
    discard_folder(checkpoint_for(run.folder))
    store_samples(run.folder, twin.metrics["labels"])
    Run.objects.filter(pk=run.pk).update(metrics=twin.metrics, epochs=twin.epochs)
    return True
