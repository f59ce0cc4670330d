"""Puts students' totals into one gradebook item."""

import html
import re
from collections.abc import Sequence
from decimal import Decimal

from app.formats.gradebooks.matching import Matches
from app.formats.gradebooks.records import (
    Change,
    Excess,
    Filled,
    Gradebook,
    Item,
    Preview,
    StudentTotal,
)
from app.formats.names import column_key, tidy
from app.formats.numbers import points_or_none

_EXCUSED = frozenset({"ex", "excused", "exempt", "exempted", "excluded"})
# A worksheet has three spaces for a line break.
_LINE_BREAK = re.compile(r"\n| {3}")


def fill(
    gradebook: Gradebook,
    item: Item,
    totals: Sequence[StudentTotal],
    excess: Excess | None = None,
    headings: Sequence[str] = (),
) -> Filled:
    """A file that replaces the item's value for each student it lists.

    Everyone else has no row in it, which leaves them as they are: an empty cell could erase a mark.
    Feedback is added to what is there, in place of any lines that start with one of `headings`.
    """
    preview = _preview(gradebook, item, totals, excess, tuple(map(tidy, headings)))
    download = gradebook.system.write(gradebook.table, item, preview.changes)
    stem = re.sub(r"\W+", "-", f"{gradebook.label} {item.title}"[:80]).strip("-")
    return Filled(download.data, stem + download.suffix, download.media_type, preview)


def _preview(
    gradebook: Gradebook,
    item: Item,
    totals: Sequence[StudentTotal],
    excess: Excess | None,
    headings: tuple[str, ...],
) -> Preview:
    table, system, preview = gradebook.table, gradebook.system, Preview()
    column, id_columns, most = (
        table.column(item.key),
        system.id_columns(table),
        item.points_possible,
    )
    feedback = system.feedback_column(table, item) if system.feedback_column else None
    matches = Matches(totals, gradebook.members)
    for position, student in enumerate(totals):
        if not matches.is_certain(position):
            unmatched = preview.ambiguous if matches.found[position] else preview.not_in_gradebook
            unmatched.append(student)
            continue
        [(found, kind)] = matches.found[position].items()
        member = gradebook.members[found]
        old = member.row.cells[column].strip()
        if column_key(old) in _EXCUSED:
            preview.excused.append(student)
            continue
        if student.points is None:
            preview.missing_mark.append(student)
            continue
        new = max(student.points, Decimal(0)) if system.is_bounded else student.points
        is_above = bool(most and new > most)
        new = most if most and is_above and excess == "cap" else new
        said = "" if feedback is None else _joined(member.row.cells[feedback], student, headings)
        matched_on = table.header[id_columns[kind] or 0]
        change = Change(student, member, matched_on, old, new, points_or_none(old) != new, said)
        preview.changes.append(change)
        preview.above_maximum += [change] * is_above
    preview.not_in_exam = [m for i, m in enumerate(gradebook.members) if i not in matches.claims]
    has_feedback = any(change.student.feedback for change in preview.changes)
    preview.feedback_left_out = has_feedback and feedback is None and bool(system.feedback_column)
    return preview


def _joined(cell: str, student: StudentTotal, headings: tuple[str, ...]) -> str:
    """As plain text: the gradebook's feedback, less what an earlier file put there, then ours."""
    old = html.unescape(cell)
    if not student.feedback:
        return old
    ours = set(map(tidy, student.feedback.splitlines()))
    lines = (line.strip() for line in _LINE_BREAK.split(old))
    kept = [
        one for one in lines if one and tidy(one) not in ours and not tidy(one).startswith(headings)
    ]
    return "\n".join([*kept, student.feedback])
