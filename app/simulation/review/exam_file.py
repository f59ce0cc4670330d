"""Reads a fully graded long table as one exam, whose students have overall grades."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import numpy as np

from app.formats.errors import FileRefused, quoted
from app.formats.names import tidy
from app.formats.numbers import is_unmarked, parse_points
from app.formats.tables import read_table
from app.points import MAX_LEVELS, to_units
from app.scoring.arrays import NO_LEVEL, Flags, Ints
from app.scoring.text.twins import twin_key


@dataclass(frozen=True)
class ExamFile:
    """Arrays have an entry a response. Levels are positions in `scales`."""

    prompts: list[str]
    scales: tuple[Ints, ...]
    students: int
    student: Ints
    prompt: Ints
    group: Ints
    """The first response of each set of twins."""
    blank: Flags
    texts: list[str]
    """Empty if the file has none."""
    truth: Ints
    """As a teacher would grade here: twins alike, and blanks at the lowest level."""
    predicted: Ints
    """NO_LEVEL where the other system gave no mark, or there is no such system."""
    case_sensitive: bool
    notes: list[str]


def read_exam_file(
    data: bytes,
    *,
    score_column: str = "score",
    predicted_column: str | None = None,
    scale: Sequence[Decimal] = (),
    case_sensitive: bool = False,
) -> ExamFile:
    """Without a `scale`, each prompt has the marks that either column gave it."""
    table = read_table(data, prefer=lambda table: table.find(score_column) is not None)
    prompt_at, score_at = table.column("prompt", "question"), table.column(score_column)
    predicted_at = None if predicted_column is None else table.column(predicted_column)
    answer_at = table.column("answer") if predicted_at is None else table.find("answer")
    student_at = table.find("student")
    allowed = set(map(to_units, scale))

    @cache
    def units(cell: str) -> int | None:
        if is_unmarked(cell):
            return None
        points = to_units(parse_points(cell))
        if allowed and points not in allowed:
            raise FileRefused(f"{quoted(cell)} is not one of the --levels.")
        return points

    prompts: dict[str, int] = {}
    students: dict[str | int, int] = {}
    groups: dict[tuple[int, str | int], int] = {}
    answered: dict[tuple[int, int], int] = {}
    entries: list[tuple[int | None, ...]] = []
    texts = []
    for line, cells in table.rows:
        text = "" if answer_at is None else cells[answer_at]
        key = twin_key(text, case_sensitive=case_sensitive)
        try:
            score = units(cells[score_at])
            mark = None if predicted_at is None else units(cells[predicted_at])
        except FileRefused as refusal:
            raise FileRefused(refusal.message, line) from refusal
        if score is None:
            if key or mark is not None:
                raise FileRefused("This answer has no score. Grade it or remove the row.", line)
            continue
        if not (name := tidy(cells[prompt_at])):
            raise FileRefused(f"The cell under {quoted(table.header[prompt_at])} is empty.", line)
        prompt = prompts.setdefault(name, len(prompts))
        who = "" if student_at is None else tidy(cells[student_at])
        student = students.setdefault(who or line, len(students))
        if (first := answered.setdefault((student, prompt), line)) != line:
            raise FileRefused(
                f"This student already answered {quoted(name)} on line {first}.", line
            )
        group = groups.setdefault((prompt, key or line), len(entries))
        blank = answer_at is not None and not key and mark is None
        has_mark = mark is not None
        entries.append(
            (student, prompt, group, blank, score, mark if has_mark else score, has_mark)
        )
        texts.append(text)
    if not entries:
        raise FileRefused("There are no graded answers under the column names.")

    owners, prompt_of, group_of, blanks, scores, marks, marked = np.array(entries).T
    scales = []
    levels, predicted = np.empty((2, len(entries)), dtype=np.int64)
    for at, name in enumerate(prompts):
        rows = prompt_of == at
        scales.append(_scale(name, allowed or {*scores[rows].tolist(), *marks[rows].tolist()}))
        levels[rows], predicted[rows] = np.searchsorted(scales[at], [scores[rows], marks[rows]])
    truth = np.where(blanks, 0, levels[group_of])

    notes = list(table.notes)
    if student_at is None:
        notes.append("The file has no student column, so each answer counts as a student.")
    if uneven := np.count_nonzero(truth != levels):
        notes.append(
            f"Scores that differ from an identical answer's, or reward a blank: {uneven:,}. "
            "They count as the first such answer's score, or the lowest."
        )
    return ExamFile(
        prompts=list(prompts),
        scales=tuple(scales),
        students=len(students),
        student=owners,
        prompt=prompt_of,
        group=group_of,
        blank=blanks.astype(bool),
        texts=[] if answer_at is None else texts,
        truth=truth,
        predicted=np.where(marked, predicted, NO_LEVEL),
        case_sensitive=case_sensitive,
        notes=notes,
    )


def _scale(name: str, points: set[int]) -> Ints:
    if len(points) > MAX_LEVELS:
        raise FileRefused(
            f"The question {quoted(name)} has {len(points):,} different marks, and a scale can "
            f"have {MAX_LEVELS}. Round them."
        )
    if len(points) == 1:  # A scale needs a second level, even if nobody earned it.
        points = points | {to_units(1) if 0 in points else 0}
    return np.array(sorted(points), dtype=np.int64)
