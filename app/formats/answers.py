"""A file of answers, from any system, as students, questions and answers."""

from dataclasses import dataclass, field

from app.formats.errors import Ambiguous, Choice, FileRefused, quoted
from app.formats.layouts import LAYOUTS, long, moodle, wide
from app.formats.marks import taken_answers
from app.formats.not_answers import refuse_if_only_marks
from app.formats.options import ReadOptions
from app.formats.quiz_totals import add_auto_points, maxima, reconcile
from app.formats.reading import Layout, Reading
from app.formats.records import Answer, AnswerFile, Question, Student
from app.formats.selection import Pick, take_questions
from app.formats.tables import Table, choose_table, read_tables

__all__ = [
    "LAYOUTS",
    "Answer",
    "AnswerFile",
    "Parsed",
    "Question",
    "ReadOptions",
    "Student",
    "answers_in",
    "layout_of",
    "parse",
    "read_answers",
]


@dataclass(frozen=True)
class Parsed:
    """The rows of an upload: its sheets, and those of any Grades report that came with it."""

    tables: list[Table]
    grades: list[Table] = field(default_factory=list)

    def table(self, sheet: str | None) -> Table:
        return choose_table(self.tables, sheet, lambda table: _recognise(table) is not None)


def parse(data: bytes, grades: bytes | None = None, code_page: str | None = None) -> Parsed:
    tables = read_tables(data, code_page)
    try:
        return Parsed(tables, read_tables(grades, code_page) if grades else [])
    except FileRefused as fault:
        raise FileRefused(f"In the Grades report: {fault.message}") from fault


def read_answers(data: bytes, options: ReadOptions, grades: bytes | None = None) -> AnswerFile:
    return answers_in(parse(data, grades, options.code_page), options)


def answers_in(parsed: Parsed, options: ReadOptions, pick: Pick | None = None) -> AnswerFile:
    """The same rows and options always give the same result; else FileRefused or Ambiguous."""
    table = parsed.table(options.sheet)
    if not table.rows:
        raise FileRefused("There are no answers below the column names.", table.header_line)
    if len(table.header) == 1:
        raise FileRefused(
            "There is only one column. The file needs one for the student and one or more for "
            "answers, separated by commas, semicolons or tabs.",
            table.header_line,
        )
    layout = layout_of(table, options)
    if not layout.from_lms and options.layout is None:
        refuse_if_only_marks(table)
    table.ask_if_letters_are_unsure()
    if layout.from_lms and options.predicted_column:
        raise FileRefused("Another system's marks can only be read from a plain long or wide file.")
    if parsed.grades and layout is not moodle.LAYOUT:
        raise FileRefused("A Grades report goes only with the Responses report of a Moodle quiz.")
    grades = max(parsed.grades, key=lambda sheet: len(sheet.header), default=None)
    reading = Reading(table, options, grades, from_lms=layout.from_lms)
    reading.report.notes.insert(0, f"Read as: {layout.label}.")
    layout.read(reading)
    if not reading.entries:
        raise FileRefused("The file holds no answers.")
    take_questions(reading, pick)
    answers = taken_answers(reading, layout)
    has_differences, quiz_max, out_of = False, None, None
    if layout.from_lms:
        has_differences = reconcile(reading)
        add_auto_points(reading, layout)
        quiz_max, out_of = maxima(reading)
    return AnswerFile(
        layout=layout.key,
        encoding=table.encoding,
        columns=table.header,
        used_columns=reading.report.used_columns,
        students=reading.students,
        questions=reading.questions,
        answers=answers,
        notes=reading.report.notes,
        left_out=reading.report.left_out(),
        quiz_max=quiz_max,
        out_of=out_of,
        from_lms=layout.from_lms,
        has_differences=has_differences,
        is_cut=reading.is_cut,
    )


def _recognise(table: Table) -> Layout | None:
    return next((layout for layout in LAYOUTS.values() if layout.recognises(table)), None)


def layout_of(table: Table, options: ReadOptions) -> Layout:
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
