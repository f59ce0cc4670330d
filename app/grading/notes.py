"""What graders write on a response: a comment for the student, and a flag for each other.

Changes need `writing`. `seen` is what the writer last saw there; without it, theirs simply wins.
"""

from itertools import islice

from sqlalchemy import update
from sqlalchemy.orm import Session

from app.db import ROWS_PER_QUERY
from app.errors import Conflict
from app.exams.models import Response
from app.marks.hand_marks import twin_ids


def set_comment(response: Response, text: str | None, seen: str | None = None) -> None:
    _require_seen("comment", response.comment, seen, text)
    response.comment = _tidy(text) or None


def set_flag(response: Response, note: str | None, seen: str | None = None) -> None:
    """An empty note still flags the response; None takes the flag off."""
    _require_seen("flag’s note", response.flag, seen, note)
    response.flag = None if note is None else _tidy(note)


def share_comment_with_twins(db: Session, response: Response) -> None:
    """A twin that has a comment of its own keeps it."""
    twins = iter(twin_ids(db, response).tolist())
    while chunk := list(islice(twins, ROWS_PER_QUERY)):
        without = update(Response).where(Response.id.in_(chunk), Response.comment.is_(None))
        db.execute(without.values(comment=response.comment))


def _tidy(text: str | None) -> str:
    return "\n".join((text or "").splitlines()).strip()


def _require_seen(thing: str, stored: str | None, seen: str | None, new: str | None) -> None:
    if seen is not None and stored and stored not in (_tidy(seen), _tidy(new)):
        raise Conflict(
            f"Meanwhile the {thing} was changed to “{stored[:300]}”, so yours wasn’t saved. "
            "To replace it, reload the page and save again: what you typed is kept."
        )
