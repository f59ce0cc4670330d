"""Makes a POST that is repeated with the same Idempotency-Key act once."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, TypeVar

from fastapi import Depends, Header, Request
from pydantic import BaseModel, ValidationError
from sqlalchemy import delete
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile

from app.accounts.access import Caller
from app.accounts.auth import TokenHolder
from app.accounts.models import AnsweredCall
from app.db import patiently, upsert
from app.errors import Invalid
from app.tables import now
from app.web.context import Db
from app.web.forms import read_form
from app.web.problems import AnsweredBefore

KEY_LIFETIME = timedelta(days=7)

Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class OneTimeCall:
    db: Session
    user_id: int
    key: str | None
    fingerprint: str

    def run(self, reply_type: type[Reply], action: Callable[[], Reply]) -> Reply:
        """Commit `action` and its reply together, or return the reply that it gave before."""

        def once() -> Reply:
            if self.key is None:
                return action()
            call = self._claim(self.key)
            if not call.fingerprint:
                raise Invalid("This call was carried out, but its reply was erased with a student.")
            if call.fingerprint != self.fingerprint:
                raise Invalid("This Idempotency-Key was used for a different request.")
            if not call.reply:
                call.reply = (reply := action()).model_dump_json()
                return reply
            try:
                return reply_type.model_validate_json(call.reply)
            except ValidationError:
                raise AnsweredBefore(call.reply) from None

        return patiently(self.db, once)

    def _claim(self, key: str) -> AnsweredCall:
        self.db.execute(delete(AnsweredCall).where(AnsweredCall.created_at < now() - KEY_LIFETIME))
        # A simultaneous repeat waits on this insert, then finds the first one's reply.
        self.db.execute(
            upsert(self.db, AnsweredCall)
            .values(user_id=self.user_id, key=key, fingerprint=self.fingerprint, reply="")
            .on_conflict_do_nothing()
        )
        return self.db.get_one(AnsweredCall, (self.user_id, key))


async def _fingerprint(request: Request, caller: Caller) -> str:
    # A token that is tied to one course must not be replayed what another token was told.
    call = f"{caller.only_course_id} {request.url.path}?{request.url.query}"
    digest = hashlib.sha256(call.encode())
    # A form is compared field by field, since its boundary differs on every try.
    fields = sorted((await read_form(request)).multi_items(), key=lambda field: field[0])
    for name, value in fields:
        if isinstance(value, UploadFile):
            while chunk := await value.read(1 << 20):
                digest.update(chunk)
            await value.seek(0)
        else:
            digest.update(repr((name, value)).encode())
    if "json" in request.headers.get("Content-Type", ""):
        digest.update(await request.body())
    return digest.hexdigest()


async def _one_time_call(
    request: Request,
    db: Db,
    caller: TokenHolder,
    idempotency_key: Annotated[str | None, Header(max_length=200)] = None,
) -> OneTimeCall:
    key = idempotency_key or None
    return OneTimeCall(db, caller.id, key, await _fingerprint(request, caller) if key else "")


Once = Annotated[OneTimeCall, Depends(_one_time_call)]
