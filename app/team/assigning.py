"""Sharing an exam's questions out among its graders."""

from collections.abc import Collection

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.accounts.courses import members_of
from app.accounts.models import Membership
from app.accounts.permissions import Can, roles_that
from app.errors import Invalid
from app.exams.models import Exam, Prompt, Response
from app.grading.assignments import assignees
from app.grading.models import Assignment
from app.marks.models import Offer
from app.record.models import Action
from app.record.service import note_of

MOST_GRADERS = 1000


def graders_of(db: Session, exam: Exam) -> list[Membership]:
    return [one for one in members_of(db, exam.course) if one.role in roles_that(Can.GRADE)]


def assign(db: Session, exam: Exam, prompt: Prompt, user_ids: Collection[int]) -> None:
    """Needs `writing`. With nobody named, the question is open to every grader."""
    graders = graders_of(db, exam)
    chosen = [one.user for one in graders if one.user_id in user_ids]
    if len(chosen) < len(set(user_ids)):
        raise Invalid("A question can be assigned only to the course’s graders and owners.")
    before = assignees(db, exam).get(prompt.id, [])
    db.execute(delete(Assignment).where(Assignment.prompt_id == prompt.id))
    db.add_all(Assignment(prompt_id=prompt.id, user_id=user.id) for user in chosen)
    if chosen:
        # Whoever loses the question mustn't keep an answer from those who gain it.
        allowed = [
            *user_ids,
            *(one.user_id for one in graders if one.role in roles_that(Can.OVERRULE)),
        ]
        answers = select(Response.id).where(Response.prompt_id == prompt.id)
        db.execute(
            delete(Offer).where(Offer.response_id.in_(answers), Offer.user_id.not_in(allowed))
        )
    if set(before) != set(user_ids):
        names = ", ".join(user.email for user in chosen) or "every grader"
        note_of(db, exam, Action.ASSIGNED, f"“{prompt.name}” to {names}")
