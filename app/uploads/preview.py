"""What a file holds for each question, as the pages and the API show it before saving."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from app.formats.answers import AnswerFile, Question, Student
from app.uploads.scales import Scales

EXAMPLES = 3


@dataclass
class QuestionSummary:
    question: Question
    answers: int = 0
    blank: int = 0
    graded: int = 0
    predicted: int = 0
    examples: list[str] = field(default_factory=list)

    @property
    def tells_scale(self) -> bool:
        return bool(self.question.max_points or self.graded or self.predicted)


def summarise(file: AnswerFile) -> list[QuestionSummary]:
    summaries = [QuestionSummary(question) for question in file.questions]
    for answer in file.answers:
        summary = summaries[answer.question]
        summary.answers += 1
        summary.graded += answer.score is not None
        summary.predicted += answer.predicted is not None
        if answer.text is None:
            continue
        if not answer.text.strip():
            summary.blank += 1
        elif len(summary.examples) < EXAMPLES and answer.text not in summary.examples:
            summary.examples.append(answer.text)
    return summaries


class Term(NamedTuple):
    """`top` is the top level of a question that is marked here. `points` is None if missing."""

    name: str
    top: Decimal | None
    points: Decimal | None


class WorkedSum(NamedTuple):
    """One student's total, were they to get full marks here. None while points are missing."""

    student: Student
    terms: list[Term]
    total: Decimal | None


def worked_sum(file: AnswerFile, scales: Scales) -> WorkedSum:
    first = file.answers[0].student if file.answers else 0
    student, terms = file.students[first], []
    for place in (answer.question for answer in file.answers if answer.student == first):
        question, top = file.questions[place], scales[place][-1].points
        terms.append(Term(question.name, top, top if question.worth is None else question.worth))
    terms += [Term(name, None, points) for name, points in student.question_points.items()]
    terms += [Term(name, None, None) for name in student.missing_points]
    total = round(sum((term.points or Decimal(0) for term in terms), Decimal(0)), 2)
    return WorkedSum(student, terms, None if student.missing_points else total)
