"""The rest of an LMS's quiz: its points on the questions not marked here, and its maximum."""

from collections import Counter, defaultdict
from decimal import ROUND_CEILING, Decimal

from app.formats.errors import listed
from app.formats.marks import are_zeros_marks
from app.formats.reading import Entry, Layout, Reading
from app.formats.records import ADJUSTMENT, Student
from app.formats.selection import looks_auto_marked

_ROUNDING = Decimal("0.005")
_UNIT = Decimal("0.0001")


def add_auto_points(reading: Reading, layout: Layout) -> None:
    """Gives each student the LMS's points on the questions that are not marked here."""
    others = [entry for entry in reading.entries if not reading.questions[entry.question].taken]
    unmarked = _with_placeholder_zeros(reading, others) if layout.zero_may_be_unmarked else set()
    for entry in others:
        question, student = reading.questions[entry.question], reading.students[entry.student]
        points = reading.points(entry.score, entry.line)
        is_unknown = points is None or (points == 0 and entry.question in unmarked)
        if is_unknown and entry.text and question.max_points != 0:
            student.missing_points += (question.name,)
        else:
            student.question_points[question.name] = points or Decimal(0)
    missing = dict.fromkeys(name for each in reading.students for name in each.missing_points)
    points_are_known = not missing or any(entry.score.strip() for entry in reading.entries)
    counts = Counter(entry.student for entry in reading.entries)
    dealt = max(counts.values())
    for position, student in enumerate(reading.students):
        student.dealt, student.spared = dealt, dealt - counts[position]
        _round_as_a_whole(student)
        if points_are_known and not student.missing_points:
            student.auto_points = sum(student.question_points.values(), Decimal(0))
    if missing:
        reading.report.note(
            f"The file lacks points for {listed(missing)}, so those students have no total yet. "
            + layout.advice_on_missing_points
        )


def _with_placeholder_zeros(reading: Reading, entries: list[Entry]) -> set[int]:
    """The questions whose zeros stand for answers that nobody has marked."""
    written: defaultdict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.text and reading.questions[entry.question].free_text:
            written[entry.question].append(entry)
    unmarked = set()
    for question, given in written.items():
        zeros = [entry for entry in given if reading.points(entry.score, entry.line) == 0]
        if not zeros or question in reading.auto_marked or looks_auto_marked(reading, given):
            continue
        if reading.options.zeros is None and len(zeros) < len(given):
            raise are_zeros_marks(zeros[0].line)
        if reading.options.zeros != "marks":
            unmarked.add(question)
    return unmarked


def _round_as_a_whole(student: Student) -> None:
    """To what can be stored, so that three thirds still make a whole point."""
    exact = stored = Decimal(0)
    for name, points in student.question_points.items():
        exact += points
        student.question_points[name] = round(exact, 8).quantize(_UNIT, ROUND_CEILING) - stored
        stored += student.question_points[name]


def reconcile(reading: Reading) -> bool:
    """Keeps what the file's totals hold beyond its questions. Says whether any does."""
    sums, slack = defaultdict[int, Decimal](Decimal), defaultdict[int, Decimal](lambda: _ROUNDING)
    for entry in reading.entries if reading.totals else ():
        if points := reading.points(entry.score, entry.line):
            sums[entry.student] += points
            slack[entry.student] += _ROUNDING * (points * 20 % 1 != 0)
    differences = [
        (reading.students[position], round(total - sums[position], 2))
        for position, total in reading.totals.items()
        if total is not None and abs(total - sums[position]) > slack[position]
    ]
    if not differences:
        return False
    keep = reading.options.differences != "drop"
    for student, difference in differences if keep else ():
        student.question_points[ADJUSTMENT] = difference
    who = listed(f"{student.key}: {by.normalize() + 0:+f}" for student, by in differences)
    reading.report.note(
        f"The file’s totals differ from its questions’ points, as with fudge points, for {who}. "
        + (
            "The difference is kept, on top of the marks given here."
            if keep
            else "That is dropped."
        )
    )
    return True


def maxima(reading: Reading) -> tuple[Decimal | None, Decimal | None]:
    """An `AnswerFile`'s `quiz_max` and `out_of`."""
    questions, taken = reading.questions, [one for one in reading.questions if one.taken]
    if not any(question.worth for question in taken):
        # Questions that are all worth nothing are a survey's.
        for question in taken:
            question.worth = question.stated_worth = None
        has_points = any(reading.points(e.score, e.line) for e in reading.entries)
        is_shared = len(taken) < len(questions) and has_points
        return reading.quiz_max, reading.quiz_max if is_shared else None
    sums: defaultdict[int, Decimal] = defaultdict(Decimal)
    for entry in reading.entries:
        if entry.question not in reading.bonus:
            sums[entry.student] += questions[entry.question].worth or 0
    quiz_max = reading.quiz_max or max(sums.values(), default=None) or None
    return quiz_max, quiz_max
