"""Canvas New Quizzes, Student Analysis: a block of five columns for each question."""

from app.formats.errors import FileRefused
from app.formats.markup import html_to_text
from app.formats.names import column_key
from app.formats.numbers import ungrouped_points
from app.formats.reading import Layout, Reading
from app.formats.roster import Identity
from app.formats.tables import Table

_BLOCK_WIDTH = 5
_UNMARKED = ("notgraded", "ungraded", "needsgrading")


def recognises(table: Table) -> bool:
    return {"itemid", "itemtype", "earnedpoints"} <= set(table.keys)


def read(reading: Reading) -> None:
    table = reading.table
    blocks = [column for column, key in enumerate(table.keys) if key.startswith("itemid")]
    questions = {block: _question(reading, block) for block in blocks}
    lms_id, sis_id = table.find("ID"), table.find("SISID")
    roster = reading.enrol(
        Identity([lms_id, sis_id], [table.find("Name")], {"lms_id": lms_id, "sis_id": sis_id})
    )
    rows = reading.counted_rows(roster, number=table.find("Attempt"), time=table.find("Submitted"))
    total, possible = table.find("OverallScore"), table.find("PointsPossible")
    if possible is not None:
        stated = (ungrouped_points(row.cells[possible]) for _, row in rows)
        reading.quiz_max = max(filter(None, stated), default=None)
    for student, (line, cells) in rows:
        if total is not None and not _has_hidden_points(cells, blocks):
            reading.totals[student] = ungrouped_points(cells[total])
        for block, question in questions.items():
            item, kind, answer, score, status = cells[block : block + _BLOCK_WIDTH]
            if (item + kind + answer + score).strip():
                points = "" if column_key(status) in _UNMARKED else score
                reading.add(student, question, html_to_text(answer), line, points)


def _has_hidden_points(cells: list[str], blocks: list[int]) -> bool:
    """Points beside "Not Graded" are not read, and must not come back as a difference."""
    return any(
        column_key(cells[block + 4]) in _UNMARKED and ungrouped_points(cells[block + 3])
        for block in blocks
    )


def _question(reading: Reading, block: int) -> int:
    table = reading.table
    keys = [key.rstrip("0123456789") for key in table.keys[block : block + _BLOCK_WIDTH]]
    if keys[:2] + keys[3:] != ["itemid", "itemtype", "earnedpoints", "status"]:
        raise FileRefused(
            "Each question needs the columns ItemID, ItemType, its text, EarnedPoints and Status, "
            "in that order. Upload the file as Canvas exported it.",
            table.header_line,
        )
    is_essay = any(column_key(row.cells[block + 1]) == "essay" for row in table.rows)
    return reading.question(block, html_to_text(table.header[block + 2]), free_text=is_essay)


LAYOUT = Layout("canvas-new-quizzes", "a Canvas New Quizzes export", recognises, read)
