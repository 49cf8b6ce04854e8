"""Launching a run, and the job that trains it."""

from django.db import transaction
from django.utils.translation import gettext_noop

from yanwai.access import Role
from yanwai.accounts.models import Account
from yanwai.audit.log import record
from yanwai.encoders import feature_cache, offered_encoders, server_encoder
from yanwai.jobs.control import start_job
from yanwai.jobs.models import Queue
from yanwai.jobs.running import RunningJob
from yanwai.problems import Problem
from yanwai_annotation.releases.models import Release
from yanwai_annotation.releases.store import open_stored
from yanwai_ml.catalogue import (
    MODELS,
    Options,
    check_options,
    default_model,
    resolve_model,
)
from yanwai_ml.folders import discard_folder
from yanwai_modeling.runs.folder import checkpoint_for
from yanwai_modeling.runs.models import Run
from yanwai_modeling.runs.samples import store_samples
from yanwai_modeling.runs.twins import copy_twin

MAX_SEED = 2**31 - 1


def encoder_for(release: Release) -> str:
    return server_encoder(release.manifest["language"], release.manifest["perspective"])


def choose_model(release: Release, model: str = "") -> str:
    return resolve_model(model or default_model(release.manifest["perspective"]))


def choose_encoder(release: Release, model: str, encoder: str = "") -> str:
    """The encoder that a run of `model` will use, or "" if it has none."""
    if encoder and encoder not in offered_encoders():
        raise Problem("This server offers these encoders: %(names)s.", names=", ".join(offered_encoders()))
    return (encoder or encoder_for(release)) if MODELS[model].has_encoder else ""


@transaction.atomic
def launch_run(
    by: Account, release: Release, *, model: str = "", seed: int, encoder: str = "", options: Options | None = None
) -> Run:
    model = choose_model(release, model)
    encoder, options = choose_encoder(release, model, encoder), check_options(model, options)
    edition = MODELS[model].edition
    run = Run.objects.create(release=release, model=model, edition=edition, options=options, seed=seed, encoder=encoder)
    run.job = start_job(
        "yanwai_modeling.runs.launch.train_run",
        {"run": run.pk},
        title=gettext_noop("Train a model"),
        subject=f"{run.title} · {release.name}",
        link=run.get_absolute_url(),
        account=by,
        role=Role.RESEARCHER,
        queue=Queue.TRAINING,
    )
    run.save(update_fields=["job"])
    record(by, "run.launched", run, release=release.pk, model=model, seed=seed, options=options)
    return run


def train_run(job: RunningJob) -> None:
    job.progress("Starting")
    run = Run.objects.get(pk=job.params["run"])
    if run.metrics is not None:  # An attempt died with only its own end left to record.
        return
    row = Run.objects.filter(pk=run.pk)
    row.update(epochs=[], edition=MODELS[run.model].edition)  # It may have been launched before an upgrade.
    discard_folder(run.folder)  # An attempt may have died while it wrote the folder, or between the folder and the row.
    if copy_twin(run):
        return

    from yanwai_ml.training import train
    from yanwai_modeling.runs.supplies import find_supplies

    epochs: list[object] = []

    def extend_curve(epoch: object) -> None:
        epochs.append(epoch)
        row.update(epochs=epochs)

    metrics = train(
        open_stored(run.release, verify=False).path,  # Training checks the files against the manifest.
        run.folder,
        model=run.model,
        seed=run.seed,
        # After a download failed, "Run again" takes up the local folder that the server has been given since.
        encoder=run.encoder if run.encoder in offered_encoders() else encoder_for(run.release),
        options=run.options,
        supplies=find_supplies(run.release.manifest["language"]),
        cache=feature_cache(),
        checkpoint=checkpoint_for(run.folder),
        progress=job.progress,
        on_epoch=extend_curve,
    )
    store_samples(run.folder, metrics["labels"])
    supplied = metrics.get("lexicon") or metrics.get("embeddings") or ""
    row.update(metrics=metrics, encoder=metrics["encoder"] or "", supplied=supplied)
