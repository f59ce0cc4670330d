"""A response's comment and flag over REST."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.exams.service import response_for
from app.grading import notes
from app.web.context import Db
from app.web.fields import Id, Prose

router = APIRouter(tags=["grading"])


class CommentIn(BaseModel):
    comment: Prose | None = Field(description="Null or empty removes it.")


class FlagIn(BaseModel):
    flag: Prose | None = Field(description="A note, which may be empty. Null takes the flag off.")


class NotesOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: Id
    comment: str | None
    flag: str | None


@router.put("/responses/{response_id}/comment")
def set_comment(db: Db, caller: TokenHolder, response_id: Id, body: CommentIn) -> NotesOut:
    """Set the comment that goes to this student with their mark."""
    with writing(db):
        _, response = response_for(db, caller, response_id, Can.GRADE)
        notes.set_comment(response, body.comment)
    return NotesOut.model_validate(response)


@router.put("/responses/{response_id}/flag")
def set_flag(db: Db, caller: TokenHolder, response_id: Id, body: FlagIn) -> NotesOut:
    """Flag a response for the course's graders. Students never see the note."""
    with writing(db):
        _, response = response_for(db, caller, response_id, Can.GRADE)
        notes.set_flag(response, body.flag)
    return NotesOut.model_validate(response)
