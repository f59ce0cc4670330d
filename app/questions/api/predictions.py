"""Marks for new text over REST."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.errors import Invalid
from app.exams.service import prompt_for
from app.questions.predicting import SURE, Predicted, predict
from app.scoring.learner.flags import Flag
from app.web.context import Db
from app.web.fields import Id, Listing, Points, Prose

router = APIRouter(tags=["predictions"])

MOST_TEXTS = 1000
_FLAGS = ", ".join(f"`{str(flag.name).lower()}`" for flag in Flag)


class TextIn(BaseModel):
    """One of the two."""

    text: Prose | None = None
    texts: list[Prose] | None = Field(default=None, max_length=MOST_TEXTS)


class PredictionOut(BaseModel):
    points: Points | None = Field(description="Null while there are too few grades.")
    source: str = Field(description="`twin`, `rule`, `key`, `model`, `external` or `none`.")
    confidence: float | None = Field(description="The machine's own estimate, for its marks.")
    items: list[Id] | None = Field(description="The rubric items ticked. Null for points alone.")
    feedback: str = Field(description="The level's text, or which items were met and missed.")
    model: str | None = Field(
        default=None, description="Names the fitted model, where the source is `model`."
    )
    needs_review: bool = Field(default=False, description="Whether a person should look.")
    reasons: list[str] = Field(
        default=[],
        description=f"Why: `unmarked`, `unsure` (a confidence below {SURE}), or any of the model's "
        f"flags, which are {_FLAGS}.",
    )

    @classmethod
    def of(cls, found: Predicted) -> "PredictionOut":
        return cls(
            points=found.level.points if found.level else None,
            source=found.source.name.lower(),
            confidence=found.confidence and round(found.confidence, 4),
            items=found.outcome.ids if found.outcome else None,
            feedback=str(found.outcome or (found.level.feedback if found.level else "")),
            model=found.model,
            needs_review=bool(doubts := found.doubts),
            reasons=doubts,
        )


@router.post("/prompts/{prompt_id}/predictions")
def score_text(
    db: Db, caller: TokenHolder, once: Once, prompt_id: Id, body: TextIn
) -> PredictionOut | Listing[PredictionOut]:
    """The mark that a `text` would get if it were uploaded now, or those of `texts` in order.

    No text is stored or sent to a reader, and no audit covers the marks. It gives 503 if a text
    needs the model, and the model's encoder can't be loaded.
    """
    exam, prompt = prompt_for(db, caller, prompt_id)
    if (body.text is None) == (body.texts is None):
        raise Invalid("Send either `text` or `texts`.")
    texts = (body.texts or []) if body.text is None else [body.text]
    items = [PredictionOut.of(one) for one in predict(db, caller, exam, prompt, texts)]
    reply = items[0] if body.texts is None else Listing[PredictionOut](items=items)
    # Without a key there is nothing to store, and so no need of the write lock.
    return once.run(type(reply), lambda: reply) if once.key else reply
