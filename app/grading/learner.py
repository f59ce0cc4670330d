"""A prompt's model: a pure function of its responses and grades, fitted when next needed."""

import logging
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.caching import remember
from app.db import stop_reading
from app.exams.models import Prompt
from app.grading.embeddings import embeddings_for
from app.grading.hand_marks import HandMarks
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import Model, fit
from app.scoring.learner.pool import Pool
from app.scoring.text.encoder import EncoderUnavailable

log = logging.getLogger(__name__)


@dataclass
class _Learner:
    """The model lives with its pool, so that the cache lets go of both together."""

    pool: Pool
    latest: tuple[str, Model] | None = None

    @property
    def nbytes(self) -> int:
        return self.pool.nbytes


def hints_of(prompt: Prompt) -> Hints:
    return Hints(
        question=prompt.text,
        references=tuple(line for line in prompt.reference.splitlines() if line.strip()),
        level_descriptions=tuple(level.description for level in prompt.scale),
    )


def _learner_of(db: Session, prompt: Prompt, hand: HandMarks) -> _Learner:
    return remember(
        ("learner", prompt.id), hand.pool_version, lambda: _Learner(_pool(db, prompt, hand))
    )


def pool_of(db: Session, prompt: Prompt, hand: HandMarks) -> Pool:
    """For comparing answers, without the cost of a fit."""
    return _learner_of(db, prompt, hand).pool


def model_of(db: Session, prompt: Prompt, hand: HandMarks) -> Model:
    learner = _learner_of(db, prompt, hand)
    latest = learner.latest
    if latest is None or latest[0] != hand.model_key:
        stop_reading(db)
        points = [float(level.points) for level in prompt.scale]
        model = fit(learner.pool, hand.taught_rows, hand.taught_levels, points)
        learner.latest = latest = (hand.model_key, model)
    return latest[1]


def _pool(db: Session, prompt: Prompt, hand: HandMarks) -> Pool:
    texts, hints = hand.roster.texts, hints_of(prompt)
    try:
        vectors = embeddings_for(db, prompt, [*texts, *hints.texts])
    except EncoderUnavailable as error:
        log.warning("Prompt %d is marked on n-grams alone for now. %s", prompt.id, error)
        vectors = None
    stop_reading(db)
    return Pool(
        texts,
        hand.roster.counts,
        embeddings=None if vectors is None else vectors[: len(texts)],
        hints=hints,
        hint_embeddings=None if vectors is None else vectors[len(texts) :],
        case_sensitive=prompt.case_sensitive,
    )
