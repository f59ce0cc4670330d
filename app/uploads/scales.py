"""Scales for the questions of a file: typed by the teacher, or suggested from what it holds."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from app.errors import Invalid
from app.exams.scales import Scale, listed, plain_scale
from app.formats.answers import Answer, AnswerFile, Question
from app.formats.errors import Ambiguous, FileRefused, quoted
from app.formats.numbers import format_points, parse_points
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
    for position, marks in seen.items():
        question = file.questions[position]
        seen[position] = {mark and question.on_scale(mark, question.max_points) for mark in marks}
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


def on_scales(
    questions: Sequence[Question], answers: list[Answer], scales: Scales, *, fixed: bool = False
) -> list[Answer]:
    """With the marks of the questions in `scales` as points of those, or else a refusal.

    `fixed` scales are an exam's own, which no option changes.
    """
    fitting: dict[tuple[int, Decimal], Decimal] = {}

    def fitted(answer: Answer, given: Decimal | None) -> Decimal | None:
        if given is None or answer.question not in scales:
            return given
        if (answer.question, given) not in fitting:
            question, scale = questions[answer.question], scales[answer.question]
            mark = fitting[answer.question, given] = question.on_scale(given, scale[-1].points)
            if to_units(mark) not in {to_units(level.points) for level in scale}:
                name = quoted(question.name)
                fault = f"The mark {mark} is not on the scale of {name}: {listed(scale)}."
                if fixed:
                    advice = "Change that question’s scale first, or correct the mark."
                    raise FileRefused(f"{fault} {advice}", answer.line)
                advice = "Add it to the scale, or correct the mark."
                raise Ambiguous(f"{fault} {advice}", answer.line, parameter="levels")
        return fitting[answer.question, given]

    fit = []
    for answer in answers:
        score, _ = fitted(answer, answer.score), fitted(answer, answer.predicted)
        fit.append(answer if score == answer.score else answer._replace(score=score))
    return fit


def with_worths(file: AnswerFile, typed: Sequence[str]) -> AnswerFile:
    """With what the teacher says each question taken is worth. An empty one stays as it is."""
    taken = [position for position, question in enumerate(file.questions) if question.taken]
    if typed and len(typed) != len(taken):
        raise Invalid(f"Give `max_points` once for each of the {len(taken)} questions marked here.")
    questions = list(file.questions)
    for position, text in zip(taken, typed, strict=False):
        if text.strip() and text.strip() != shown_worth(questions[position]):
            if (worth := parse_points(text)) < 0:
                raise Invalid("A question can’t be worth less than nothing.")
            questions[position] = replace(questions[position], worth=worth)
    return replace(file, questions=questions)


def shown_worth(question: Question) -> str:
    return "" if question.worth is None else format_points(round(question.worth, 4))
