"""Which of a late file's students an exam already has, and what the file adds about them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Text, cast, exists, select
from sqlalchemy.orm import Session

from app.db import ROWS_PER_QUERY
from app.exams.cohort import question_counts
from app.exams.models import Exam, Student
from app.formats import answers
from app.formats.attempts import which_attempt
from app.formats.errors import Ambiguous, Choice, FileRefused, quoted
from app.formats.names import lookalike_key
from app.formats.records import ABSENT_ATTEMPT, ADJUSTMENT, UNKNOWN_QUESTIONS
from app.points import from_units
from app.uploads.late import Incoming
from app.uploads.rows import AutoMarks, Row, auto_columns, auto_marks_of, student_row
from app.uploads.targets import left_out_name


@dataclass
class Enrolment:
    ids: list[int | None]
    """For each of the file's students; None for a new one, and for one in `passed_over`."""
    is_whole: bool
    """Whether the file is an LMS's, with as many questions as the exam has."""
    passed_over: set[int] = field(default_factory=set)
    """The positions of attempts that don't count, beside the one that the exam has."""
    resat: set[int] = field(default_factory=set)
    """The ids of the students whose attempt gives way to another."""
    new: list[Row] = field(default_factory=list)
    updates: list[Row] = field(default_factory=list)
    points_changed: list[tuple[Student, Row]] = field(default_factory=list)
    without_outside_points: int = 0
    """How many new students lack the points from elsewhere that others have."""

    @property
    def new_students(self) -> list[Row]:
        """The rest of `new` are further attempts."""
        return [row for row in self.new if row["attempt"] == 1]


def enrol(db: Session, exam: Exam, incoming: Incoming) -> Enrolment:
    keys = _keys(db, exam, incoming)
    stored = _concerned(db, exam, incoming, set(keys.values()))
    attempts: defaultdict[str, list[Student]] = defaultdict(list)
    for known in stored:
        attempts[known.key].append(known)
    dealt = max((student.dealt for student in incoming.students), default=0)
    is_whole = dealt > 0 and dealt >= max(question_counts(db, exam).values(), default=0)
    enrolment = Enrolment([None] * len(incoming.students), is_whole)
    _pair_attempts(enrolment, incoming, keys, attempts)
    names = {
        question.name: left_out_name(target)
        for question, target in zip(incoming.questions, incoming.targets, strict=True)
    }
    auto_marked = select(Student.auto_marks).filter_by(exam_id=exam.id)
    auto_marked = auto_marked.where(cast(Student.auto_marks, Text) != "{}")
    others_have_some = bool(
        set().union(*db.scalars(auto_marked)) - {*incoming.promoted, ADJUSTMENT}
    )
    file_has_some = is_whole or (dealt and any(name is not None for name in names.values()))
    has_outside_points = (Student.exam_id == exam.id) & Student.outside_points.is_not(None)
    others_have_outside_points = db.scalar(select(exists().where(has_outside_points)))
    arriving: dict[int, answers.Student] = {}
    added: Counter[str] = Counter()
    for position, student in enumerate(incoming.students):
        if known_id := enrolment.ids[position]:
            arriving[known_id] = student
        elif position not in enrolment.passed_over:
            marks, key = _auto_marks(student, names), keys[student.key]
            if others_have_some and not file_has_some:
                marks = {UNKNOWN_QUESTIONS: None}
            added[key] += 1
            earlier = attempts[key]
            outside = earlier[0].outside_points if earlier else None
            own = {"key": key, "attempt": len(earlier) + added[key], "outside_points": outside}
            enrolment.new.append(student_row(exam.id, student, marks) | own)
    if others_have_outside_points:
        enrolment.without_outside_points = sum(not attempts[key] for key in added)
    for known in stored:
        student = arriving.get(known.id, answers.Student(known.key))
        row = _merged(known, student, names, incoming, enrolment)
        if any(getattr(known, column) != value for column, value in row.items()):
            enrolment.updates.append(row)
        if known.auto_marks != row["auto_marks"]:
            enrolment.points_changed.append((known, row))
    return enrolment


def _concerned(db: Session, exam: Exam, incoming: Incoming, keys: set[str]) -> Sequence[Student]:
    """At least the stored students whom the file can change. A promoted question changes all."""
    query = select(Student).where(Student.exam_id == exam.id).order_by(Student.id)
    if not incoming.promoted and len(keys) <= ROWS_PER_QUERY:
        query = query.where(Student.key.in_(keys))
    return db.scalars(query.execution_options(populate_existing=True)).all()


def _pair_attempts(
    enrolment: Enrolment,
    incoming: Incoming,
    keys: Mapping[str, str],
    attempts: Mapping[str, list[Student]],
) -> None:
    """An attempt is known by its number or time. Where it has neither, it is the one at hand."""
    free, which = {key: list(rows) for key, rows in attempts.items()}, incoming.options.attempt
    unpaired = []
    for position, student in enumerate(incoming.students):
        rows = free.get(keys[student.key], [])
        if len(rows) > 1 and not student.sitting and which != "highest":
            raise FileRefused(
                f"{quoted(student.key)} has several attempts in this exam, and nothing says which "
                "this is. Upload the LMS’s export again."
            )
        if same := next((row for row in rows if row.sitting == student.sitting), None):
            rows.remove(same)
            enrolment.ids[position] = same.id
        else:
            unpaired.append((position, student, rows))
    for position, student, rows in unpaired:
        match = next((row for row in rows if not (row.sitting and student.sitting)), None)
        if match is None and rows and which != "highest":
            if which is None:
                raise which_attempt([student.key])
            match, pair = rows[0], (student.sitting, rows[0].sitting)
            are_ordered = pair[0][0] == pair[1][0] != "?"
            if are_ordered and (pair[0] < pair[1]) == (which == "latest"):
                enrolment.passed_over.add(position)
                continue
            enrolment.resat |= {match.id} if enrolment.is_whole else set()
        if match:
            rows.remove(match)
            enrolment.ids[position] = match.id


def _auto_marks(student: answers.Student, names: Mapping[str, str | None]) -> AutoMarks:
    """Under the exam's names for them, and without any question that is marked here."""
    own = auto_marks_of(student).items()
    return {name: units for what, units in own if (name := names.get(what, what)) is not None}


def _merged(
    known: Student,
    student: answers.Student,
    names: Mapping[str, str | None],
    incoming: Incoming,
    enrolment: Enrolment,
) -> Row:
    arriving, is_whole = _auto_marks(student, names), enrolment.is_whole and student.dealt
    before = {} if known.id in enrolment.resat else known.auto_marks
    gone = {*incoming.promoted, *([UNKNOWN_QUESTIONS] if arriving or is_whole else [])}
    gone |= {ABSENT_ATTEMPT} if is_whole and incoming.out_of else set()
    # A file that lacks some of the quiz's questions differs from its totals by their points.
    if not is_whole or incoming.options.differences == "drop":
        arriving.pop(ADJUSTMENT, None)
    else:
        gone.add(ADJUSTMENT)
    is_new = arriving.get(ADJUSTMENT) not in (None, before.get(ADJUSTMENT))
    if is_new and incoming.options.differences is None:
        raise Ambiguous(
            f"The total of {quoted(student.key)} now differs from their questions’ points by "
            f"{from_units(arriving[ADJUSTMENT] or 0)}. A grade imported from here can cause that, "
            "and would then count twice. Should such new differences be kept?",
            parameter="differences",
            choices=[
                Choice("drop", "No, they come from grades that were given here"),
                Choice("keep", "Yes, they are extra points that were given in the LMS"),
            ],
        )
    marks = {name: units for name, units in before.items() if name not in gone}
    marks |= {name: u for name, u in arriving.items() if u is not None or name not in marks}
    return {
        "id": known.id,
        "name": student.name or known.name,
        "identifiers": {**known.identifiers, **student.identifiers},
        "attributes": {**known.attributes, **student.attributes},
        "sitting": student.sitting or known.sitting,
        "spared": student.spared if is_whole else known.spared,
        **auto_columns(marks),
    }


def _keys(db: Session, exam: Exam, incoming: Incoming) -> dict[str, str]:
    """The exam's key for each of the file's."""
    people = {student.key: student for student in incoming.students}
    stored = select(Student.key, Student.identifiers).filter_by(exam_id=exam.id, attempt=1)
    by_key = dict(db.execute(stored).all())
    keys = {key: key for key in people}
    unknown = [student for key, student in people.items() if by_key.pop(key, None) is None]
    sameness = incoming.options.similar_students
    if sameness == "different" or not unknown:
        return keys
    lookalikes = defaultdict(set)
    for key, identifiers in by_key.items():
        for spelling in _spellings(key, identifiers):
            lookalikes[spelling].add(key)
    for student in unknown:
        spellings = _spellings(student.key, student.identifiers)
        alike = sorted({key for spelling in spellings for key in lookalikes[spelling]})
        if not alike:
            continue
        if sameness is None:
            raise Ambiguous(
                f"{quoted(student.key)} is not in this exam, but {quoted(alike[0])} is, with a "
                "similar or shared id. Are such students the same student?",
                parameter="similar_students",
                choices=[
                    Choice("same", "They are the same student"),
                    Choice("different", "They are different students"),
                ],
            )
        if len(alike) > 1 or alike[0] not in by_key:
            raise FileRefused(
                f"{quoted(student.key)} can’t be matched with just one of this exam’s students. "
                "Write the id as the exam has it."
            )
        keys[student.key] = alike[0]
        del by_key[alike[0]]
    return keys


def _spellings(key: str, identifiers: Mapping[str, str]) -> Iterator[str]:
    """Spreadsheets drop leading zeros, and another export may lead with another kind of id."""
    for value in (key, *identifiers.values()):
        yield lookalike_key(value).lstrip("0")
