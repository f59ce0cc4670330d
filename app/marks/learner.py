"""What a prompt's model is fitted on: its pool of texts, which tells no mark."""

import logging
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import keep, recall, remember_slow
from app.db import step_out, stop_reading
from app.exams.models import Prompt, Response
from app.marks.embeddings import embeddings_for
from app.marks.hand_marks import HandMarks
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import Model
from app.scoring.learner.pool import Pool
from app.scoring.learner.ticks import Ticker
from app.scoring.text.encoder import EncoderUnavailable

LANGUAGE_SAMPLE = 50

log = logging.getLogger(__name__)


@dataclass
class Learner:
    """The model lives with its pool, so that the cache lets go of both together."""

    pool: Pool
    lacks_encoder: bool
    """The prompt has one, but it can't be loaded, and some text has no stored embedding."""
    latest: tuple[str, Model] | None = None
    ticker: Ticker | None = None

    @property
    def nbytes(self) -> int:
        return self.pool.nbytes


def hints_of(prompt: Prompt) -> Hints:
    return Hints(
        question=prompt.text,
        references=tuple(line for line in prompt.reference.splitlines() if line.strip()),
        level_descriptions=tuple(level.description for level in prompt.scale),
        items=tuple(item.text for item in rubric.items) if (rubric := prompt.rubric) else (),
    )


def language_sample(db: Session, prompt: Prompt) -> list[str]:
    """Enough of the prompt and its answers to tell their language."""
    written = select(Response.text).filter_by(prompt_id=prompt.id).where(Response.text != "")
    answers = db.scalars(written.order_by(Response.id).limit(LANGUAGE_SAMPLE))
    return [text[:1_000] for text in (prompt.text, prompt.reference, *answers) if text]


def learner_of(db: Session, prompt: Prompt, hand: HandMarks) -> Learner:
    slot, build = ("learner", prompt.ref), partial(_learner, db, prompt, hand)
    if hand.is_earlier:
        # The queue works on today's pool meanwhile, which is about to take this one's slot.
        found, slot = recall(slot, hand.pool_version), ("earlier learner", prompt.ref)
        if isinstance(found, Learner):
            return keep(slot, hand.pool_version, found)
    if recall(slot, hand.pool_version) is None:
        step_out(db, slot, lambda: learner_of(db, prompt, hand))
    return remember_slow(db, slot, hand.pool_version, build, is_long=hand.roster.is_large)


def pool_of(db: Session, prompt: Prompt, hand: HandMarks) -> Pool:
    """For comparing answers, without the cost of a fit."""
    return learner_of(db, prompt, hand).pool


def _learner(db: Session, prompt: Prompt, hand: HandMarks) -> Learner:
    texts, hints = hand.roster.texts, hints_of(prompt)
    try:
        vectors = embeddings_for(db, prompt, [*texts, *hints.texts])
    except EncoderUnavailable as error:
        log.warning("Prompt %d has only n-grams for now. %s", prompt.id, error)
        vectors = None
    stop_reading(db)
    pool = Pool(
        texts,
        hand.roster.counts,
        embeddings=None if vectors is None else vectors[: len(texts)],
        hints=hints,
        hint_embeddings=None if vectors is None else vectors[len(texts) :],
        case_sensitive=prompt.case_sensitive,
    )
    return Learner(pool, lacks_encoder=vectors is None and prompt.encoder is not None)
