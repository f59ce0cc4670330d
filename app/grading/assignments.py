"""Which questions a person may grade. Owners may grade all, and anyone an unassigned one."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.accounts.access import Caller, may
from app.accounts.models import Membership, User
from app.accounts.permissions import Can, roles_that
from app.errors import Forbidden
from app.exams.models import Exam, Prompt
from app.grading.models import Assignment

# The statements on the way from a grade to the next answer are built once: that costs more than
# running them.
_ASSIGNED = (
    select(Assignment.prompt_id, Assignment.user_id)
    .join(Prompt, Prompt.id == Assignment.prompt_id)
    .join(Membership, Membership.user_id == Assignment.user_id)
    .join(User, User.id == Assignment.user_id)
    .where(Prompt.exam_id == bindparam("exam"), Membership.course_id == bindparam("course"))
    .where(Membership.role.in_(roles_that(Can.GRADE)), User.is_active)
    .order_by(Assignment.user_id)
)


def assignees(db: Session, exam: Exam) -> dict[int, list[int]]:
    """User ids by prompt id. Someone who can no longer grade in the course holds no question."""
    found = defaultdict(list)
    for prompt_id, user_id in db.execute(_ASSIGNED, {"exam": exam.id, "course": exam.course_id}):
        found[prompt_id].append(user_id)
    return dict(found)


def closed_prompt_ids(db: Session, caller: Caller, exam: Exam, *, second: bool = False) -> set[int]:
    """A question with one grader is open for a `second` mark, which that one can't give."""
    closed = {
        prompt_id
        for prompt_id, ids in assignees(db, exam).items()
        if caller.id not in ids and not (second and len(ids) == 1)
    }
    return set() if closed and may(db, caller, exam.course_id, Can.OVERRULE) else closed


def require_assigned(
    db: Session, caller: Caller, exam: Exam, prompts: Iterable[Prompt], *, second: bool = False
) -> None:
    closed = closed_prompt_ids(db, caller, exam, second=second)
    for prompt in prompts:
        if prompt.id in closed:
            raise Forbidden(
                f"“{prompt.name}” is assigned to other graders. The course’s owner can change that."
            )
