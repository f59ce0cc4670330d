"""Embeds a prompt's texts, once each."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.db import ROWS_PER_QUERY, stop_reading, upsert, writing
from app.errors import Conflict
from app.exams.models import Embedding, Exam, LateAnswers, Prompt
from app.presence import living_workers
from app.scoring.text.encoder import Embeddings, Encoder, EncoderUnavailable, load_encoder
from app.scoring.text.twins import twin_key
from app.settings import Settings

TEXTS_PER_WRITE = 200
MOST_TEXTS_WAITED_FOR = 5_000
TEXTS_PER_THREAD = 25
VECTOR = np.dtype("<f2")

# The encoder runs without Python's lock, so a batch of predictions can use idle cores.
_threads = ThreadPoolExecutor(min(4, os.cpu_count() or 1), "embedding")


@cache
def encoder_named(name: str) -> Encoder:
    """Under the setting `none`, earlier exams keep one that is on disk, and none is fetched."""
    return load_encoder(name, download=Settings().encoder != "none")


def embeddings_for(db: Session, prompt: Prompt, texts: Sequence[str]) -> Embeddings | None:
    """A row for each text, embedding what isn't stored yet. May raise EncoderUnavailable."""
    if prompt.encoder is None or not texts:
        return None
    digests = [digest_of(text) for text in texts]
    stored = select(Embedding.digest, Embedding.vector).where(Embedding.prompt_id == prompt.id)
    vectors = dict(db.execute(stored).all())
    missing = [text for text, digest in zip(texts, digests, strict=True) if digest not in vectors]
    if len(missing) > MOST_TEXTS_WAITED_FOR and _is_being_embedded(db, prompt):
        raise Conflict("The machine is still reading the late answers. Try again shortly.")
    vectors |= embed(db, prompt, missing)
    joined = b"".join(vectors[digest] for digest in digests)
    return np.frombuffer(joined, VECTOR).reshape(len(texts), -1)


def _is_being_embedded(db: Session, prompt: Prompt) -> bool:
    """Where no worker lives, whoever needs the embeddings makes them."""
    stage = db.scalar(select(Exam.late_answers).filter_by(id=prompt.exam_id))
    return stage is LateAnswers.READING and bool(living_workers(db))


def is_embedded(db: Session, prompt: Prompt, texts: Sequence[str]) -> bool:
    """Whether `embeddings_for` can give them all."""
    try:
        if prompt.encoder and unembedded(db, prompt, texts):
            encoder_named(prompt.encoder)
    except EncoderUnavailable:
        return False
    return True


def new_embeddings(prompt: Prompt, texts: Sequence[str]) -> Embeddings | None:
    """As they would be stored, which they are not. May raise EncoderUnavailable."""
    if prompt.encoder is None:
        return None
    encode, keys = encoder_named(prompt.encoder).encode, [twin_key(text) for text in texts]
    if len(keys) <= TEXTS_PER_THREAD:
        return encode(keys).astype(VECTOR)
    parts = (keys[at : at + TEXTS_PER_THREAD] for at in range(0, len(keys), TEXTS_PER_THREAD))
    return np.concatenate([*_threads.map(encode, parts)]).astype(VECTOR)


def unembedded(db: Session, prompt: Prompt, texts: Sequence[str]) -> list[str]:
    missing = {digest_of(text): text for text in texts}
    digests, stored = list(missing), select(Embedding.digest).filter_by(prompt_id=prompt.id)
    for start in range(0, len(digests), ROWS_PER_QUERY):
        among = Embedding.digest.in_(digests[start : start + ROWS_PER_QUERY])
        for digest in db.scalars(stored.where(among)):
            del missing[digest]
    return list(missing.values())


def embed(db: Session, prompt: Prompt, texts: Sequence[str]) -> dict[bytes, bytes]:
    """Store the texts' vectors, and return them by digest. May raise EncoderUnavailable."""
    # In one order for everyone, or two who store the same texts could deadlock.
    keys = sorted({digest_of(text): twin_key(text) for text in texts}.items())
    vectors: dict[bytes, bytes] = {}
    for start in range(0, len(keys), TEXTS_PER_WRITE):
        stop_reading(db)
        batch = dict(keys[start : start + TEXTS_PER_WRITE])
        encoded = encoder_named(str(prompt.encoder)).encode(list(batch.values())).astype(VECTOR)
        vectors.update(zip(batch, map(bytes, encoded), strict=True))
        with writing(db):
            db.execute(
                upsert(db, Embedding).on_conflict_do_nothing(),
                [{"prompt_id": prompt.id, "digest": key, "vector": vectors[key]} for key in batch],
            )
    return vectors


def digest_of(text: str) -> bytes:
    return hashlib.blake2b(twin_key(text).encode(), digest_size=16).digest()
