"""A fine-tuned run of each earlier version, on a small random encoder, must predict what it did then."""

import json
import shutil
from pathlib import Path

import pytest

import yanwai_ml


@pytest.mark.model
@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("*/rappie.zip")), ids=lambda it: it.parent.name)
def test_its_rappie_run_predicts_as_it_did(stored, tmp_path, monkeypatch):
    monkeypatch.setenv("YANWAI_PRECISION", "float32")
    shutil.unpack_archive(stored, tmp_path)
    then = json.loads((tmp_path / "predicted.json").read_bytes())
    model = yanwai_ml.load(tmp_path / "run", encoder=str(tmp_path / "encoder"))
    now = model.predict([row["text"] for row in then], [row["user_id"] for row in then])
    for old, new in zip(then, now, strict=True):
        assert new["probabilities"] == pytest.approx(old["probabilities"], abs=2e-3)
