"""Grades over REST."""

from decimal import Decimal
from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.exams.models import Exam, Response
from app.exams.service import exam_for, response_for, responses_in
from app.grading import grades
from app.grading.races import with_consent
from app.grading.verdicts import Verdict
from app.marks.models import Grade, Kind, Scope
from app.marks.resolution import UNGRADED
from app.marks.second_marks import second_offer
from app.scoring.tally import MAX_ITEMS
from app.web.context import Db
from app.web.fields import Id, Listing, Points, Prose

router = APIRouter(tags=["grading"])


class MarkIn(BaseModel):
    points: Points | None = Field(default=None, description="For a prompt without a rubric.")
    items: frozenset[Id] | None = Field(
        default=None, max_length=MAX_ITEMS, description="For one with: the ids of those to tick."
    )


class GradeIn(MarkIn):
    adjustment: Points | None = Field(
        default=None,
        description="Points on top of the items', with a `reason`. It sets the student apart. "
        "Left out, it stays as it is.",
    )
    reason: Prose = ""
    apart: bool | None = Field(
        default=None,
        description="True sets this student apart from their twins, and false brings them "
        "back. By default it is for everyone who wrote the text, unless the student is set "
        "apart already.",
    )
    replaces: Id | None = Field(
        default=None,
        description="The grade that you mean to replace: 409 if another stands by now. Without "
        "it you replace only your own, or as an owner any that no queue had served to you.",
    )

    def verdict(self, response: Response, kind: Kind) -> Verdict:
        own = {name: getattr(self, name) for name in ("points", "apart", "items", "adjustment")}
        # A grade for a text outlasts its student, so it must hold no words about them.
        reason = self.reason if self.adjustment else ""
        return Verdict(
            response.prompt, response.id, kind=kind, over=self.replaces, reason=reason, **own
        )


class GradeOut(BaseModel):
    id: Id
    response: Id
    points: Points
    purpose: Kind
    scope: Scope = Field(description="Whom it marks: all who wrote the text, or this student.")
    replaced: Id | None = Field(default=None, description="The grade that gave its mark before.")

    @classmethod
    def of(cls, grade: Grade, **more: object) -> Self:
        own = {"id": grade.id, "response": grade.response_id, "points": grade.points or Decimal(0)}
        return cls.model_validate({**own, "purpose": grade.kind, "scope": grade.scope, **more})


class UndoneOut(GradeOut):
    changed: list[Id] = Field(description="The responses whose hand-given mark this moved.")


class ResponseGrade(GradeIn):
    response: Id


class GradesIn(BaseModel):
    grades: list[ResponseGrade] = Field(min_length=1, max_length=5000)
    only_ungraded: bool = Field(
        default=False, description="Refuse them all if any response has a hand-given mark."
    )
    machine_visible: bool = Field(
        default=False,
        description="Whether the grader could see the machine's marks, and so only confirmed them.",
    )


def _give(db: Session, caller: Caller, exam: Exam, verdicts: list[Verdict]) -> list[GradeOut]:
    verdicts = with_consent(db, caller, exam, verdicts)
    given = grades.give(db, caller, exam, verdicts).grades(db)
    of = {grade.response_id: grade for grade in given if grade.kind is not Kind.REJOIN}
    return [GradeOut.of(of[one.response_id], replaced=one.over or None) for one in verdicts]


@router.post("/responses/{response_id}/grades", status_code=201)
def add_grade(db: Db, caller: TokenHolder, once: Once, response_id: Id, body: GradeIn) -> GradeOut:
    """Grade a response and its twins. It counts for the queue that last served it to you.

    You replace your own grade freely. Another grader's gives 409, unless you are an owner and no
    queue served you the response. The 409 names the grade that stands: send its id as `replaces`.
    Only an owner replaces an owner's grade, and uploaded grades are the owner's. A prompt that is
    assigned to others gives 403.

    On a rubric, send as `items` all that should be ticked.
    """

    def record() -> GradeOut:
        exam, response = response_for(db, caller, response_id, Can.GRADE)
        verdict = body.verdict(response, Kind.TEACH)
        if body.replaces is None and second_offer(db, caller, response):
            return GradeOut.of(grades.give_second_mark(db, caller, exam, verdict))
        return _give(db, caller, exam, [verdict])[0]

    return once.run(GradeOut, record)


@router.post("/exams/{exam_id}/grades", status_code=201)
def add_grades(
    db: Db, caller: TokenHolder, once: Once, exam_id: Id, body: GradesIn
) -> Listing[GradeOut]:
    """Grade many responses, all or none. Undoing any of these grades undoes them all.

    Each follows the rules for a single grade. Where twins are given different points, those with
    other points than the commonest are set apart.
    """

    def record() -> Listing[GradeOut]:
        exam = exam_for(db, caller, exam_id, Can.GRADE)
        responses = responses_in(db, exam, [one.response for one in body.grades])
        verdicts = [
            one.verdict(response, Kind.CONFIRM if body.machine_visible else Kind.TEACH)._replace(
                over=UNGRADED if body.only_ungraded else one.replaces,
                machine_visible=body.machine_visible,
            )
            for response, one in zip(responses, body.grades, strict=True)
        ]
        return Listing[GradeOut](items=_give(db, caller, exam, verdicts))

    return once.run(Listing[GradeOut], record)


@router.post("/grades/{grade_id}/undo")
def undo_grade(db: Db, caller: TokenHolder, once: Once, grade_id: Id) -> UndoneOut:
    """Take back a grade of your own, with those that came in the same call. Safe to repeat."""

    def undo() -> UndoneOut:
        exam = grades.exam_of_grade(db, caller, grade_id)
        grade, moved = grades.undo(db, caller, exam, grade_id)
        return UndoneOut.of(grade, changed=[one.response_id for one in moved])

    return once.run(UndoneOut, undo)
