"""A run's model card, and the command that trains it again."""

import shlex
from typing import Any, cast

from yanwai_ml.card import escape_markdown
from yanwai_ml.catalogue import MODELS
from yanwai_ml.comparison import MEASURES, estimate
from yanwai_modeling.runs.folder import HELD_OUT
from yanwai_modeling.runs.models import Run
from yanwai_modeling.runs.samples import read_samples

_WHOSE = {"writer": "the emotion of a post's writer", "readers": "the emotion of a post's readers"}
_USE = """\
```python
import yanwai_ml

model = yanwai_ml.load("RUN")  # this folder
model.predict(["a text"], ["its author's id in the release, or None"])
```

Or `yanwai predict RUN FILE`. The weights are safetensors and the settings JSON."""


def write_command(run: Run) -> str:
    flags = {"model": run.model, **run.options, "seed": run.seed, **({"encoder": run.encoder} if run.encoder else {})}
    words = (word for name, value in flags.items() for word in (f"--{name}", str(value)))
    return shlex.join(["yanwai", "train", "RELEASE", *words, "--out", "RUN"])


def write_model_card(run: Run) -> str:
    metrics, release = cast(dict[str, Any], run.metrics), run.release
    whose = _WHOSE.get(release.manifest["perspective"], "a post's label")
    parts = [
        f"# {escape_markdown(run.title)}, trained on {escape_markdown(release.name)}",
        f"{MODELS[run.model].title}. It predicts {whose}, as one of: {escape_markdown(', '.join(metrics['labels']))}.",
        "## Training",
        _list(_describe_training(run, metrics)),
        f"To train it again, with RELEASE the folder of that release:\n\n    {write_command(run)}",
        "## Scores",
        _tabulate_splits(run, metrics),
        "In brackets are 95% bootstrap intervals over the rows. They leave out the luck of the seed.",
        _tabulate_classes(metrics),
        "## Use",
        _USE,
        "## Limits",
        _list(_describe_limits(run)),
    ]
    return "\n\n".join(parts) + "\n"


def _describe_training(run: Run, metrics: dict[str, Any]) -> list[str]:
    facts = [f"Release `{run.release.hash}`, with {metrics['train_rows']:,} train rows. Seed {run.seed}."]
    facts += [escape_markdown(step["summary"]) for step in run.release.manifest.get("derivations", ())]
    if run.encoder:
        facts.append(
            f"Encoder {escape_markdown(run.encoder)} at `{metrics['encoder_revision']}`, which is not in this folder."
        )
    if run.is_outdated:
        facts.append(
            f"This is edition {run.edition} of the recipe. The command below trains today's, with other scores."
        )
    if run.supplied:
        facts.append(
            f"Lexicon or word vectors: {escape_markdown(run.supplied)}. A user's file goes with --lexicon or --glove."
        )
    if threads := metrics.get("comments"):
        wording = "{real:,} rows had real comments, {simulated:,} had simulated ones in their place, and {none:,} none."
        facts.append(wording.format(**threads))
    how = "which is the model's own" if metrics.get("prior_is_fixed") else "chosen on validation"
    if metrics["best_epoch"]:
        facts.append(f"Epoch {metrics['best_epoch']} of {len(metrics['epochs'])} was kept, chosen on validation.")
    return [
        *facts,
        f"The class prior is corrected for with strength {metrics['prior_strength']}, {how}.",
    ]


def _tabulate_splits(run: Run, metrics: dict[str, Any]) -> str:
    samples = read_samples(run.folder, metrics["labels"])
    lines = ["| split | rows | accuracy | macro-F1 |", "|---|--:|--:|--:|"]
    for split in HELD_OUT:
        found = estimate([samples[split]])
        cells = " | ".join(
            f"{one.mean:.3f} [{one.low:.3f}, {one.high:.3f}]" for one in map(found.__getitem__, MEASURES)
        )
        lines.append(f"| {split} | {metrics[split]['rows']:,} | {cells} |")
    return "\n".join(lines)


def _tabulate_classes(metrics: dict[str, Any]) -> str:
    lines = ["| label, on test | rows | precision | recall | F1 |", "|---|--:|--:|--:|--:|"]
    row = "| {label} | {support:,} | {precision:.3f} | {recall:.3f} | {f1:.3f} |"
    lines += [
        row.format(label=escape_markdown(label), **metrics["test"]["per_class"][label]) for label in metrics["labels"]
    ]
    return "\n".join(lines)


def _describe_limits(run: Run) -> list[str]:
    release, limits = run.release, []
    if release.leaks:
        limits.append(f"{release.leaks:,} train rows repeat or rewrite held-out rows, so the scores may be too high.")
    elif release.leaks is None:
        limits.append("The release has not been audited for train rows that rewrite held-out rows.")
    if release.manifest.get("ids") == "pseudonyms":
        limits.append("It knows authors by the release's pseudonyms. Only the Yanwai that made them maps real ids.")
    return [
        *limits,
        "The scores hold for posts like the release's. Its own card says where its texts and labels are from.",
        "A prediction is a guess about a text, and no ground for a decision about a person.",
        "The weights may reveal train texts and authors' labels, and `predictions.jsonl` holds the held-out gold "
        "labels. Share this folder only with those who may have the release.",
    ]


def _list(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
