"""Answer keys over REST."""

from typing import Annotated

from fastapi import APIRouter, Body

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.errors import NotFound
from app.exams.keys import key_of
from app.exams.service import prompt_for
from app.grading import keys
from app.scoring.text.keys.key import Key
from app.web.context import Db
from app.web.fields import Id

router = APIRouter(tags=["prompts"])


@router.get("/prompts/{prompt_id}/key", response_model_exclude_unset=True)
def get_key(db: Db, caller: TokenHolder, prompt_id: Id) -> Key:
    """A prompt's answer key as it was put, or 404 without one."""
    if key := key_of(prompt_for(db, caller, prompt_id)[1]):
        return key
    raise NotFound("key")


@router.put("/prompts/{prompt_id}/key", response_model_exclude_unset=True)
def set_key(db: Db, caller: TokenHolder, prompt_id: Id, key: Annotated[Key, Body()]) -> Key:
    """Set the answer key. Another key ends the prompt's freeze, and every bound that covers it."""
    with writing(db):
        keys.set_key(db, *prompt_for(db, caller, prompt_id, Can.SET_UP), key)
    return key


@router.delete("/prompts/{prompt_id}/key", status_code=204)
def remove_key(db: Db, caller: TokenHolder, prompt_id: Id) -> None:
    """Remove the answer key. Its marks go, with the prompt's freeze and bounds.

    Capitals go on mattering if they did.
    """
    with writing(db):
        keys.set_key(db, *prompt_for(db, caller, prompt_id, Can.SET_UP), None)
