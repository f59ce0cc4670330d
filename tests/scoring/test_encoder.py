import os
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from app.scoring.text import entailment, transformer
from app.scoring.text.encoder import (
    DEFAULT_ENCODER,
    MULTILINGUAL_ENCODER,
    EncoderUnavailable,
    TransformerEncoder,
    cached_encode,
    encoder_for,
    load_encoder,
)
from app.scoring.text.transformer import CONFIG_FILE, POOLING_FILE, PROMPTS_FILE


class CountingEncoder:
    def __init__(self, name: str = "lengths") -> None:
        self.name = name
        self.seen: list[str] = []

    def encode(self, texts):
        self.seen += texts
        return np.array([[len(text), 1] for text in texts], dtype=np.float16).reshape(-1, 2)


def test_the_cache_encodes_each_text_once_for_each_encoder(tmp_path):
    first, again, other = CountingEncoder(), CountingEncoder(), CountingEncoder("other")
    cached_encode(first, ["a", "bb", "a"], tmp_path / "cache")
    vectors = cached_encode(again, ["ccc", "a", "bb"], tmp_path / "cache")
    cached_encode(other, ["a"], tmp_path / "cache")

    assert (first.seen, again.seen, other.seen) == (["a", "bb"], ["ccc"], ["a"])
    assert vectors.tolist() == [[3, 1], [1, 1], [2, 1]]
    assert cached_encode(first, [], tmp_path).shape == (0, 2)


@pytest.mark.parametrize("files", [[], ["model.onnx"], ["model.onnx", "tokenizer.json"]])
def test_a_folder_without_a_working_model_is_unavailable(tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("not a model")
    with pytest.raises(EncoderUnavailable, match="Cannot load the encoder"):
        load_encoder(str(tmp_path))


def with_hub_at(port, cache, code):
    """The hub client reads its settings when it is imported, hence a second process."""
    settings = {
        "HF_ENDPOINT": f"http://127.0.0.1:{port}",
        "HF_HUB_CACHE": str(cache),
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | settings, capture_output=True, text=True
    )


def test_an_unreachable_hub_is_tried_once(tmp_path):
    code = f"from app.scoring.text.encoder import load_encoder; load_encoder({DEFAULT_ENCODER!r})"
    # A port that this test holds but does not listen on.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        run = with_hub_at(closed.getsockname()[1], tmp_path, code)

    assert "EncoderUnavailable" in run.stderr
    assert "Retrying" not in run.stderr


@pytest.mark.parametrize(("status", "printed"), [(404, "model.onnx\n"), (403, "")])
def test_only_a_plain_404_from_a_mirror_means_that_a_model_lacks_a_file(tmp_path, status, printed):
    class Mirror(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            is_there = name in ("model.onnx", "tokenizer.json")
            self.send_response(200 if is_there else status if name == POOLING_FILE else 404)
            self.send_header("ETag", f'"{len(name)}"')
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("Content-Length", "1")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"x")

    code = "from app.scoring.text.transformer import _located; print(_located('a/b', True)[1])"
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as mirror:
        Thread(target=mirror.serve_forever).start()
        run = with_hub_at(mirror.server_port, tmp_path, code)
        mirror.shutdown()

    assert run.stdout == printed, run.stderr
    assert ("403 Forbidden" in run.stderr) == (status == 403)


def test_the_default_encoder_knows_meaning_whatever_the_batch():
    # Asked apart from our own loading, so that a fault there fails the test.
    try:
        hf_hub_download(DEFAULT_ENCODER, CONFIG_FILE)
    except OSError as reason:
        pytest.skip(f"The hub can't be reached: {reason}")
    encoder = load_encoder(DEFAULT_ENCODER)
    texts = ["The doctor helped her.", "A physician treated the woman.", "The bus helped her."]
    vectors = encoder.encode([*texts, "long " * 4_000, "", "光\ud800\0"])
    cosines = vectors.astype(float) @ vectors[0]

    assert vectors.dtype == np.float16
    assert np.allclose(np.linalg.norm(vectors.astype(float), axis=1), 1, atol=1e-3)
    assert cosines[1] > cosines[2] > cosines[3]
    assert np.array_equal(encoder.encode(texts[1:2])[0], vectors[1])
    assert encoder.encode([]).shape == (0, 384)


class TokenTable:
    """Stands in for a transformer: two token vectors, whatever the text."""

    def __init__(self, files):
        self.files, self.seen = files, []

    def settings(self, file):
        return self.files.get(file, {})

    def run(self, inputs):
        self.seen += inputs
        return np.array([[[3, 4], [5, -4]]], dtype=np.float32)


@pytest.mark.parametrize(
    ("pooling", "direction"),
    [
        ({}, [4, 0]),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, [4, 0]),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [3, 4]),
        ({"pooling_mode": "lasttoken"}, [5, -4]),
        ({"pooling_mode_max_tokens": True}, [5, 4]),
    ],
)
def test_tokens_are_pooled_as_the_model_says(pooling, direction):
    (vector,) = TransformerEncoder("any", TokenTable({POOLING_FILE: pooling})).encode(["a"])
    assert np.allclose(vector, direction / np.linalg.norm(direction), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "settings", "seen"),
    [
        ("plain", {}, "a"),
        ("intfloat/e5-small-v2", {}, "query: a"),
        ("asks", {"prompts": {"query": "Q: ", "document": "D: "}}, "Q: a"),
        (
            "chooses",
            {"prompts": {"query": "Q: ", "sts": "S: "}, "default_prompt_name": "sts"},
            "S: a",
        ),
    ],
)
def test_a_text_gets_the_prefix_that_the_model_asks_for(name, settings, seen):
    model = TokenTable({PROMPTS_FILE: settings})
    TransformerEncoder(name, model).encode(["a"])
    assert model.seen[-1] == (seen,)


@pytest.mark.parametrize(
    ("texts", "encoder"),
    [
        (["Why does ice float?", "its less dence than water", "idk"], DEFAULT_ENCODER),
        (["", "15", "x = 3"], DEFAULT_ENCODER),
        (["Warum schwimmt Eis?", "weil es leichter ist"], MULTILINGUAL_ENCODER),
        (["冰的密度比水小"], MULTILINGUAL_ENCODER),
    ],
)
def test_the_encoder_follows_the_language(texts, encoder):
    assert encoder_for(texts) == encoder


def test_pytorch_weights_without_the_extra_say_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(transformer, "find_spec", lambda name: None)
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(EncoderUnavailable, match=r"install markbound\[torch\]"):
        load_encoder(str(tmp_path))


def test_entailment_reads_the_models_own_labels_and_takes_the_best_reference(monkeypatch):
    class Contains:
        def __init__(self, name, **options):
            pass

        def settings(self, file):
            return {"id2label": {"0": "NEUTRAL", "1": "CONTRADICTION", "2": "ENTAILMENT"}}

        def run(self, pairs):
            return np.array([[0, 1, 5 * (reference in answer)] for answer, reference in pairs])

    monkeypatch.setattr(entailment, "Transformer", Contains)
    answers = ["wind", "coal", "long " * 3_000 + "sun", "oil"]
    assert np.allclose(entailment.Entailment().merit(answers, ["wind", "sun"]), [4, -1, 4, -1])


def test_the_real_entailment_model_notices_a_reversed_statement():
    pytest.importorskip("transformers")
    answers = ["Ice has a lower density than water", "Ice is more dense than water"]
    right, wrong = entailment.Entailment().merit(answers, ["Ice is less dense than water"])
    assert right > 0 > wrong
