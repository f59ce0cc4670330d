"""Sentence embeddings from a transformer, named on the Hugging Face hub or in a folder."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
import simplemma
from numpy.typing import NDArray

from app.scoring.arrays import Singles
from app.scoring.text.transformer import POOLING_FILE, PROMPTS_FILE, Transformer

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Embeddings = NDArray[np.float16]

# By the setting that chooses it. The mean is the default.
_POOLINGS: dict[str, Callable[[Singles], Singles]] = {
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
}
_WORD = re.compile(r"[^\W\d_]{2}")
_LEAST_SHARE_OF_ENGLISH = 0.6
_TEXTS_PER_CACHE_WRITE = 256


class EncoderUnavailable(Exception):
    """A model cannot be found, downloaded or run. The learner works on n-grams without it."""


class Encoder(Protocol):
    @property
    def name(self) -> str: ...

    def encode(self, texts: Sequence[str]) -> Embeddings:
        """One unit-length row a text, whatever other texts come with it."""


class TransformerEncoder:
    """Pools token vectors as the model's own settings say. Safe to share between threads."""

    def __init__(self, name: str, model: Transformer) -> None:
        self.name, self._model = name, model
        pooling = model.settings(POOLING_FILE)
        # Older files have a flag for each mode, such as pooling_mode_cls_token.
        chosen = [pooling.get("pooling_mode"), *(key for key, on in pooling.items() if on is True)]
        self._pool = next(
            (pool for mode, pool in _POOLINGS.items() if mode in str(chosen)),
            lambda tokens: tokens.mean(axis=0),
        )
        settings = model.settings(PROMPTS_FILE)
        prefix = settings.get("prompts", {}).get(settings.get("default_prompt_name") or "query")
        # The E5 models need one too, but say so only on their pages.
        is_e5 = "e5" in Path(name).name.lower().split("-")
        self._prefix: str = prefix or ("query: " if is_e5 else "")
        self._width = len(self._embedding("width"))

    def encode(self, texts: Sequence[str]) -> Embeddings:
        embeddings = np.empty((len(texts), self._width), dtype=np.float16)
        # One text a run: a quantised model scales its activations by the whole batch's range,
        # so in a batch a text's embedding would depend on its neighbours.
        for row, text in enumerate(texts):
            embeddings[row] = self._embedding(text)
        return embeddings

    def _embedding(self, text: str) -> Singles:
        pooled = self._pool(np.atleast_2d(self._model.run([(self._prefix + text,)])[0]))
        return pooled / np.float32(max(float(np.linalg.norm(pooled)), 1e-12))


def load_encoder(name_or_folder: str, *, threads: int = 1, download: bool = True) -> Encoder:
    """The encoder in a folder, else in the local Hugging Face cache, else from the hub."""
    with loading(f"the encoder {name_or_folder}"):
        model = Transformer(name_or_folder, threads=threads, download=download)
        return TransformerEncoder(name_or_folder, model)


@contextmanager
def loading(what: str) -> Iterator[None]:
    try:
        yield
    # The hub client, the runtimes and the tokenizer share no base class short of this one.
    except Exception as error:
        raise EncoderUnavailable(f"Cannot load {what}: {error}") from error


def is_english(texts: Sequence[str]) -> bool:
    """Of a question's wording and some of its answers. Numbers and signs alone count as English."""
    words = " ".join(word for text in texts for word in text.split() if _WORD.match(word))
    return not words or simplemma.in_target_language(words, "en") >= _LEAST_SHARE_OF_ENGLISH


def encoder_for(texts: Sequence[str]) -> str:
    """For a question's wording and answers. On other languages the English one does harm."""
    return DEFAULT_ENCODER if is_english(texts) else MULTILINGUAL_ENCODER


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
