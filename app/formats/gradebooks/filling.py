"""Puts students' totals into one gradebook item."""

import re
from collections.abc import Sequence
from decimal import Decimal

from app.formats.gradebooks.feedback import Feedback
from app.formats.gradebooks.matching import Matches
from app.formats.gradebooks.records import (
    Change,
    Excess,
    Filled,
    Gradebook,
    Item,
    Preview,
    Rows,
    StudentTotal,
)
from app.formats.names import column_key, tidy
from app.formats.numbers import points_or_none

_EXCUSED = frozenset({"ex", "excused", "exempt", "exempted", "excluded"})


def fill(
    gradebook: Gradebook,
    item: Item,
    totals: Sequence[StudentTotal],
    excess: Excess | None = None,
    rows: Rows = "all",
) -> Filled:
    """A file that replaces the item's value for each student it lists.

    Everyone else has no row in it, which leaves them as they are: an empty cell could erase a mark.
    A feedback column replaces that of everyone in the file, which `rows` is the way around.
    """
    preview = _preview(gradebook, item, totals, excess)
    if rows != "all":
        is_new = rows == "new-feedback"
        preview.changes = [one for one in preview.changes if one.feedback.is_new == is_new]
    if any(one.feedback.is_new for one in preview.changes):
        retyped = (one for one in preview.changes if one.feedback.is_theirs_alone)
        preview.feedback_retyped = [one.student for one in retyped]
    download = gradebook.system.write(gradebook.table, item, preview.changes)
    stem = re.sub(r"\W+", "-", f"{gradebook.label} {item.title}"[:80]).strip("-")
    stem += "" if rows == "all" else f"-{rows}"
    return Filled(download.data, stem + download.suffix, download.media_type, preview)


def _preview(
    gradebook: Gradebook,
    item: Item,
    totals: Sequence[StudentTotal],
    excess: Excess | None,
) -> Preview:
    table, system, preview = gradebook.table, gradebook.system, Preview()
    column, id_columns, most = (
        table.column(item.key),
        system.id_columns(table),
        item.points_possible,
    )
    feedback = system.feedback_column(table, item) if system.feedback_column else None
    matches = Matches(totals, gradebook.members)
    rewritten = _rewritten(gradebook, totals, matches)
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
        if position in rewritten:
            preview.rewritten.append(student)
            continue
        if student.points is None:
            preview.missing_mark.append(student)
            continue
        new = max(student.points, Decimal(0)) if system.is_bounded else student.points
        is_above = bool(most and new > most)
        new = most if most and is_above and excess == "cap" else new
        cells = member.row.cells
        said = Feedback() if feedback is None else Feedback.of(cells[feedback], student.feedback)
        matched_on = table.header[id_columns[kind] or 0]
        change = Change(student, member, matched_on, old, new, points_or_none(old) != new, said)
        preview.changes.append(change)
        preview.above_maximum += [change] * is_above
    preview.not_in_exam = [m for i, m in enumerate(gradebook.members) if i not in matches.claims]
    has_feedback = any(change.student.feedback for change in preview.changes)
    preview.feedback_left_out = has_feedback and feedback is None and bool(system.feedback_column)
    return preview


def _rewritten(gradebook: Gradebook, totals: Sequence[StudentTotal], matches: Matches) -> set[int]:
    """The positions of those whose work in the file is not what was marked."""
    find = gradebook.system.answer_column
    if (column := find and find(gradebook.table)) is None:
        return set()
    is_marked = {
        position: work in map(tidy, totals[position].answers)
        for position, found in enumerate(matches.found)
        for member in found
        if (work := tidy(gradebook.members[member].row.cells[column]))
    }
    # Where none is, the exam holds other work than this file's, such as answers on paper.
    return {at for at, same in is_marked.items() if not same} if any(is_marked.values()) else set()
