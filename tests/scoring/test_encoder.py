import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from app.scoring.text.encoder import (
    DEFAULT_ENCODER,
    EncoderUnavailable,
    cached_encode,
    load_encoder,
)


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


def test_an_unreachable_hub_is_tried_once(tmp_path):
    code = f"from app.scoring.text.encoder import load_encoder; load_encoder({DEFAULT_ENCODER!r})"
    # A port that this test holds but does not listen on. The hub client reads its settings when
    # it is imported, hence the second process.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        run = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | settings, capture_output=True, text=True
        )

    assert "EncoderUnavailable" in run.stderr
    assert "Retrying" not in run.stderr


def test_the_default_encoder_knows_meaning_whatever_the_batch():
    try:
        encoder = load_encoder(DEFAULT_ENCODER)
    except EncoderUnavailable as reason:
        pytest.skip(str(reason))
    texts = ["The doctor helped her.", "A physician treated the woman.", "The bus helped her."]
    vectors = encoder.encode([*texts, "long " * 4_000, "", "光\ud800\0"])
    cosines = vectors.astype(float) @ vectors[0]

    assert vectors.dtype == np.float16
    assert np.allclose(np.linalg.norm(vectors.astype(float), axis=1), 1, atol=1e-3)
    assert cosines[1] > cosines[2] > cosines[3]
    assert np.array_equal(encoder.encode(texts[1:2])[0], vectors[1])
    assert encoder.encode([]).shape == (0, 384)
