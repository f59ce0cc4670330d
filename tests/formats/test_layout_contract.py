"""What holds for every layout, however its file was saved."""

import random

import pytest

from app.formats.answers import LAYOUTS
from benchmarks.fuzz_readers import damage, outcome
from tests.formats.exports import COUNTED, EXPORTS, GAS, ICE, TIDES
from tests.formats.files import as_csv, as_xlsx, by_student, read, refusal
from tests.formats.moodle_quiz import as_html

every_export = pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)


def spaced(rows):
    def cell(value):
        return '"' + str(value).replace('"', '""') + '"'

    return "\n".join(", ".join(map(cell, row)) for row in rows).encode()


WAYS_TO_SAVE = {
    "plain": as_csv,
    "byte order mark": lambda rows: as_csv(rows, "utf-8-sig"),
    "Windows, semicolons": lambda rows: as_csv(rows, "cp1252", delimiter=";"),
    "UTF-16, tabs": lambda rows: as_csv(rows, "utf-16", delimiter="\t"),
    "UTF-16 without a mark": lambda rows: as_csv(rows, "utf-16-le"),
    "all line breaks CRLF": lambda rows: as_csv(rows, lineterminator="\n").replace(b"\n", b"\r\n"),
    "all line breaks CR": lambda rows: as_csv(rows, lineterminator="\n").replace(b"\n", b"\r"),
    "sep= line": lambda rows: b"sep=|\r\n" + as_csv(rows, delimiter="|"),
    "space after commas": spaced,
    "title": lambda rows: as_csv([["Quiz, spring"], ["Exported:", "4 March"], [], *rows]),
    "empty rows": lambda rows: as_csv([*rows[:4], [], [" "], *rows[4:], [""] * len(rows[0])]),
    "empty columns": lambda rows: as_csv([["", *row, ""] for row in rows]),
    "web page": as_html,
    "workbook": lambda rows: as_xlsx(Answers=rows),
    "after a notes sheet": lambda rows: as_xlsx(Notes=[["a", "b"], ["c", "d"]], Answers=rows),
}


def expected_texts(export):
    return {
        (getattr(attempt, export.key), question): text
        for attempt in COUNTED
        for question, text in ((ICE, attempt.ice), (TIDES, attempt.tides))
    }


def test_every_layout_has_an_export_here():
    assert {export.layout for export in EXPORTS.values()} == set(LAYOUTS) - {"moodle-assignment"}


@every_export
@pytest.mark.parametrize("save", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_gives_the_exact_answers_of_the_latest_finished_attempts(export, save):
    file = read(save(export.rows), code_page="cp1252")

    assert file.layout == export.layout
    assert by_student(file) == expected_texts(export)
    assert len(file.answers) == 8
    assert {(answer.score, answer.predicted) for answer in file.answers} == {(None, None)}
    assert [(student.key, student.name, student.auto_points) for student in file.students] == [
        (
            getattr(a, export.key),
            f"Student {a.letter}",
            a.points if export.has_auto_points else None,
        )
        for a in COUNTED
    ]


@every_export
def test_with_highest_every_finished_attempt_is_read(export):
    file = read(export.rows, attempt="highest")

    has_attempts = export.layout != "blackboard"
    assert (len(file.people), len(file.answers)) == (4, 10 if has_attempts else 8)
    further = {file.students[a.student].key for a in file.answers if a.student >= 4}
    assert further == ({getattr(COUNTED[1], export.key)} if has_attempts else set())


@every_export
def test_headers_in_capitals_give_the_same_answers(export):
    file = read([[name.upper() + " " for name in export.rows[0]], *export.rows[1:]])

    found = {(student, name.upper()): text for (student, name), text in by_student(file).items()}
    assert found == {(s, name.upper()): text for (s, name), text in expected_texts(export).items()}


@every_export
def test_confirming_the_preview_changes_nothing(export):
    preview = read(export.rows)
    taken = [question.name for question in preview.questions if question.taken]

    saved = read(export.rows, layout=preview.layout, questions=taken, **preview.used_columns)

    assert (saved.students, saved.answers) == (preview.students, preview.answers)


@every_export
def test_only_chosen_questions_are_taken(export):
    file = read(export.rows, questions=[TIDES])

    assert {question for _, question in by_student(file)} == {TIDES}
    assert any(ICE in reason for reason in file.left_out)


@pytest.mark.parametrize("name", [name for name in EXPORTS if EXPORTS[name].has_auto_points])
def test_auto_points_are_kept_by_question_and_never_count_twice(name):
    rows = EXPORTS[name].rows

    assert read(rows).students[0].question_points == {GAS: 1}
    assert read(rows, questions=[ICE, TIDES, GAS]).students[0].auto_points == 0


@every_export
def test_a_header_alone_is_refused(export):
    assert "no answers" in refusal(export.rows[:1]).message


@every_export
def test_damaged_files_are_read_or_cleanly_refused(export):
    rng = random.Random(1)
    samples = [as_csv(export.rows)] * 20 + [as_xlsx(Answers=export.rows)] * 6

    assert {outcome(damage(data, rng), rng) for data in samples} == {"read", "refused"}
