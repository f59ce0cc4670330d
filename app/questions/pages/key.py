"""The key's editor. It is one fragment, which any page can fetch with htmx."""

from typing import Annotated, Any, Literal

from fastapi import Form, Request, Response

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.db import writing
from app.errors import Conflict, Invalid
from app.exams.keys import key_of, suggestion_for
from app.exams.service import prompt_for
from app.grading.keys import is_change, set_key
from app.marks.holds import frozen_prompt_ids
from app.questions.key_form import KeyFields, Typed
from app.questions.key_preview import preview
from app.web.context import Db
from app.web.fields import Id
from app.web.forms import refuse_stale, stamp
from app.web.pages import from_htmx, page_router, render

router = page_router()


class KeyForm(KeyFields):
    do: Literal["preview", "save", "remove"] = "preview"
    accept: Typed = ""
    """An answer to add to the fields. After a tab may come the item that it is like."""
    ends_check: bool = False
    seen: str | None = None


def _show(
    request: Request,
    db: Db,
    caller: SignedIn,
    prompt_id: int,
    fields: KeyFields | None,
    template: str = "questions/_key.html",
    **state: Any,
) -> Response:
    """Without `fields`: the saved key, or else what the model answer suggests."""
    exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
    if fields is None:
        key = key_of(prompt) or suggestion_for(prompt)
        fields = KeyFields.of(key) if key else KeyFields(words=prompt.reference[:2000])
        state["suggested"] = key is not None and not prompt.key
    lines, problem, unsaved = [], "", False
    try:
        key = fields.key()
        unsaved = is_change(prompt, key)
        lines = preview(db, caller, exam, prompt, key)
    except (Invalid, Conflict) as refusal:
        problem = refusal.message
    return render(
        request,
        template if from_htmx(request) else "questions/key.html",
        exam=exam,
        prompt=prompt,
        fields=fields,
        lines=lines,
        problem=problem,
        unsaved=unsaved,
        state=state,
        seen=getattr(fields, "seen", None) or stamp(key_of(prompt)),
    )


@router.get("/prompts/{prompt_id}/key")
def editor(request: Request, db: Db, caller: SignedIn, prompt_id: Id) -> Response:
    return _show(request, db, caller, prompt_id, None)


@router.post("/prompts/{prompt_id}/key/preview")
def while_typing(
    request: Request, db: Db, caller: SignedIn, prompt_id: Id, form: Annotated[KeyFields, Form()]
) -> Response:
    return _show(request, db, caller, prompt_id, form, "questions/_key_preview.html")


@router.post("/prompts/{prompt_id}/key")
def change(
    request: Request, db: Db, caller: SignedIn, prompt_id: Id, form: Annotated[KeyForm, Form()]
) -> Response:
    if form.do == "preview":
        text, _, like = form.accept.partition("\t")
        if text:
            form.accept_also(text, like)
        return _show(request, db, caller, prompt_id, form, accepted=text)
    with writing(db):
        exam, prompt = prompt_for(db, caller, prompt_id, Can.SET_UP)
        refuse_stale(form.seen, key_of(prompt), "The key")
        key = form.key() if form.do == "save" else None
        is_frozen = prompt.id in frozen_prompt_ids(db, exam)
        must_ask = is_frozen and is_change(prompt, key) and not form.ends_check
        if not must_ask:
            set_key(db, exam, prompt, key)
    if must_ask:
        return _show(request, db, caller, prompt_id, form, asking=form.do)
    return _show(request, db, caller, prompt_id, None, done=form.do)
