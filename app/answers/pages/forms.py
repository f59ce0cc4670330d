"""Reading marks from the lists' forms, and saying what came of them."""

import re
from decimal import Decimal
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData

from app.answers.picks import Outcome, Pick, Seen
from app.errors import Invalid, Refusal
from app.grading.verdicts import OutOfDate, OwnersMark
from app.marks.samples import InOpenCheck
from app.wording import counted

_SEEN = r"(\d{1,18}):(\d{1,9}):(\d{1,18}):([01])"
_PICK = re.compile(_SEEN + r"=(?:(-?\d{1,5}(?:\.\d{1,4})?)|\[((?:\d{1,18},? ?){0,99}+)\])")
_REFUSALS: dict[type[Refusal], str] = {
    OutOfDate: "{} had changed in the meantime, so your mark was not saved there.",
    OwnersMark: "{} kept the mark that an owner gave.",
    InOpenCheck: "{} must be graded blind in the open check, so your mark was not saved there.",
}


async def _form(request: Request) -> FormData:
    return await request.form()


WholeForm = Annotated[FormData, Depends(_form)]


def parse_pick(value: object, *, apart: bool = False) -> Pick:
    """From a `Seen`, an equals sign, and the points or a list of items' ids in brackets."""
    if (found := _PICK.fullmatch(str(value))) is None:
        raise Invalid("That is not a mark from this page. Reload it and try again.")
    response_id, scale_version, over, proposed = map(int, found.groups()[:4])
    mark = Decimal(found[5]) if found[5] else frozenset(map(int, re.findall(r"\d+", found[6])))
    return Pick(Seen(response_id, scale_version, over, bool(proposed)), mark, apart)


def summary(outcome: Outcome) -> str:
    said = f"Marked {counted(outcome.marked, 'answer')}"
    said += f", and {outcome.followed:,} more with the same text." if outcome.followed else "."
    if outcome.differing:
        said += f" {counted(outcome.differing, 'other')} with the same text kept a different mark."
    return f"{said} {warning(outcome)}".strip()


def warning(outcome: Outcome) -> str:
    """Empty if every answer got the mark that was chosen."""
    refusals = outcome.refusals.items()
    return " ".join(_REFUSALS[why].format(counted(count, "answer")) for why, count in refusals)
