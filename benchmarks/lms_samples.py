"""Compares what each file in some folders is read as with the folder's expected.json.

    python -m benchmarks.lms_samples FOLDER [FOLDER ...]

`check_folder` takes any `Importer`, so the same comparison can be run against a server.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from app.formats.answers import ReadOptions, read_answers
from app.formats.errors import Ambiguous, FileRefused
from app.formats.gradebooks import StudentTotal, fill, read_gradebook
from app.formats.tables import read_table

Json = dict[str, Any]


@dataclass
class Imported:
    """Keyed by student id and question text. What an importer cannot see stays None."""

    answers: dict[tuple[str, str], str | None]
    scores: dict[tuple[str, str], Decimal | None] | None = None
    student_column: str | None = None
    names: dict[str, str | None] | None = None
    max_points: dict[str, Decimal | None] | None = None
    auto_points: dict[str, Decimal | None] | None = None


@dataclass
class Refused:
    """`parameter` is set where the refusal is a question."""

    message: str
    line: int | None = None
    parameter: str | None = None


Importer = Callable[[Path, Json], Imported | Refused]


def import_directly(path: Path, options: Json) -> Imported | Refused:
    if "levels" in options:
        options = {**options, "levels": options["levels"].split(",")}
    try:
        file = read_answers(path.read_bytes(), ReadOptions.model_validate(options))
    except FileRefused as refusal:
        parameter = refusal.parameter if isinstance(refusal, Ambiguous) else None
        return Refused(refusal.message, refusal.line, parameter)
    keyed = {
        (file.students[a.student].key, file.questions[a.question].text): a for a in file.answers
    }
    return Imported(
        answers={key: answer.text for key, answer in keyed.items()},
        scores={key: answer.score for key, answer in keyed.items()},
        student_column=file.used_columns["student_column"],
        names={student.key: student.name for student in file.students},
        max_points={q.text: q.max_points for q in file.questions if q.taken},
        auto_points={student.key: student.auto_points for student in file.students},
    )


def differences(what: str, found: Json | None, expected: Json) -> Iterator[str]:
    for key in sorted({*found, *expected}) if found is not None else ():
        got, wanted = found.get(key, "<absent>"), expected.get(key, "<absent>")
        if got != wanted:
            yield f"{what} {key}: {got!r}, expected {wanted!r}"


def by_student_and_text(cells: Json, texts: dict[str, str]) -> Json:
    return {
        (student, texts.get(question, question)): value
        for student, row in cells.items()
        for question, value in row.items()
    }


def check_export(importer: Importer, path: Path, expected: Json) -> Iterator[str]:
    options = {"attempt": "latest"}
    if "points" in expected:
        options["score_column"] = read_table(path.read_bytes()).header[-1]
    found = importer(path, options)
    if isinstance(found, Refused):
        yield f"refused: {found.message}"
        return
    texts = {question["key"]: question["text"] for question in expected["questions"]}
    cells = by_student_and_text(expected["answers"], texts)
    answers = found.answers
    if expected.get("html"):
        answers = {key: re.sub("\n+", "\n", text or "") for key, text in answers.items()}
    yield from differences("answer", answers, {k: v for k, v in cells.items() if v is not None})
    yield from differences("name", found.names, {s["id"]: s["name"] for s in expected["students"]})
    most = {question["text"]: question["max_points"] for question in expected["questions"]}
    yield from differences("maximum", found.max_points, most)
    unknown = dict.fromkeys(expected["answers"])
    yield from differences("auto points", found.auto_points, expected.get("auto_points", unknown))
    unmarked = dict.fromkeys(found.answers)
    scores = by_student_and_text(expected["points"], texts) if "points" in expected else unmarked
    yield from differences("score", found.scores, scores)
    if found.student_column not in (None, expected["student_column"]):
        yield f"student column {found.student_column!r}, expected {expected['student_column']!r}"


# What the expected values are for, where a file must be asked about.
REPLIES = {"duplicates": "last", "attempt": "earliest"}


def check_awkward(importer: Importer, path: Path, expected: Json) -> Iterator[str]:
    options, outcome = expected.get("options", {}), expected["outcome"]
    found = importer(path, options)
    if outcome == "ask":
        if not isinstance(found, Refused) or found.parameter not in REPLIES:
            yield "did not ask which row to keep"
            return
        if not any(student in found.message for student in expected["answers"]):
            yield f"the question names no student: {found.message}"
        found = importer(path, {**options, found.parameter: REPLIES[found.parameter]})
    if isinstance(found, Refused):
        if "refuse" not in outcome or found.line != expected["line"]:
            yield f"refused: {found.message}"
    elif outcome == "refuse":
        yield "imported, but should be refused"
    else:
        yield from differences(
            "answer", found.answers, by_student_and_text(expected["answers"], {})
        )


def check_moodle_file(importer: Importer, path: Path, expected: Json, about: Json) -> Iterator[str]:
    """A file of a real Moodle. Only its HTML download and its worksheet must be whole."""
    found, kind = importer(path, {"attempt": "earliest"}), expected["kind"]
    if isinstance(found, Refused):
        if "has no answers" not in found.message or "Responses" in kind or "worksheet" in kind:
            yield f"refused: {found.message}"
        return
    if "in_file" in expected:
        wanted = {(student, text) for student, text in expected["in_file"].items()}
    elif "rows" in expected:
        first = (row for row in expected["rows"] if row["finished"] and row["attempt"] == 1)
        wanted = {(row["student"], text) for row in first for text in row["in_file"][:2]}
    else:
        attempts = about["activities"][expected.get("activity", "")]["attempts"]
        first = (one for one in attempts if one["finished"] and one["attempt"] == 1)
        wanted = {(a["student"], b["moodle_text"] or "-") for a in first for b in a["answers"][:2]}
    got = {(student, text or "-") for (student, _), text in found.answers.items()}
    yield from (f"answer {pair!r}: {'un' * (pair in got)}expected" for pair in sorted(got ^ wanted))


def check_answer_files(importer: Importer, folder: Path, expected: Json) -> dict[str, list[str]]:
    faults = {}
    for name, entry in expected.get("answer_files", {}).items():
        faults[name] = list(check_export(importer, folder / name, entry))
    for name, entry in expected.get("files", {}).items():
        if "activities" in expected:
            faults[name] = list(check_moodle_file(importer, folder / name, entry, expected))
        else:
            faults[name] = list(check_awkward(importer, folder / name, entry))
    return faults


def check_gradebook(path: Path, expected: Json) -> Iterator[str]:
    """Gives every student 4 points for the text answers, on top of the auto-marked ones."""
    exam = read_answers(
        path.with_name(expected["goes_with"]).read_bytes(), ReadOptions(attempt="latest")
    )
    points = {student.key: 4 + (student.auto_points or Decimal(0)) for student in exam.students}
    totals = [StudentTotal(s.key, s.name, s.identifiers, points[s.key]) for s in exam.students]
    gradebook = read_gradebook(path.read_bytes())
    filled = fill(gradebook, gradebook.item(expected["item_column"]), totals)
    table = read_table(filled.data)
    student, item = table.column(expected["student_column"]), table.column(expected["item_column"])
    written = {row.cells[student]: Decimal(row.cells[item]) for row in table.rows}
    yield from differences("mark", written, {key: points[key] for key in expected["matched"]})
    listed = {v for member in filled.preview.not_in_exam for v in member.identifiers.values()}
    if unlisted := set(expected["omit"]) - listed:
        yield f"not listed as missing from the exam: {sorted(unlisted)}"


def check_folder(importer: Importer, folder: Path) -> dict[str, list[str]]:
    """The faults found in each file."""
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    faults = check_answer_files(importer, folder, expected)
    for name, entry in expected.get("gradebooks", {}).items():
        faults[name] = list(check_gradebook(folder / name, entry))
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    results = [
        result
        for folder in parser.parse_args().folders
        for result in check_folder(import_directly, folder).items()
    ]
    for name, faults in results:
        print(f"{'WRONG' if faults else 'right'}  {name}", *faults, sep="\n    ")
    right = sum(not faults for _, faults in results)
    print(f"{right} of {len(results)} files as expected")
    return 0 if results and right == len(results) else 1


if __name__ == "__main__":
    sys.exit(main())
