"""The answers to the questions that are taken, with any marks that come with them."""

from decimal import Decimal

from app.formats import limits
from app.formats.errors import Ambiguous, Choice, FileRefused, quoted
from app.formats.numbers import format_points
from app.formats.reading import Entry, Layout, Reading
from app.formats.records import Answer
from app.points import to_units


def taken_answers(reading: Reading, layout: Layout) -> list[Answer]:
    options = reading.options
    entries = [entry for entry in reading.entries if reading.questions[entry.question].taken]
    if layout.zero_may_be_unmarked and options.score_column:
        entries = _without_placeholder_zeros(reading, entries)
    # An LMS's points are shares of its own maximum, which no scale has to list.
    levels = set() if layout.from_lms else {to_units(level) for level in options.levels or ()}
    checked: dict[str, Decimal | None] = {"": None}

    def mark(cell: str, line: int) -> Decimal | None:
        if cell not in checked:
            points = checked[cell] = reading.points(cell, line)
            if levels and points is not None and to_units(points) not in levels:
                scale = ", ".join(map(format_points, options.levels or ()))
                raise Ambiguous(
                    f"The mark {quoted(cell)} is not on the scale {scale}. Add it to the scale or "
                    "correct the file.",
                    line,
                    parameter="levels",
                )
        return checked[cell]

    answers = []
    for student, question, text, score, predicted, line in entries:
        if text and len(text) > limits.MAX_ANSWER_CHARACTERS:
            raise FileRefused(
                f"An answer is longer than {limits.MAX_ANSWER_CHARACTERS:,} characters.", line
            )
        given = mark(score, line) if options.score_column else None
        answers.append(Answer(student, question, text, given, mark(predicted, line), line))
    if options.score_column and all(answer.score is None for answer in answers):
        reading.report.note("The file holds no marks yet for the questions taken.")
    return answers


def _without_placeholder_zeros(reading: Reading, entries: list[Entry]) -> list[Entry]:
    decision = reading.options.zeros
    if decision == "marks":
        return entries
    begun = {entry.question for entry in entries if reading.points(entry.score, entry.line)}
    kept = []
    for entry in entries:
        is_zero = reading.points(entry.score, entry.line) == 0
        if is_zero and entry.text and entry.question in begun and decision is None:
            raise are_zeros_marks(entry.line)
        kept.append(entry._replace(score="") if is_zero else entry)
    return kept


def are_zeros_marks(line: int) -> Ambiguous:
    return Ambiguous(
        "This answer has 0 points, which this system also writes for an answer that nobody has "
        "marked. Are the zeros marks?",
        line,
        parameter="zeros",
        choices=[
            Choice("marks", "Yes, every answer was marked"),
            Choice("unmarked", "No, treat them as not marked yet"),
        ],
    )
