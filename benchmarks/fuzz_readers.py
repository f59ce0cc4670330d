"""Damages the files in some folders at random and reads them. Only a clean refusal may come of it.

python -m benchmarks.fuzz_readers FOLDER [FOLDER ...] [--seconds 60] [--seed 0]
"""

import argparse
import csv
import io
import random
import sys
import time
import traceback
import zipfile
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from app.formats.answers import AnswerFile, ReadOptions, read_answers
from app.formats.errors import Ambiguous, FileRefused
from app.formats.gradebooks import StudentTotal, fill, read_gradebook
from app.formats.tables import read_table

AWKWARD = [
    *'",;\t\r\n\0 -<&\ufeff\u2028²٣½',
    *("", "NaN", "1e999", "1,250", "99999999999", "31/02/2025 25:61", "3/4/2025 9:00 +9999"),
    *("<p><sup>", "</p>", "&#0;", "&#xD800;", "sep=;\n", "=1+1", "student", "Total", "-- / x"),
    *('<c r="XFD1048576"><v>1</v></c>', '<row r="0">', ' t="s"', ' t="d"', "_xD800_", "_x0000_"),
]
MOST_QUESTIONS_ASKED = 6


def damage_bytes(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, 8, 60, len(data)])
        patch = rng.choice([rng.choice(AWKWARD).encode(), rng.randbytes(2), data[start:end] * 2])
        data = data[:start] + patch + data[end:]
    return data


def damage_workbook_part(data: bytes, rng: random.Random) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(output, "w") as target:
        victim = rng.choice([name for name in source.namelist() if name.startswith("xl/")])
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, damage_bytes(part, rng) if name == victim else part)
    return output.getvalue()


def damage_cells(data: bytes, rng: random.Random) -> bytes:
    """Keeps the file well formed, so that the damage reaches the layouts."""
    table = read_table(data)
    rows = [table.header, *(row.cells for row in table.rows)]
    for _ in range(rng.randint(1, 4)):
        row, column = rng.choice(rows), rng.randrange(len(rows[0]))
        value = rng.choice([rng.choice(AWKWARD), rng.choice(rng.choice(rows))])
        match rng.randrange(6):
            case 0 if len(row) > 1:
                rows = [cells[:column] + cells[column + 1 :] for cells in rows]
            case 1:
                rows.insert(rng.randrange(len(rows)), list(row))
            case 2:
                for cells in rows[1:]:
                    cells[column] = value
            case 3:
                del rows[rng.randint(1, len(rows)) :]
            case _:
                row[column] = value
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def damage(data: bytes, rng: random.Random) -> bytes:
    if rng.random() < 0.6:
        with suppress(FileRefused):
            return damage_cells(data, rng)
    if data.startswith(b"PK") and rng.random() < 0.7:
        return damage_workbook_part(data, rng)
    return damage_bytes(data, rng)


def check_storable(file: AnswerFile) -> None:
    keys, names = [f"{s.key} {s.attempt}" for s in file.students], [q.name for q in file.questions]
    pairs = [(keys[answer.student], names[answer.question]) for answer in file.answers]
    assert all(len(set(each)) == len(each) for each in (keys, names, pairs)), "not unique"
    # There may be no answers: an item bank can deal a student none of the questions taken.
    assert keys and names and all(s.key for s in file.students) and all(names), "empty"
    assert all(file.questions[answer.question].taken for answer in file.answers), "not taken"
    text = "".join([*keys, *names, *(answer.text or "" for answer in file.answers)])
    assert b"\0" not in text.encode(), "NUL"


def read_as_answers(data: bytes, rng: random.Random) -> None:
    """Answers each question at random, as a teacher would."""
    options: dict[str, object] = {"score_column": rng.choice([None, None, "score"])}
    for asked in range(MOST_QUESTIONS_ASKED + 1):
        try:
            return check_storable(read_answers(data, ReadOptions.model_validate(options)))
        except Ambiguous as question:
            if not question.choices or asked == MOST_QUESTIONS_ASKED:
                raise
            value = rng.choice(question.choices).value
            options[question.parameter] = [value] if question.parameter == "questions" else value
    return None


def read_as_gradebook(data: bytes, rng: random.Random) -> None:
    gradebook = read_gradebook(data, code_page="cp1252")
    totals = [StudentTotal(m.name, None, m.identifiers, Decimal(3)) for m in gradebook.members]
    fill(gradebook, rng.choice(gradebook.items), totals)


def outcome(data: bytes, rng: random.Random) -> str:
    """Whether the file was read or refused; anything else is raised."""
    results = set()
    for read in (read_as_answers, read_as_gradebook):
        with suppress(FileRefused):
            read(data, rng)
            results.add("read")
    return results.pop() if results else "refused"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    paths = [p for folder in arguments.folders for p in sorted(folder.iterdir()) if p.is_file()]
    samples = [(path.name, path.read_bytes()) for path in paths if path.suffix != ".json"]
    outcomes: Counter[str] = Counter()
    slowest, deadline = 0.0, time.monotonic() + arguments.seconds
    while (started := time.monotonic()) < deadline:
        case = outcomes.total()
        rng = random.Random(f"{arguments.seed}/{case}")
        name, data = rng.choice(samples)
        try:
            outcomes[outcome(damage(data, rng), rng)] += 1
        except Exception:
            outcomes["crashed"] += 1
            print(f"case {case}, from {name}:\n{traceback.format_exc(-2)}")
        slowest = max(slowest, time.monotonic() - started)
    counts = ", ".join(f"{outcomes[kind]:,} {kind}" for kind in ("read", "refused", "crashed"))
    print(f"{outcomes.total():,} files: {counts}; the slowest took {slowest:.2f} s")
    return 1 if outcomes["crashed"] else 0


if __name__ == "__main__":
    sys.exit(main())
