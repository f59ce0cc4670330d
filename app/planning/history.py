"""Another system's past marks beside a human's, which tell how far to trust its new ones."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.arrays import pack
from app.calibration.models import PastMarks
from app.errors import Invalid
from app.exams.models import Exam, Prompt
from app.exams.scales import level_of
from app.exams.service import prompts_of
from app.formats import vocabulary
from app.formats.errors import FileRefused, listed
from app.formats.names import lookalike_key, tidy
from app.formats.numbers import is_unmarked, parse_points
from app.formats.roster import clean_id, names_a_summary
from app.formats.tables import Table, read_table
from app.marks.blindness import refuse_auditor
from app.marks.external_marks import evidence_of
from app.marks.hand_marks import hand_marks
from app.record.models import Action
from app.record.service import note_of
from app.scoring.arrays import NO_LEVEL
from app.scoring.review.external import NO_STUDENT


@dataclass(frozen=True)
class PastRow:
    line: int
    student: int
    predicted: str
    human: str


History = dict[str | None, list[PastRow]]


def read_history(
    data: bytes, predicted_column: str | None = None, score_column: str | None = None
) -> History:
    """By the prompt's name, or under None if the file names none. Students become numbers."""
    table = read_table(data)
    predicted = table.column(predicted_column or "predicted", parameter="predicted_column")
    human = table.column(score_column or "score", parameter="score_column")
    if predicted == human:
        raise FileRefused("The system’s marks and the human’s must be in different columns.")
    prompt = table.find(*vocabulary.PROMPT)
    found = defaultdict(list)
    for (line, cells), student in zip(table.rows, _students(table), strict=True):
        name = None if prompt is None else tidy(cells[prompt])
        is_summary = not name and any(map(names_a_summary, cells))
        if not is_summary and not is_unmarked(cells[predicted]):
            found[name].append(PastRow(line, student, cells[predicted], cells[human]))
    return found


def _students(table: Table) -> list[int]:
    column = table.find(*vocabulary.STUDENT, *vocabulary.SCHOOL_ID)
    ids = ("" if column is None else clean_id(row.cells[column]) for row in table.rows)
    keys = list(map(lookalike_key, ids))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))} | {"": NO_STUDENT}
    return [numbers[key] for key in keys]


def set_history(db: Session, exam: Exam, history: History) -> list[str]:
    """Replace the exam's history, which changes no mark. Returns the prompts that it lacks."""
    prompts = prompts_of(db, exam)
    if None in history:
        if len(prompts) > 1:
            raise Invalid("The file needs a column “prompt” that says which question a row is for.")
        history = {prompts[0].name: history[None]}
    names = [prompt.name for prompt in prompts]
    history = _under_names(history, names)
    stored = [_stored(one, history[one.name]) for one in prompts if one.name in history]
    if not any(not is_unmarked(row.human) for name in names for row in history.get(name, ())):
        raise Invalid(f"No row has both marks for a question of this exam: {listed(names)}.")
    forget_history(db, exam)
    db.add_all(stored)
    note_of(db, exam, Action.FILE_UPLOADED, "the other system’s past marks")
    return [name or "" for name in history if name not in names]


def _under_names(history: History, names: list[str]) -> History:
    """A retyped name, such as "q1" for "Q1", counts as the one prompt that it looks like."""
    looking_like = defaultdict(list)
    for name in names:
        looking_like[lookalike_key(name)].append(name)
    gathered: History = defaultdict(list)
    for written, rows in history.items():
        alike = looking_like[lookalike_key(written or "")]
        gathered[alike[0] if len(alike) == 1 else written] += rows
    return gathered


def _stored(prompt: Prompt, rows: list[PastRow]) -> PastMarks:
    levels: dict[str, int] = {}

    def level(cell: str, line: int) -> int:
        if cell not in levels and not is_unmarked(cell):
            try:
                levels[cell] = level_of(prompt.scale, parse_points(cell, line=line))
            except Invalid as error:
                raise FileRefused(error.message, line) from error
        return levels.get(cell, NO_LEVEL)

    student, predicted, human = np.array(
        [(row.student, level(row.predicted, row.line), level(row.human, row.line)) for row in rows]
    ).T
    arrays = pack(student=student, predicted=predicted, human=human)
    return PastMarks(prompt_id=prompt.id, scale_version=prompt.scale_version, arrays=arrays)


def forget_history(db: Session, exam: Exam) -> None:
    prompts = prompts_of(db, exam)
    db.execute(delete(PastMarks).where(PastMarks.prompt_id.in_([one.id for one in prompts])))
    for prompt in prompts:
        prompt.touch()


@dataclass(frozen=True)
class Record:
    """How the other system has done on one prompt."""

    prompt: Prompt
    past_pairs: int
    random_pairs: int
    counts: list[list[int]]
    """The system's level by the human's."""

    @property
    def agreement(self) -> float | None:
        pairs = self.past_pairs + self.random_pairs
        return float(np.trace(self.counts)) / pairs if pairs else None


def records_of(db: Session, caller: Caller, exam: Exam) -> list[Record]:
    """For each prompt that has another system's marks or history."""
    refuse_auditor(db, caller, exam)
    records = []
    for prompt in prompts_of(db, exam):
        found = evidence_of(db, prompt, hand_marks(db, prompt))
        if found.pairs or (found.predicted != NO_LEVEL).any():
            counts = found.counts(len(prompt.scale)).astype(int).tolist()
            records.append(Record(prompt, found.past_pairs, found.pairs - found.past_pairs, counts))
    return records
