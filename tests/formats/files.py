"""Small files written for these tests, and short ways to look at how they were read."""

import csv
import io

import pytest
import xlsxwriter

from app.formats.answers import ReadOptions, read_answers
from app.formats.errors import Ambiguous, FileRefused


def as_csv(rows, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode(encoding)


def as_xlsx(**sheets):
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"strings_to_formulas": False, "in_memory": True}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return output.getvalue()


def read(file, **options):
    """`file` is bytes, text or rows. By default the latest attempt counts."""
    options = {"attempt": "latest"} | options
    if isinstance(file, list):
        file = as_csv(file)
    return read_answers(file.encode() if isinstance(file, str) else file, ReadOptions(**options))


def by_student(file, field="text"):
    return {
        (file.students[a.student].key, file.questions[a.question].name): getattr(a, field)
        for a in file.answers
    }


def refusal(file, **options):
    with pytest.raises(FileRefused) as caught:
        read(file, **options)
    return caught.value


def question_asked(file, **options):
    asked = refusal(file, **options)
    assert isinstance(asked, Ambiguous), asked.message
    assert asked.parameter in ReadOptions.model_fields
    return asked
