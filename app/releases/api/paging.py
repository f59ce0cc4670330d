"""Listings whose later pages show the marks as they were at the first, and that can be polled."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Query, Request, Response

from app.accounts.auth import TokenHolder
from app.db import patiently
from app.errors import Conflict
from app.exams.service import exam_for
from app.grading.freezing import pin_for_listing
from app.marks.models import Freeze, FreezeKind
from app.marks.reading import marks_for
from app.releases.editions import (
    LIVE,
    Edition,
    edition_to_export,
    note_taken,
    unreleased_edition,
)
from app.scoring.arrays import Ints
from app.turns import BULK, CALLS
from app.web.context import Db
from app.web.fields import Id

Page = TypeVar("Page")

MAX_PAGE = 10_000
NOT_MODIFIED: dict[int | str, dict[str, str]] = {
    304: {"description": "Nothing has changed since the `ETag` sent as `If-None-Match`."}
}


@dataclass(frozen=True)
class Window:
    edition: Edition
    rows: Ints
    next: str | None


@dataclass
class Pager:
    request: Request
    response: Response
    db: Db
    caller: TokenHolder
    exam_id: Id
    limit: Annotated[int, Query(ge=1, description=f"Cut down to {MAX_PAGE:,}.")] = 1000
    listing: Annotated[Id | None, Query(description="Set by `next`.")] = None
    start: Annotated[int, Query(ge=0, le=10**9, description="Set by `next`.")] = 0
    if_none_match: Annotated[str, Header(max_length=2000)] = ""

    def answer(
        self, which: str, rows_in: Callable[[Edition], Ints], page: Callable[[Window], Page]
    ) -> Page | Response:
        with CALLS.turn(self.db):
            window = self._window(which, rows_in)
        if isinstance(window, Response):
            return window
        with BULK.turn(self.db):
            return page(window)

    def _window(self, which: str, rows_in: Callable[[Edition], Ints]) -> Window | Response:
        db, end, listing = self.db, self.start + min(self.limit, MAX_PAGE), self.listing
        if listing and which == LIVE:
            edition = self._pinned(listing)
        else:
            edition = edition_to_export(db, self.caller, self.exam_id, which)
        tag = self.response.headers["ETag"] = self._tag(edition)
        if tag in (sent.strip().removeprefix("W/") for sent in self.if_none_match.split(",")):
            return Response(status_code=304, headers={"ETag": tag})
        rows = rows_in(edition)
        if edition.release is None and listing is None and end < len(rows):
            listing = patiently(
                db, lambda: pin_for_listing(db, exam_for(db, self.caller, self.exam_id))
            ).id
            edition = self._pinned(listing)
            rows = rows_in(edition)
        listed = self.request.url.path.rpartition("/")[2]
        note_taken(db, self.caller, edition, f"a list of {listed} over REST", polled=True)
        # `latest` may be another release by the time the next page is asked for.
        pin = {"release": edition.which} if edition.release else {"listing": listing}
        following = self.request.url.include_query_params(start=end, **pin)
        has_more = end < len(rows)
        return Window(edition, rows[self.start : end], str(following) if has_more else None)

    def _pinned(self, listing: int) -> Edition:
        db = self.db
        exam = exam_for(db, self.caller, self.exam_id)
        freeze = db.get(Freeze, listing)
        if freeze is None or freeze.exam_id != exam.id or freeze.kind is not FreezeKind.LISTING:
            raise Conflict("This listing has expired. Start again from its first page.")
        marks = marks_for(db, self.caller, exam, "exported", listing)
        return unreleased_edition(db, self.caller, exam, marks)

    def _tag(self, edition: Edition) -> str:
        """It covers the whole listing, so that polling its first page is enough."""
        names = [prompt.name for prompt in edition.prompts]
        parts = (str(self.request.url), edition.which, edition.stamp, names)
        return f'"{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}"'


Paged = Annotated[Pager, Depends()]
