"""A file of answers, from any system, as students, questions and answers."""

from app.formats.errors import Ambiguous, Choice, FileRefused, quoted
from app.formats.layouts import LAYOUTS, long, wide
from app.formats.marks import add_auto_points, taken_answers
from app.formats.options import ReadOptions
from app.formats.reading import Layout, Reading
from app.formats.records import Answer, AnswerFile, Question, Student
from app.formats.selection import take_questions
from app.formats.tables import Table, read_table

__all__ = ["LAYOUTS", "Answer", "AnswerFile", "Question", "ReadOptions", "Student", "read_answers"]


def read_answers(data: bytes, options: ReadOptions) -> AnswerFile:
    """The same bytes and options always give the same result; else FileRefused or Ambiguous."""
    table = read_table(
        data,
        options.sheet,
        code_page=options.code_page,
        prefer=lambda table: _recognise(table) is not None,
    )
    if not table.rows:
        raise FileRefused("There are no answers below the column names.", table.header_line)
    if len(table.header) == 1:
        raise FileRefused(
            "There is only one column. The file needs one for the student and one or more for "
            "answers, separated by commas, semicolons or tabs.",
            table.header_line,
        )
    layout = _layout(table, options)
    if layout.from_lms and options.predicted_column:
        raise FileRefused("Another system's marks can only be read from a plain long or wide file.")
    reading = Reading(table, options)
    reading.report.notes.insert(0, f"Read as: {layout.label}.")
    layout.read(reading)
    if not reading.entries:
        raise FileRefused("The file holds no answers.")
    take_questions(reading)
    answers = taken_answers(reading, layout)
    if layout.from_lms:
        add_auto_points(reading)
    return AnswerFile(
        layout=layout.key,
        layout_label=layout.label,
        encoding=table.encoding,
        columns=table.header,
        used_columns=reading.report.used_columns,
        students=reading.students,
        questions=reading.questions,
        answers=answers,
        notes=reading.report.notes,
        left_out=reading.report.left_out(),
    )


def _recognise(table: Table) -> Layout | None:
    return next((layout for layout in LAYOUTS.values() if layout.recognises(table)), None)


def _layout(table: Table, options: ReadOptions) -> Layout:
    if options.layout is None:
        layout = _recognise(table) or wide.LAYOUT
        names_long_columns = options.prompt_column or options.answer_column
        return long.LAYOUT if names_long_columns and not layout.from_lms else layout
    possible = {
        key: layout
        for key, layout in LAYOUTS.items()
        if not layout.from_lms or layout.recognises(table)
    }
    if options.layout not in possible:
        raise Ambiguous(
            f"The file does not have the layout {quoted(options.layout)}. Which does it have?",
            parameter="layout",
            choices=[Choice(key, layout.label) for key, layout in possible.items()],
        )
    return possible[options.layout]
