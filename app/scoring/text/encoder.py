"""Sentence embeddings from an ONNX transformer, named on the Hugging Face hub or in a folder."""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

Embeddings = NDArray[np.float16]

# In order of preference: the quantised model is a quarter of the size and quicker.
_MODEL_FILES = (
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_TOKENIZER_FILE = "tokenizer.json"
_MAX_TOKENS = 512
_HUB_TIMEOUT_SECONDS = 5
_TEXTS_PER_CACHE_WRITE = 256


class EncoderUnavailable(Exception):
    """The encoder cannot be found, downloaded or run. The learner works on n-grams without it."""


class Encoder(Protocol):
    @property
    def name(self) -> str: ...

    def encode(self, texts: Sequence[str]) -> Embeddings:
        """One unit-length row a text, whatever other texts come with it."""


class OnnxEncoder:
    """The mean of a transformer's token vectors. Safe to share between threads."""

    def __init__(self, name: str, model_file: Path, tokenizer_file: Path, threads: int) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self.name = name
        tokenizer = Tokenizer.from_file(tokenizer_file)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            str(model_file), options, providers=["CPUExecutionProvider"]
        )
        self._input_names = [node.name for node in self._session.get_inputs()]
        self._width = self._token_vectors("width").shape[1]

    def encode(self, texts: Sequence[str]) -> Embeddings:
        embeddings = np.empty((len(texts), self._width), dtype=np.float16)
        # One text a run: a quantised model scales its activations by the whole batch's range,
        # so in a batch a text's embedding would depend on its neighbours.
        for row, text in enumerate(texts):
            mean = self._token_vectors(text).mean(axis=0)
            embeddings[row] = mean / max(float(np.linalg.norm(mean)), 1e-12)
        return embeddings

    def _token_vectors(self, text: str) -> NDArray[np.float32]:
        # The tokenizer refuses lone surrogates, which JSON can carry.
        encoding = self._tokenizer.encode(text.encode(errors="replace").decode())
        inputs = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {name: np.array([inputs[name]], dtype=np.int64) for name in self._input_names}
        vectors: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        return np.atleast_2d(vectors)


def load_encoder(name_or_folder: str, *, threads: int = 1) -> Encoder:
    """The encoder in a folder, else in the local Hugging Face cache, else from the hub."""
    # Both libraries report usage by default, and read these when they are first imported.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    try:
        folder = Path(name_or_folder).expanduser()
        if folder.is_dir():
            files = _files_in_folder(folder)
        else:
            files = _files_in_hub_cache(name_or_folder) or _download(name_or_folder)
        return OnnxEncoder(name_or_folder, *files, threads)
    # The hub client, ONNX Runtime and the tokenizer share no base class short of this one.
    except Exception as error:
        raise EncoderUnavailable(f"Cannot load the encoder {name_or_folder}: {error}") from error


def cached_encode(encoder: Encoder, texts: Sequence[str], folder: Path | str) -> Embeddings:
    """`encoder.encode(texts)`, through a cache in `folder` that several processes can share."""
    if not texts:
        return encoder.encode(texts)
    Path(folder).mkdir(parents=True, exist_ok=True)
    keys = {
        text: hashlib.sha256(f"{encoder.name}\0{text}".encode(errors="replace")).digest()
        for text in texts
    }
    with closing(sqlite3.connect(Path(folder) / "embeddings.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS embedding (key BLOB PRIMARY KEY, vector BLOB)")
        vectors: dict[str, bytes] = {}
        for text, key in keys.items():
            found = cache.execute("SELECT vector FROM embedding WHERE key = ?", [key]).fetchone()
            if found:
                vectors[text] = found[0]
        missing = [text for text in keys if text not in vectors]
        for start in range(0, len(missing), _TEXTS_PER_CACHE_WRITE):
            batch = missing[start : start + _TEXTS_PER_CACHE_WRITE]
            vectors.update(zip(batch, map(bytes, encoder.encode(batch)), strict=True))
            with cache:
                cache.executemany(
                    "INSERT OR IGNORE INTO embedding VALUES (?, ?)",
                    [(keys[text], vectors[text]) for text in batch],
                )
    return np.stack([np.frombuffer(vectors[text], dtype=np.float16) for text in texts])


def _files_in_folder(folder: Path) -> tuple[Path, Path]:
    for model_file in _MODEL_FILES:
        if (folder / model_file).is_file():
            return folder / model_file, folder / _TOKENIZER_FILE
    raise FileNotFoundError(f"the folder has none of {', '.join(_MODEL_FILES)}")


def _files_in_hub_cache(name: str) -> tuple[Path, Path] | None:
    from huggingface_hub import try_to_load_from_cache

    tokenizer = try_to_load_from_cache(name, _TOKENIZER_FILE)
    for model_file in _MODEL_FILES:
        model = try_to_load_from_cache(name, model_file)
        if isinstance(model, str) and isinstance(tokenizer, str):
            return Path(model), Path(tokenizer)
    return None


def _download(name: str) -> tuple[Path, Path]:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    for model_file in _MODEL_FILES:
        try:
            # Asked first because it gives up at once without a network, where a download retries.
            get_hf_file_metadata(hf_hub_url(name, model_file), timeout=_HUB_TIMEOUT_SECONDS)
        except EntryNotFoundError:
            continue
        return Path(hf_hub_download(name, model_file)), Path(hf_hub_download(name, _TOKENIZER_FILE))
    raise FileNotFoundError(f"the model has none of {', '.join(_MODEL_FILES)}")
