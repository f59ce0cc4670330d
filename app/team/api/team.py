"""Assignments, second marking, agreement and differences over REST."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.db import writing
from app.exams.models import Exam
from app.exams.service import exam_for, prompt_for, prompts_of
from app.grading.api.grades import GradeOut, MarkIn
from app.grading.assignments import assignees
from app.marks.blindness import reveal_hand_marks
from app.marks.second_marks import unsettled_pairs
from app.queues.api.teach import NEXT_CARD, CardOut, next_card
from app.team import assigning, differences, second_marking
from app.team.agreement import Agreement, agreement_for
from app.web.context import Db
from app.web.fields import Id, Listing, Points

router = APIRouter(tags=["teams"])


class GradersIn(BaseModel):
    graders: list[Id] = Field(
        max_length=assigning.MOST_GRADERS, description="User ids. None opens it to every grader."
    )


class AssignmentOut(GradersIn):
    prompt: Id


class SecondMarkingIn(BaseModel):
    percent: int = Field(ge=0, le=100, description="Of each prompt's hand-graded responses.")
    whole_checks: bool = Field(default=False, description="Also every one graded in an audit.")


class SecondMarkingOut(SecondMarkingIn):
    done: int
    waiting: int

    @classmethod
    def of(cls, db: Session, caller: Caller, exam: Exam) -> "SecondMarkingOut":
        setting = second_marking.setting_of(db, exam)
        draw = second_marking.draw_for(db, caller, exam)
        return cls(
            percent=setting.percent,
            whole_checks=setting.whole_checks,
            done=draw.done,
            waiting=draw.waiting,
        )


class DifferenceOut(BaseModel):
    id: Id = Field(description="The response's.")
    prompt: str
    text: str | None
    first: Points
    first_by: str
    second: Points
    second_by: str
    first_items: list[Id] | None = Field(description="The rubric items ticked, if any were.")
    second_items: list[Id] | None
    points: Points | None = Field(description="Its hand-given mark now.")
    covers: int = Field(description="How many responses the final mark goes to.")

    @classmethod
    def of(cls, one: differences.Difference) -> "DifferenceOut":
        rubric = one.response.prompt.rubric
        first, second = (
            rubric.ids_of(ticks) if rubric and ticks else None
            for ticks in (one.first_ticks, one.second_ticks)
        )
        return cls(
            first_items=first,
            second_items=second,
            id=one.response.id,
            prompt=one.response.prompt.name,
            text=one.response.text,
            first=one.first.points,
            first_by=one.first_by,
            second=one.second.points,
            second_by=one.second_by,
            points=one.mark.points if one.mark else None,
            covers=one.covers,
        )


@router.get("/exams/{exam_id}/assignments")
def list_assignments(db: Db, caller: TokenHolder, exam_id: Id) -> Listing[AssignmentOut]:
    """Who may grade each prompt, besides the owners."""
    exam = exam_for(db, caller, exam_id)
    assigned = assignees(db, exam)
    ids = [prompt.id for prompt in prompts_of(db, exam)]
    return Listing(items=[AssignmentOut(prompt=id, graders=assigned.get(id, [])) for id in ids])


@router.put("/prompts/{prompt_id}/graders")
def assign_prompt(db: Db, caller: TokenHolder, prompt_id: Id, body: GradersIn) -> AssignmentOut:
    """Assign a prompt. Only these people, and the owners, may then grade it, in any queue."""
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.LEAD_TEAM)
        assigning.assign(db, exam, prompt, body.graders)
    return AssignmentOut(prompt=prompt.id, graders=sorted(set(body.graders)))


@router.get("/exams/{exam_id}/second-marking")
def get_second_marking(db: Db, caller: TokenHolder, exam_id: Id) -> SecondMarkingOut:
    """How much is to be marked a second time, and how much is waiting."""
    return SecondMarkingOut.of(db, caller, exam_for(db, caller, exam_id))


@router.put("/exams/{exam_id}/second-marking")
def set_second_marking(
    db: Db, caller: TokenHolder, exam_id: Id, body: SecondMarkingIn
) -> SecondMarkingOut:
    """Have a random share of the hand-graded responses marked again, by someone else."""
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.LEAD_TEAM)
        second_marking.set_second_marking(db, exam, body.percent, body.whole_checks)
    return SecondMarkingOut.of(db, caller, exam)


@router.get("/exams/{exam_id}/second/next", **NEXT_CARD)
def next_to_mark_again(db: Db, caller: TokenHolder, exam_id: Id) -> CardOut | Response:
    """The next response to mark a second time. While you hold it, the exam's marks answer 409."""
    return next_card(second_marking.SecondQueue(db, caller, exam_id))


@router.delete("/exams/{exam_id}/second/claim", status_code=204)
def stop_second_marking(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Hand back the response that you hold for second marking, if any."""
    with writing(db):
        second_marking.stop_for_now(db, caller, exam_for(db, caller, exam_id, Can.GRADE))


@router.get("/exams/{exam_id}/agreement")
def get_agreement(db: Db, caller: TokenHolder, exam_id: Id) -> Agreement:
    """Second marks against first grades, and the marks of a model that hasn't seen those."""
    return agreement_for(db, caller, exam_for(db, caller, exam_id, Can.LEAD_TEAM))


@router.get("/exams/{exam_id}/differences")
def list_differences(
    request: Request,
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    limit: Annotated[int, Query(ge=1, le=1000)] = 1000,
    after: Annotated[Id | None, Query(description="Set by `next`.")] = None,
) -> Listing[DifferenceOut]:
    """The responses whose two marks differ, and that no owner has graded since."""
    exam = exam_for(db, caller, exam_id, Can.LEAD_TEAM)
    reveal_hand_marks(db, caller, exam)
    unsettled = unsettled_pairs(db, exam)
    pairs = [pair for pair in unsettled if pair.second_grade_id > (after or 0)]
    items = [DifferenceOut.of(one) for one in differences.differences(db, exam, pairs[:limit])]
    if len(pairs) <= limit:
        return Listing(items=items)
    following = request.url.include_query_params(after=pairs[limit - 1].second_grade_id)
    return Listing(items=items, next=str(following))


@router.post("/responses/{response_id}/settle", status_code=201)
def settle_difference(
    db: Db, caller: TokenHolder, once: Once, response_id: Id, body: MarkIn
) -> GradeOut:
    """Settle a difference with the final mark. 409 if another owner has done so in the meantime."""
    return once.run(
        GradeOut,
        lambda: GradeOut.of(
            differences.settle(db, caller, response_id, body.points, body.items)[1]
        ),
    )
