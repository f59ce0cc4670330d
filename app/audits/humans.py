"""The sign-off test that the machine agrees with a grader nearly as well as a second one does."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.audits.models import Audit
from app.exams.models import Exam
from app.marks.second_marks import pairs_of, tally

MOST_SHORTFALL = 0.10
FEWEST_PAIRS = 20


@dataclass(frozen=True)
class BesideHumans:
    pairs: int
    same_answers: bool
    """Whether both figures are of this audit's answers. Those chosen for teaching are harder."""
    human_qwk: float | None
    machine_qwk: float | None
    level: float
    met: bool | None
    """None with too few second marks, or with one same mark throughout."""


def beside_humans(
    db: Session, exam: Exam, audit: Audit, machine: Mapping[int, int], audit_qwk: float | None
) -> BesideHumans | None:
    """`machine` has the frozen levels of the sample, by response id. None without second marks."""
    pairs = [pair for pair in pairs_of(db, exam) if audit.prompt_id in (None, pair.prompt.id)]
    if not pairs:
        return None
    sampled = [pair for pair in pairs if pair.response_id in machine]
    machine_qwk = audit_qwk
    if same_answers := len(sampled) >= min(FEWEST_PAIRS, len(pairs)):
        pairs = sampled
        machine_qwk = tally(pairs, [machine[pair.response_id] for pair in pairs]).qwk
    human_qwk, met = tally(pairs, [pair.second for pair in pairs]).qwk, None
    if human_qwk is not None and machine_qwk is not None and len(pairs) >= FEWEST_PAIRS:
        met = round(human_qwk - machine_qwk, 9) <= MOST_SHORTFALL
    return BesideHumans(len(pairs), same_answers, human_qwk, machine_qwk, MOST_SHORTFALL, met)
