"""A plain file with a row for each answer."""

from app.formats import vocabulary
from app.formats.errors import FileRefused, listed, quoted
from app.formats.names import tidy
from app.formats.numbers import points_or_none
from app.formats.reading import Layout, Reading
from app.formats.roster import Roster, evident_identity
from app.formats.spellings import Spellings
from app.formats.tables import Row, Table


def recognises(table: Table) -> bool:
    return table.find(*vocabulary.PROMPT) is not None


def read(reading: Reading) -> None:
    table, options = reading.table, reading.options
    prompt = _column(reading, "prompt_column", vocabulary.PROMPT)
    score = _column(reading, "score_column") if options.score_column else None
    predicted = _column(reading, "predicted_column") if options.predicted_column else None
    has_text = (
        predicted is None or options.answer_column or table.find(*vocabulary.ANSWER) is not None
    )
    answer = _column(reading, "answer_column", vocabulary.ANSWER) if has_text else None
    roster = reading.enrol(evident_identity(table))
    if len({roster.key_column, prompt, answer}) < 3:
        raise FileRefused("The student, the question and the answer each need their own column.")

    _ask_if_rows_are_numbered(reading, roster)
    questions = _questions(reading, roster.rows, prompt)
    attempts = reading.attempts(
        roster, number=table.find(*vocabulary.ATTEMPT), time=table.find(*vocabulary.TIME)
    )
    for student, row in attempts.counted(roster.rows, lambda row: questions[row.cells[prompt]]):
        cells = row.cells
        reading.add(
            student,
            questions[cells[prompt]],
            None if answer is None else cells[answer],
            row.line,
            "" if score is None else cells[score],
            "" if predicted is None else cells[predicted],
        )
    _report_unread(reading, roster.rows, roster.columns | {prompt, answer, score, predicted})


def _column(reading: Reading, parameter: str, usual_names: tuple[str, ...] = ()) -> int:
    asked: str | None = getattr(reading.options, parameter)
    column = reading.table.column(*([asked] if asked else usual_names), parameter=parameter)
    reading.report.used_columns[parameter] = reading.table.header[column]
    return column


def _ask_if_rows_are_numbered(reading: Reading, roster: Roster) -> None:
    """A column called id that never repeats, beside names that do, numbers the answers."""
    table, students = reading.table, roster.students
    is_guess = table.keys[roster.key_column] == "id" and not reading.options.student_column
    names = [student.name for student in students if student.name]
    if is_guess and len(students) == len(roster.rows) and len(set(names)) < len(names):
        raise table.which_column(
            "Every row has its own id, but names repeat. Which column identifies students?",
            "student_column",
        )


def _details(table: Table) -> list[int | None]:
    names = (vocabulary.QUESTION_TEXT, vocabulary.REFERENCE, vocabulary.MAX_POINTS)
    return [table.find(*each) for each in names]


def _questions(reading: Reading, rows: list[Row], prompt: int) -> dict[str, int]:
    """The position of the question that each spelling in the prompt column stands for."""
    spellings = Spellings("question", "similar_questions", reading.options.similar_questions)
    details = _details(reading.table)
    positions: dict[str, int] = {}
    for line, cells in rows:
        name = cells[prompt]
        if name in positions:
            continue
        if not tidy(name):
            raise FileRefused(
                f"This row has no question in the column {quoted(reading.table.header[prompt])}. "
                "If it continues the answer above, put that answer in quotation marks.",
                line,
            )
        text, reference, most = ("" if column is None else cells[column] for column in details)
        positions[name] = reading.question(
            spellings.settle(name, line),
            name,
            free_text=True,
            text=text,
            reference=reference,
            max_points=points_or_none(most),
        )
    return positions


def _report_unread(reading: Reading, rows: list[Row], used: set[int | None]) -> None:
    table = reading.table
    used |= {*_details(table), table.find(*vocabulary.ATTEMPT), table.find(*vocabulary.TIME)}
    unread = [column for column in range(len(table.header)) if column not in used]
    if named := [table.header[column] for column in unread if table.header[column]]:
        reading.report.leave_out(f"Columns that were not asked for: {listed(named)}")
    if unnamed := [column for column in unread if not table.header[column]]:
        lines = (row.line for row in rows if any(row.cells[column].strip() for column in unnamed))
        reading.report.leave_out("Text in a column without a name", *lines)


LAYOUT = Layout("long", "a plain file with a row for each answer", recognises, read, from_lms=False)
