"""The one way to read machine marks. Each function takes the viewer, so none can be forgotten."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.exams.models import Exam, Prompt
from app.marks.blindness import Way, is_blind, refuse_auditor, reveal
from app.marks.exam_marks import ExamMarks
from app.marks.fitted import Fitted
from app.marks.hand_marks import HandMarks, hand_marks
from app.marks.machine.fitting import marking_model, model_of, ticker_of
from app.marks.machine.live import live_marks, sheets_of
from app.marks.machine.marking import frozen_sheets
from app.marks.pins import pinned_marks
from app.marks.progress import PromptProgress, progress_of
from app.marks.sheets import Sheet
from app.scoring.learner.model import Model
from app.scoring.learner.ticks import Ticker


def marks_for(
    db: Session, caller: Caller, exam: Exam, way: Way = "viewed", freeze_id: int | None = None
) -> ExamMarks:
    """The exam's marks as they stand, or as a release or a listing pinned them."""
    reveal(db, caller, exam, way)
    return live_marks(db, exam) if freeze_id is None else pinned_marks(db, freeze_id)


def marks_to_forecast(db: Session, caller: Caller, exam: Exam) -> ExamMarks:
    """For figures that name no mark. They still move with each grade that differs from one."""
    refuse_auditor(db, caller, exam)
    return live_marks(db, exam)


def progress_for(
    db: Session, caller: Caller, exam: Exam, prompts: Sequence[Prompt]
) -> list[PromptProgress]:
    """Anyone may know how many marks there are. An auditor gets no forecast of them."""
    progress = list(map(progress_of, prompts, sheets_of(db, prompts)))
    if is_blind(db, caller, exam):
        return [replace(one, forecast=None, model_forecast=None) for one in progress]
    return progress


@dataclass(frozen=True)
class PromptMarks:
    """A prompt's hand-given marks and its sheet, from one and the same moment."""

    prompt: Prompt
    hand: HandMarks
    sheet: Sheet

    def model(self, db: Session) -> Model:
        return model_of(db, self.prompt, self.hand)

    def marking_model(self, db: Session) -> Fitted:
        return marking_model(db, self.prompt, self.hand)

    def frozen_sheets(self, db: Session) -> list[Sheet]:
        return frozen_sheets(db, self.prompt, self.hand)

    def ticker(self, db: Session) -> Ticker | None:
        return ticker_of(db, self.prompt, self.hand)


def prompt_marks_for(
    db: Session, caller: Caller, exam: Exam, prompts: Sequence[Prompt]
) -> list[PromptMarks]:
    reveal(db, caller, exam)
    return list(map(partial(_at_one_moment, db), prompts, sheets_of(db, prompts)))


def _at_one_moment(db: Session, prompt: Prompt, sheet: Sheet) -> PromptMarks:
    while (hand := hand_marks(db, prompt)).version != sheet.version:
        (sheet,) = sheets_of(db, [prompt])
    return PromptMarks(prompt, hand, sheet)


def mark_ahead(db: Session, prompts: Sequence[Prompt]) -> None:
    """Do any refitting now, so that nobody waits for it later or under the exam's lock."""
    sheets_of(db, prompts)
