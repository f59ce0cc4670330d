"""When a key makes capitals matter, twins part. Each keeps the grades that it shared till then."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.caching import remember
from app.exams.models import Prompt, Response
from app.marks.models import Kind, Scope
from app.marks.resolution import Given
from app.marks.roster import NO_PLACE, Roster
from app.scoring.text.twins import twin_key


@dataclass(frozen=True)
class FormerTwins:
    groups: dict[int, list[int]]
    """By any response's id: those that had its text, in any capitals, before the key."""

    @property
    def nbytes(self) -> int:
        return 150 * len(self.groups)


def former_twins(db: Session, prompt: Prompt) -> dict[int, list[int]]:
    if not (since := prompt.capitals_since):
        return {}

    def load() -> FormerTwins:
        by_text, groups = defaultdict[str, list[int]](list), {}
        written = select(Response.id, Response.text).filter_by(prompt_id=prompt.id)
        for response_id, text in db.execute(written.order_by(Response.id)):
            if key := twin_key(text or ""):
                groups[response_id] = by_text[key]
                if response_id <= since["response"]:
                    by_text[key].append(response_id)
        return FormerTwins(groups)

    return remember(("former twins", prompt.ref), prompt.pool_version, load).groups


def with_former_twins(
    db: Session, prompt: Prompt, roster: Roster, grades: list[Given], through: Sequence[int]
) -> list[Given]:
    """`grades`, repeated for each spelling that they marked. `through` has their responses' ids."""
    if not (since := prompt.capitals_since):
        return grades
    earlier = [grade for grade in grades if grade.id <= since["grade"]]
    is_apart = {
        one.place: one.kind is not Kind.REJOIN for one in earlier if one.scope is Scope.STUDENT
    }
    groups, rows_of, every = former_twins(db, prompt), dict[int, set[int]](), []
    for grade, response_id in zip(earlier, through, strict=False):
        if grade.scope is not Scope.STUDENT and (twins := groups.get(response_id)):
            if twins[0] not in rows_of:
                found = (roster.whereabouts[twin] for twin in twins)
                rows_of[twins[0]] = {row for row, place in found if not is_apart.get(place)}
            others = sorted(rows_of[twins[0]] - {grade.row})
            every += [grade._replace(row=row, place=NO_PLACE) for row in others]
        every.append(grade)
    return every + grades[len(earlier) :]
