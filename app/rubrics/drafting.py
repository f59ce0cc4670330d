"""Asking the language model for a first rubric, which the teacher then edits and saves."""

from decimal import Decimal
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.errors import Conflict, Unavailable
from app.exams.models import Exam, Prompt
from app.exams.rubrics import MAX_ITEM_TEXT
from app.grading.rubrics import Draft
from app.marks.hand_marks import hand_marks
from app.points import MAX_POINTS, from_units, to_units
from app.readers.consent import ask
from app.scoring.learner.selection import drawn_by_student
from app.scoring.tally import MAX_ITEMS
from app.settings import Settings

SAMPLE, LONGEST_SENT = 30, 1_500
INSTRUCTIONS = (
    "You draft a marking rubric for a teacher to edit, in the language of the question. Give 2 to "
    "8 items. Each is one thing that a grader can tick as present or absent in an answer, and no "
    "two overlap. Use minus points only for a mistake that the sample shows. Use whole or half "
    "points, and let the best answer reach `out_of`. Put in `max_points` the most that an answer "
    "can earn, which is below the items' sum where any few of them will do. An item's `feedback` "
    "is one sentence for a student who loses its points. Name and quote no student. The sample "
    "shows what the class wrote, right or wrong: judge by the question and the model answers."
)

_Points = Annotated[float, Field(ge=-MAX_POINTS, le=MAX_POINTS)]


class _Item(BaseModel):
    text: str
    points: _Points
    feedback: str


class _Reply(BaseModel):
    items: list[_Item]
    max_points: _Points


class Drafted(NamedTuple):
    items: list[Draft]
    max_points: Decimal | None
    """None where it is just the items' sum."""


def draft_rubric(db: Session, settings: Settings, exam: Exam, prompt: Prompt) -> Drafted:
    """Call outside `writing`."""
    if prompt.wording == prompt.name and " " not in prompt.name.strip() and not prompt.reference:
        raise Conflict("Add the question’s wording or a model answer first, to draft from.")
    roster = hand_marks(db, prompt).roster
    rng = np.random.default_rng(prompt.seed)
    rows = drawn_by_student(np.flatnonzero(roster.counts), roster.counts, rng)[:SAMPLE]
    material = {
        "question": prompt.wording,
        "model_answers": [line for line in prompt.reference.splitlines() if line.strip()],
        "out_of": float(prompt.scale[-1].points),
        "sample": [roster.texts[row][:LONGEST_SENT] for row in rows],
    }
    reply = ask(db, settings, exam, INSTRUCTIONS, material, _Reply)
    items = [
        Draft(None, text, _rounded(one.points), _one_line(one.feedback))
        for one in reply.items[:MAX_ITEMS]
        if (text := _one_line(one.text))
    ]
    if not items:
        raise Unavailable("The reader drafted no items. Try again, or write them yourself.")
    cap, summed = _rounded(reply.max_points), sum(one.points for one in items if one.points > 0)
    return Drafted(items, cap if 0 < cap < summed else None)


def _rounded(points: float) -> Decimal:
    return from_units(to_units(round(Decimal(points), 2)))


def _one_line(text: str) -> str:
    return " ".join(text.split())[:MAX_ITEM_TEXT]
