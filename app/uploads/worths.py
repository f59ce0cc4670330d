"""What an exam's questions are worth in the LMS, as its first and later files tell."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.exams.models import Prompt, Response
from app.exams.overall import Quiz
from app.formats.answers import Question
from app.formats.errors import FileRefused, quoted
from app.points import to_units
from app.uploads.enrolment import Enrolment
from app.uploads.late import Incoming
from app.uploads.scales import shown_worth


def with_questions(quiz: Quiz, questions: Mapping[int, Question]) -> Quiz:
    """`questions` are by prompt id."""
    worths = {at: one.worth for at, one in questions.items() if one.worth is not None}
    stated = {at: one.stated_worth for at, one in questions.items() if one.stated_worth is not None}
    return quiz.model_copy(update={"maxima": quiz.maxima | worths, "stated": quiz.stated | stated})


def after_late_file(
    db: Session, quiz: Quiz, incoming: Incoming, enrolment: Enrolment, prompts: Mapping[int, Prompt]
) -> Quiz:
    """A worth follows the file where the LMS has changed it. Any other stays, typed or not."""
    # An exam that was never scaled may have weights and bands that already allow for that.
    if not enrolment.is_whole or (quiz == Quiz() and not incoming.has_grades_report):
        return quiz
    changed = {}
    for position, prompt in prompts.items():
        question, before = incoming.questions[position], quiz.stated.get(prompt.id)
        if question.worth is None or question.worth == before:
            continue
        changed[prompt.id] = question
        is_typed_already = to_units(question.worth) == to_units(quiz.maxima.get(prompt.id, 0))
        if before is not None and not is_typed_already:
            _require_everyone(db, prompt, question, enrolment)
    whole = {"maximum": incoming.quiz_max or quiz.maximum, "out_of": incoming.out_of or quiz.out_of}
    return with_questions(quiz, changed).model_copy(update=whole)


def _require_everyone(
    db: Session, prompt: Prompt, question: Question, enrolment: Enrolment
) -> None:
    """The others' points from the LMS would be out of date, or they drew it for other points."""
    answered = select(Response.student_id).filter_by(prompt_id=prompt.id, replaced_at=None)
    if not set(db.scalars(answered)) <= set(enrolment.ids):
        raise FileRefused(
            f"In this file {quoted(prompt.name)} is worth {shown_worth(question)}, unlike before, "
            "and some who answered it are missing. Download the report with every student, "
            "or first change “Worth in the LMS” under Overall grade."
        )
