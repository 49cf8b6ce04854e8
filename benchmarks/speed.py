"""Time encoding, batch prediction and a fine-tuning epoch beside sentence-transformers and the transformers Trainer.

All run in this one process, on the same encoder and the same texts, with models loaded and no feature cached.
"""

import contextlib
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
import transformers
from checks import Report, make_parser
from peft import LoraConfig, get_peft_model
from published import open_published, read_suspects
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn

import yanwai_ml
from yanwai_ml.catalogue import CHINESE_ENCODER
from yanwai_ml.encoders.adapters import RANK
from yanwai_ml.encoders.features import Features, open_features
from yanwai_ml.encoders.frozen import MAX_TOKENS, FrozenEncoder
from yanwai_ml.fitting import fit, judge
from yanwai_ml.hub import locate_model
from yanwai_ml.models import finetuned
from yanwai_ml.progress import silent
from yanwai_ml.release import Release, Row, derive_release
from yanwai_ml.task import Split, Task, read_task
from yanwai_ml.training import train

SMALL_RELEASE = {"train": 240, "validation": 30, "test": 30}
WARM_UP = 32
SEEDS = (0, 1, 2)  # One short epoch's validation loss moves by a few percent with the seed.


def clock(work: Callable[[], Any]) -> tuple[float, Any]:
    start, result = time.perf_counter(), work()
    return time.perf_counter() - start, result


def sample(rows: Sequence[Row], size: int) -> list[Row]:
    return [rows[place * len(rows) // size] for place in range(size)]


def time_inference(report: Report, release: Release, rows: list[Row], work: Path) -> None:
    texts, users = [row["text"] for row in rows], [row["user_id"] for row in rows]
    files = locate_model(CHINESE_ENCODER)
    peer, features = SentenceTransformer(str(files.folder)), Features(FrozenEncoder(files))
    peer.encode(texts[:WARM_UP])
    features.pooled(texts[:WARM_UP])
    theirs, expected = clock(lambda: peer.encode(texts, convert_to_tensor=True))
    ours, found = clock(lambda: features.pooled(texts))
    rates = {"sentence-transformers": len(texts) / theirs, "encoding": len(texts) / ours}
    report.check("encoding, times as fast as sentence-transformers", theirs / ours, ">=", 3)
    report.note("lowest cosine between the two embeddings", torch.cosine_similarity(found, expected.cpu()).min().item())

    # How long a model was trained does not change how fast it predicts.
    tables = {split: sample(list(release.rows(split)), size) for split, size in SMALL_RELEASE.items()}
    small = derive_release(release, work / "small", {**tables, "follows": [], "interactions": []})
    for model in ("rappie", "rappie-fast"):
        seconds, _ = clock(lambda: train(small.path, work / model, model=model))  # noqa: B023
        report.note(f"{model}: a run on 300 rows, s", seconds)
        predictor = yanwai_ml.load(work / model)
        predictor.predict(texts[:WARM_UP])
        ours, _ = clock(lambda: predictor.predict(texts, users))  # noqa: B023
        rates[f"prediction with {model}"] = len(texts) / ours
        report.check(f"batch prediction with {model}, times as fast as sentence-transformers", theirs / ours, ">=", 3)
    report.note("texts per second", {name: round(rate, 1) for name, rate in rates.items()})


class PeerClassifier(nn.Module):
    """`finetuned` as one would write it for the Trainer: the same low-rank updates and the same head."""

    def __init__(self, folder: Path, labels: int) -> None:
        super().__init__()
        encoder = transformers.AutoModel.from_pretrained(folder, add_pooling_layer=False)
        depth = encoder.config.num_hidden_layers
        maps, layers = ["query", "key", "value", "dense"], list(range(depth // 2, depth))
        config = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=maps, layers_to_transform=layers)
        self.encoder, self.output = get_peft_model(encoder, config), nn.Linear(encoder.config.hidden_size, labels)
        for weight in self.output.parameters():
            nn.init.zeros_(weight)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor) -> dict[str, Tensor]:
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        means = (states * attention_mask[..., None]).sum(1) / attention_mask.sum(1, keepdim=True)
        logits = self.output(nn.functional.layer_norm(means, means.shape[1:]))
        return {"loss": nn.functional.cross_entropy(logits, labels), "logits": logits}


def run_trainer(task: Task, seed: int, work: Path) -> tuple[float, int, Tensor]:
    """The epoch's seconds, the number of trained weights, and the validation rows' logits."""
    folder, schedule = locate_model(CHINESE_ENCODER).folder, finetuned.Finetuned.schedule
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    def tokenize(split: Split) -> list[dict[str, Any]]:
        tokens = tokenizer([row["text"] for row in split.rows], truncation=True, max_length=MAX_TOKENS)["input_ids"]
        return [{"input_ids": ids, "labels": gold} for ids, gold in zip(tokens, split.gold.tolist(), strict=True)]

    arguments = transformers.TrainingArguments(
        str(work / "trainer"),
        num_train_epochs=1,
        per_device_train_batch_size=schedule.batch_size,
        learning_rate=schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        save_strategy="no",
        disable_tqdm=True,
        seed=seed,
    )
    torch.manual_seed(seed)
    model, padding = PeerClassifier(folder, len(task.release.labels)), transformers.DataCollatorWithPadding(tokenizer)
    trainer = transformers.Trainer(model, arguments, padding, tokenize(task.train))
    seconds, _ = clock(trainer.train)
    rows = tokenize(task.validation)
    order = torch.tensor([len(row["input_ids"]) for row in rows]).argsort()  # Not timed, so it may as well be quick.
    with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
        logits = torch.from_numpy(trainer.predict([rows[place] for place in order]).predictions).float()
    return seconds, count_trained(model), logits[order.argsort()]


def run_loop(task: Task, seed: int) -> tuple[float, int, Tensor]:
    """The same by Yanwai. The time includes the pass through the lower layers, which later epochs would not repeat."""
    with open_features(CHINESE_ENCODER, None) as features:
        features.pooled(["。"])  # loads the weights
        torch.manual_seed(seed)
        building, model = clock(lambda: finetuned.build(task, features).to(features.encoder.device))
        model.schedule = replace(model.schedule, epochs=1, fewest_steps=0, label_smoothing=0)  # the peer's objective
        validations = []

        def validate(task: Task) -> Tensor:
            validations.append(clock(lambda: model.infer(task.validation.rows)))
            return validations[-1][1]

        model.validate = validate
        seconds, _ = clock(lambda: fit(model, task))
    ((validating, logits),) = validations
    return building + seconds - validating, count_trained(model), logits


def count_trained(model: nn.Module) -> int:
    return sum(weight.numel() for weight in model.parameters() if weight.requires_grad)


def time_epoch(report: Report, release: Release, rows: list[Row], work: Path) -> None:
    task = read_task(derive_release(release, work / "epoch", {"train": rows}), {}, silent)
    found = {}
    for name, run in {"Yanwai": run_loop, "Trainer": partial(run_trainer, work=work)}.items():
        runs = []
        for seconds, weights, logits in (run(task, seed) for seed in SEEDS):
            loss, scores = judge(logits, task)
            kept = {key: scores[key] for key in ("accuracy", "macro_f1")}
            runs.append({"seconds": seconds, "trained_weights": weights, "validation_loss": loss, **kept})
        found[name] = {key: fmean(each[key] for each in runs) for key in runs[0]}
        report.note(f"an epoch of {len(rows)} rows, {name}", {key: round(it, 3) for key, it in found[name].items()})
        report.note(f"validation loss by seed, {name}", [round(each["validation_loss"], 3) for each in runs])
    ours, theirs = found["Yanwai"], found["Trainer"]
    report.check("a fine-tuning epoch, times as fast as the Trainer", theirs["seconds"] / ours["seconds"], ">=", 2)
    report.check(
        "trained weights, ours less the Trainer's", ours["trained_weights"] - theirs["trained_weights"], "==", 0
    )
    report.check(
        "validation loss, ours over the Trainer's", ours["validation_loss"] / theirs["validation_loss"], "<=", 1
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--texts", type=int, default=2000, help="how many to encode and predict; 0 skips that")
    parser.add_argument("--rows", type=int, default=768, help="how many to fine-tune on; 0 skips that")
    options = parser.parse_args()
    release, suspects, report = open_published(options.shared), read_suspects(options.shared), Report()
    rows = [row for row in release.rows("train") if row["id"] not in suspects]
    report.note("threads", torch.get_num_threads())
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):  # The Trainer prints.
        for name, part, size in (("inference", time_inference, options.texts), ("epoch", time_epoch, options.rows)):
            if size:
                with report.attempt(name):
                    part(report, release, sample(rows, size), Path(folder))
    report.print(options.json)


if __name__ == "__main__":
    main()
