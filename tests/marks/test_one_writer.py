"""import-linter keeps the one reader. It can't see who writes to a table, so this does."""

import re
from pathlib import Path

import app

WRITES = re.compile(
    r"(?<!class )\bGrade(\(|\.__table__)|(insert|update|delete|upsert|insert_rows)\((db, )?Grade\b"
)


def test_only_the_ledger_writes_grades():
    root = Path(app.__file__).parent
    writers = {path for path in root.rglob("*.py") if WRITES.search(path.read_text())}

    assert writers == {root / "grading" / "ledger.py"}
