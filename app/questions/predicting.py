"""The mark that a new text would get. Nothing is stored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.caching import remember
from app.db import stop_reading
from app.exams.models import Exam, Prompt
from app.exams.scales import Level
from app.marks.embeddings import embeddings_for, encoder_named
from app.marks.hand_marks import HandMarks
from app.marks.learner import hints_of
from app.marks.reading import PromptMarks, prompt_marks_for
from app.scoring.arrays import Ints, Source
from app.scoring.learner.model import fit
from app.scoring.learner.pool import Pool
from app.scoring.text.encoder import Embeddings, EncoderUnavailable
from app.scoring.text.twins import twin_key

MOST_GRADED = 500
MOST_UNGRADED = 300


class Predicted(NamedTuple):
    level: Level | None
    source: Source
    confidence: float | None = None


@dataclass(frozen=True)
class _Company:
    """The answers that a new text is judged among, the graded ones first.

    A model's pool can't take another text, so each text gets a small model of its own.
    """

    texts: list[str]
    counts: Ints
    levels: Ints
    vectors: Embeddings | None
    """For `texts`, then for the prompt's hints."""

    @property
    def nbytes(self) -> int:
        return sum(map(len, self.texts)) + (0 if self.vectors is None else self.vectors.nbytes)


def predict(db: Session, caller: Caller, exam: Exam, prompt: Prompt, text: str) -> Predicted:
    (marks,) = prompt_marks_for(db, caller, exam, [prompt])
    key = twin_key(text, case_sensitive=prompt.case_sensitive)
    if not key:
        return Predicted(prompt.scale[prompt.blank_level], Source.RULE)
    return _like_its_twins(marks, key) or _by_model(db, prompt, marks.hand, text)


class _Rows(dict[str, int]):
    """The roster's rows by twin key."""

    @property
    def nbytes(self) -> int:
        return sum(len(key) + 100 for key in self)


def _like_its_twins(marks: PromptMarks, key: str) -> Predicted | None:
    prompt, hand = marks.prompt, marks.hand
    keys = (twin_key(text, case_sensitive=prompt.case_sensitive) for text in hand.roster.texts)
    rows = remember(
        ("rows by key", prompt.id),
        hand.pool_version,
        lambda: _Rows({key: row for row, key in enumerate(keys)}),
    )
    if key not in rows:
        return None
    if len(graded := hand.taught_levels[hand.taught_rows == rows[key]]):
        return Predicted(prompt.scale[graded[0]], Source.TWIN)
    sheet, twins = marks.sheet, hand.roster.response[hand.roster.row == rows[key]]
    for at in np.flatnonzero(np.isin(sheet.response, twins) & (sheet.source == Source.MODEL)):
        return Predicted(sheet.scale[sheet.level[at]], Source.MODEL, float(sheet.confidence[at]))
    return None


def _by_model(db: Session, prompt: Prompt, hand: HandMarks, text: str) -> Predicted:
    company = remember(("company", prompt.id), hand.model_key, lambda: _company(db, prompt, hand))
    stop_reading(db)
    row, vectors, hint_vectors = len(company.texts), None, None
    if company.vectors is not None and (own := _embedded(prompt, text)) is not None:
        vectors, hint_vectors = np.vstack([company.vectors[:row], own]), company.vectors[row:]
    pool = Pool(
        [*company.texts, text],
        np.append(company.counts, 1),
        embeddings=vectors,
        hints=hints_of(prompt),
        hint_embeddings=hint_vectors,
        case_sensitive=prompt.case_sensitive,
    )
    points = [float(level.points) for level in prompt.scale]
    model = fit(pool, np.arange(len(company.levels)), company.levels, points)
    if not model.ready:
        return Predicted(None, Source.NONE)
    found = model.predict()
    return Predicted(prompt.scale[found.levels[row]], Source.MODEL, float(found.confidence[row]))


def _company(db: Session, prompt: Prompt, hand: HandMarks) -> _Company:
    roster, rng = hand.roster, np.random.default_rng(prompt.seed)
    kept = np.sort(rng.permutation(len(hand.taught_rows))[:MOST_GRADED])
    ungraded = np.setdiff1d(np.arange(len(roster.texts)), hand.taught_rows)
    rows = np.concatenate([hand.taught_rows[kept], rng.permutation(ungraded)[:MOST_UNGRADED]])
    texts = [roster.texts[row] for row in rows]
    try:
        vectors = embeddings_for(db, prompt, [*texts, *hints_of(prompt).texts])
    except EncoderUnavailable:
        vectors = None
    return _Company(texts, roster.counts[rows], hand.taught_levels[kept], vectors)


def _embedded(prompt: Prompt, text: str) -> Embeddings | None:
    try:
        return encoder_named(prompt.encoder).encode([twin_key(text)]) if prompt.encoder else None
    except EncoderUnavailable:
        return None
