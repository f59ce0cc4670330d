"""A plain file with a row for each student and a column for each question."""

from app.formats import vocabulary
from app.formats.errors import Ambiguous, Choice, FileRefused, listed, quoted
from app.formats.names import column_key
from app.formats.reading import Layout, Reading
from app.formats.roster import Roster, evident_identity
from app.formats.tables import Table


def recognises(table: Table) -> bool:
    return any(column is not None for column in evident_identity(table).keys)


def is_gradescope(table: Table) -> bool:
    return "sid" in table.keys and any(
        key.endswith(("submissionid", "latenesshms")) for key in table.keys
    )


def read(reading: Reading) -> None:
    table, options = reading.table, reading.options
    roster = reading.enrol(evident_identity(table))
    number, time = table.find(*vocabulary.ATTEMPT), table.find(*vocabulary.TIME)
    if number is None and time is None:
        _ask_if_long(reading, roster)
    columns = [c for c in range(len(table.header)) if c not in {*roster.columns, number, time}]
    asked = [word for word in (options.score_column, options.predicted_column) if word]
    beside = {word: _companions(table, columns, word) for word in (*vocabulary.MARKING, *asked)}
    marking = {column for companions in beside.values() for column in companions.values()}
    questions = {
        column: reading.question(
            column,
            table.header[column] or f"Column {column + 1}",
            free_text=_is_question(table, column),
        )
        for column in columns
        if column not in marking
    }
    scores = _marks(reading, beside, options.score_column, "score_column")
    predictions = _marks(reading, beside, options.predicted_column, "predicted_column")
    if unread := sorted(marking - {*scores.values(), *predictions.values()}):
        names = listed(table.header[column] for column in unread)
        reading.report.leave_out(f"Columns that were not asked for: {names}")
    for student, (line, cells) in reading.counted_rows(roster, number=number, time=time):
        for column, question in questions.items():
            score = cells[scores[column]] if column in scores else ""
            predicted = cells[predictions[column]] if column in predictions else ""
            reading.add(student, question, cells[column], line, score, predicted)


def _is_question(table: Table, column: int) -> bool:
    if is_gradescope(table):
        return table.keys[column].endswith("response")
    is_row_number = column == 0 and not table.header[column]
    return not is_row_number and vocabulary.could_be_question(table.header[column])


def _ask_if_long(reading: Reading, roster: Roster) -> None:
    """Keeping one row a student would drop most of a long file whose column names are unusual."""
    students, rows = len(roster.students), len(roster.rows)
    is_undecided = reading.options.layout is None and len(reading.table.header) > 2
    if is_undecided and students > 1 and 2 * rows > 3 * students:
        raise Ambiguous(
            f"There are {rows:,} rows for {students:,} students. What does each row hold?",
            parameter="layout",
            choices=[
                Choice("long", "One answer, with its question in a column"),
                Choice("wide", "All of a student's answers"),
            ],
        )


def _companions(table: Table, columns: list[int], word: str) -> dict[int, int]:
    """For each question's column, the one named like "Q1 score" or "Score - Q1"."""
    key = column_key(word)
    by_key = {table.keys[column]: column for column in columns}
    questions = [column for column in columns if _is_question(table, column) and table.keys[column]]
    found = {
        column: by_key[name]
        for column in questions
        for name in (key + table.keys[column], table.keys[column] + key)
        if key and name in by_key
    }
    others = [column for column in questions if table.keys[column] != key]
    if not found and len(others) == 1 and key in by_key:
        return {others[0]: by_key[key]}
    return found


def _marks(
    reading: Reading, beside: dict[str, dict[int, int]], word: str | None, parameter: str
) -> dict[int, int]:
    if word is None:
        return {}
    if not reading.questions:
        raise FileRefused("The file holds no answers.")
    if not beside[word]:
        example = quoted(f"{reading.questions[0].name[:30]} {word}")
        raise Ambiguous(
            f"No question has a column of marks named like {example}. Which word do the names of "
            "the columns with marks add to their question's?",
            reading.table.header_line,
            parameter=parameter,
            choices=[Choice(other, other) for other, found in beside.items() if found],
        )
    reading.report.used_columns[parameter] = word
    return beside[word]


LAYOUT = Layout(
    "wide", "a plain file with a row for each student", recognises, read, from_lms=False
)
