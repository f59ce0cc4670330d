"""Scales for the questions of a file: typed by the teacher, or suggested from what it holds."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from app.errors import Invalid
from app.exams.scales import Scale, listed, plain_scale
from app.formats.answers import Answer, AnswerFile, Question
from app.formats.errors import Ambiguous, FileRefused, quoted
from app.formats.scale_text import USUAL_STEPS, filled, typed_points
from app.points import MAX_LEVELS, from_units, to_units

Scales = dict[int, Scale]
"""By the position of the question in the file."""

LONGEST_TYPED = 2_000


def parse_scale(text: str) -> Scale:
    try:
        if len(text) > LONGEST_TYPED:
            raise Invalid("It is too long.")
        return plain_scale(typed_points(text))
    except (FileRefused, Invalid) as error:
        raise Invalid(
            f"{quoted(text)} is not a scale. {error.message} Write it like 0-3 or 0, 0.5, 1."
        ) from error


def suggest_scales(file: AnswerFile, levels: Sequence[Decimal] | None) -> Scales:
    seen: dict[int, set[Decimal | None]] = {
        position: set() for position, question in enumerate(file.questions) if question.taken
    }
    for answer in file.answers:
        seen[answer.question].update((answer.score, answer.predicted))
    return {
        position: plain_scale(levels or _suggested(marks, file.questions[position].max_points))
        for position, marks in seen.items()
    }


def _suggested(marks: set[Decimal | None], most: Decimal | None) -> set[Decimal]:
    """Right or wrong, if nothing is known. A mark above the maximum is left to be asked about."""
    possible = {mark for mark in marks if mark is not None and (not most or mark <= most)}
    points = {from_units(to_units(value)) for value in (0, most or 0, *possible)}
    if len(points) == 1:
        points.add(Decimal(1))
    if len(points) > MAX_LEVELS:
        return {min(points), max(points)}
    return filled(points, USUAL_STEPS[:2]) or points


def check_marks_fit(
    questions: Sequence[Question], answers: Iterable[Answer], scales: Scales, *, fixed: bool = False
) -> None:
    """Of the questions in `scales`. `fixed` scales are an exam's own, which no option changes."""
    fitting: set[tuple[int, Decimal | None]] = {(position, None) for position in scales}
    for answer in answers:
        for mark in (answer.score, answer.predicted):
            if (answer.question, mark) in fitting or answer.question not in scales or mark is None:
                continue
            scale = scales[answer.question]
            if to_units(mark) not in {to_units(level.points) for level in scale}:
                name = quoted(questions[answer.question].name)
                fault = f"The mark {mark} is not on the scale of {name}: {listed(scale)}."
                if fixed:
                    advice = "Change that question’s scale first, or correct the mark."
                    raise FileRefused(f"{fault} {advice}", answer.line or None)
                advice = "Add it to the scale, or correct the file."
                raise Ambiguous(f"{fault} {advice}", answer.line, parameter="levels")
            fitting.add((answer.question, mark))
