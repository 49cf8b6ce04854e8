import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
import transformers

from yanwai_ml.catalogue import CHINESE_ENCODER
from yanwai_ml.encoders import frozen
from yanwai_ml.encoders.features import Features, open_features
from yanwai_ml.encoders.frozen import BLANK
from yanwai_ml.hub import locate_model
from yanwai_ml.problems import Problem

TEXTS = ["a b c", "b", "c a b", "a a a a a a", "b"]


def save_model(folder, kind="bert", seed=0):
    torch.manual_seed(seed)
    sizes = {"vocab_size": 8, "hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **sizes)).save_pretrained(folder)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "c"]
    transformers.BertTokenizer(vocab={word: place for place, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("encoder"))


def count_encoded(encoder, cache, texts=TEXTS):
    totals = [0]
    with open_features(encoder, cache) as features:
        features.prepare(texts, lambda stage, done=0, total=0: totals.append(total))
    return totals[-1]


@pytest.mark.parametrize("kind", ["bert", "gpt2"])
def test_eq_2_is_the_mean_of_the_last_hidden_states(tmp_path, kind):
    folder = save_model(tmp_path, kind)
    expected = transformers.AutoModel.from_pretrained(folder)(torch.tensor([[2, 5, 6, 7, 3]])).last_hidden_state[0]
    with open_features(folder, None) as features:
        torch.testing.assert_close(features.tokens(TEXTS)[0].float(), expected, atol=0.05, rtol=0)
        torch.testing.assert_close(features.pooled(TEXTS)[0], expected.sum(0) / 5, atol=0.05, rtol=0)


@pytest.mark.model
def test_int8_stays_near_float32_whatever_else_is_in_the_batch(monkeypatch):
    if not any(has for name, has in torch.cpu.get_capabilities().items() if name in ("avx_vnni", "avx512_vnni")):
        pytest.skip("this processor has no VNNI")
    monkeypatch.setattr(frozen, "pick_device", lambda: torch.device("cpu"))
    texts, found = ["终于放假回家了", "快递又被弄丢了", "窗外有只黑猫啊", "明天早上八点见"], {}
    for arithmetic in ("float32", "int8"):
        monkeypatch.setenv("YANWAI_PRECISION", arithmetic)
        features = Features(frozen.FrozenEncoder(locate_model(CHINESE_ENCODER)))
        found[arithmetic] = features.pooled(texts)
    exact = found["float32"]
    assert 0 < (found["int8"] - exact).norm() < 0.15 * (exact - exact.mean(0)).norm()
    torch.testing.assert_close(features.pooled(texts[:1])[0], found["int8"][0], atol=0.002, rtol=0.002)


@pytest.mark.model
def test_texts_encoded_side_by_side_are_as_each_is_alone():
    texts = ["快递又被弄丢了，明天早上八点再去问一次吧"[:length] for length in range(1, 20)]
    features = Features(frozen.FrozenEncoder(locate_model(CHINESE_ENCODER)))
    alone = torch.cat([features.layered([text])[0] for text in texts])
    torch.testing.assert_close(features.layered(texts)[0], alone, atol=0.002, rtol=0.002)


def test_an_unknown_precision_is_refused(encoder, monkeypatch):
    monkeypatch.setenv("YANWAI_PRECISION", "int4")
    with pytest.raises(Problem, match="float32"):
        frozen.FrozenEncoder(locate_model(encoder))


def test_a_cloze_reads_the_state_at_its_own_blank(encoder):
    with open_features(encoder, None) as features:
        found = features.cloze([f"[MASK] a {BLANK} b", "a " * 500 + f"{BLANK} b"])
        short, long = features.tokens(["[MASK] a [MASK] b", "a " * 124 + "[MASK] b"])
    assert torch.equal(found, torch.stack([short[3], long[-3]]).float())


def test_odd_texts_are_encoded(encoder):
    with open_features(encoder, None) as features:
        assert [len(states) for states in features.tokens(["", "\ud83d", "a " * 500])] == [2, 3, 128]


def test_a_text_is_encoded_once_for_each_revision(tmp_path):
    folder, cache = save_model(tmp_path / "model"), tmp_path / "cache"
    assert count_encoded(folder, cache) == 4
    assert count_encoded(folder, cache, [*TEXTS, "c"]) == 1
    save_model(folder, seed=1)
    assert count_encoded(folder, cache) == 4


def test_stopped_work_keeps_its_finished_batches(encoder, tmp_path):
    def stop(stage, done=0, total=0):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), open_features(encoder, tmp_path) as features:
        features.prepare(TEXTS, stop)
    assert count_encoded(encoder, tmp_path) == 2


def test_two_connections_fill_one_cache_at_once(encoder, tmp_path):
    texts, together = ["a " * length for length in range(40)], threading.Barrier(2)

    def encode(_):
        with open_features(encoder, tmp_path) as features:
            with loading:
                features.pooled([str(_)])
            together.wait()
            return features.pooled(texts)

    loading = threading.Lock()  # transformers loads one model at a time in a process
    with ThreadPoolExecutor(2) as pool:
        assert torch.equal(*pool.map(encode, range(2)))


def test_a_damaged_cache_is_named(encoder, tmp_path):
    count_encoded(encoder, tmp_path)
    next(tmp_path.iterdir()).write_bytes(b"not a database" * 100)
    with pytest.raises(Problem, match="delete that file"):
        count_encoded(encoder, tmp_path)


def test_pickled_weights_are_refused(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "model")
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(Problem, match="Pickled weights"):
        locate_model(str(folder))


def test_a_models_own_code_is_never_run(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        '{"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}'
    )
    with pytest.raises(Problem, match="their own code"):
        count_encoded(str(folder), None)
    assert not (tmp_path / "ran").exists()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(Problem, match="neither a folder nor"):
        locate_model(str(tmp_path / "nowhere"))


def test_with_the_hub_down_a_download_fails_plainly_and_an_earlier_one_works(encoder, tmp_path):
    class HangsUp(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    asked, commit, stored = [], "c" * 40, tmp_path / "models--lab--earlier"
    shutil.copytree(encoder, stored / "snapshots" / commit)
    (stored / "refs").mkdir()
    (stored / "refs" / "main").write_text(commit)
    code = "from yanwai_ml.hub import locate_model as f; print(f('lab/earlier').revision); f('lab/new')"
    with HTTPServer(("127.0.0.1", 0), HangsUp) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path), "NO_PROXY": "*"}
        result = subprocess.run([sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True)
        hub.shutdown()
    assert result.stdout.strip() == commit
    assert all(word in result.stderr.splitlines()[-1] for word in ("Problem", "HF_ENDPOINT", "local folder"))
    assert not any("earlier" in path for path in asked)
