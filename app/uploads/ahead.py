"""Chunks of what the first request would otherwise wait for: embedding, and marking."""

from itertools import accumulate, groupby

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from app.exams.models import Exam, Prompt, Response
from app.exams.service import student_count
from app.jobs import Chunk, Lane
from app.marks.embeddings import embed, unembedded
from app.marks.hand_marks import hand_marks
from app.marks.learner import hints_of
from app.marks.models import Grade
from app.marks.reading import mark_ahead
from app.marks.roster import NO_ROW
from app.scoring.text.twins import twin_key
from app.turns import BULK

EMBEDDING_CHUNK_SECONDS, MARKING_CHUNK_SECONDS = 4.0, 0.1
MARKS_PER_SECOND = 2_000


def embedding_chunks(db: Session, prompt: Prompt) -> list[Chunk]:
    """Cut at the same places however much is done, so that a restarted job finds its chunks."""
    roster = hand_marks(db, prompt).roster
    first_twins = np.unique(roster.group[roster.row != NO_ROW]).tolist()
    texts = roster.texts[: len(first_twins)]
    missing, elapsed = set(unembedded(db, prompt, texts)), [*accumulate(map(_seconds, texts))]
    chunks = []
    for _, run in groupby(range(len(texts)), lambda row: elapsed[row] // EMBEDDING_CHUNK_SECONDS):
        rows = list(run)
        if seconds := sum(_seconds(texts[row]) for row in rows if texts[row] in missing):
            ids = (prompt.id, first_twins[rows[0]], first_twins[rows[-1]])
            chunks.append(Chunk(embed_responses, ids, seconds, Lane.EMBEDDING))
    return chunks


def _seconds(text: str) -> float:
    return 0.002 + min(len(text), 2_500) / 25_000


def embed_responses(db: Session, prompt_id: int, first_id: int, last_id: int) -> None:
    if prompt := db.get(Prompt, prompt_id):
        written = select(Response.text).filter_by(prompt_id=prompt_id, replaced_at=None)
        among = written.where(Response.id.between(first_id, last_id))
        texts = [text for text in db.scalars(among) if text and twin_key(text)]
        embed(db, prompt, unembedded(db, prompt, [*texts, *hints_of(prompt).texts]))


def marking_chunks(db: Session, exam: Exam) -> list[Chunk]:
    """For the prompts that have grades, or another system's marks, to mark from."""
    has_grades = exists().where(Grade.prompt_id == Prompt.id)
    has_marks = exists().where(Response.prompt_id == Prompt.id, Response.predicted.is_not(None))
    markable = select(Prompt.id).where(Prompt.exam_id == exam.id, has_grades | has_marks)
    seconds = max(1, student_count(db, exam)) / MARKS_PER_SECOND
    ids = tuple(db.scalars(markable.order_by(Prompt.id)))
    # Those of a small class go together, and are stored in one write.
    size = max(1, int(MARKING_CHUNK_SECONDS / seconds))
    runs = (ids[start : start + size] for start in range(0, len(ids), size))
    return [Chunk(mark_prompts, run, seconds * len(run)) for run in runs]


def mark_prompts(db: Session, *ids: int) -> None:
    wanted = select(Prompt).where(Prompt.id.in_(ids)).execution_options(populate_existing=True)
    prompts = db.scalars(wanted).all()
    # A large one takes a long turn of its own.
    with BULK.turn(db, needed=not any(hand_marks(db, one).roster.is_large for one in prompts)):
        mark_ahead(db, prompts)
