"""Another system's record against human grades, over REST."""

from fastapi import APIRouter, UploadFile
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.exams.service import exam_for
from app.planning import history
from app.planning.api.overall import Column
from app.web.context import Db
from app.web.fields import Id, Listing, Points

router = APIRouter(tags=["review"])


class RecordOut(BaseModel):
    prompt: Id
    levels: list[Points]
    past_pairs: int = Field(description="From uploaded history.")
    random_pairs: int = Field(description="From this exam's responses that were drawn at random.")
    counts: list[list[int]] = Field(description="The system's level by the human's.")


class HistoryOut(BaseModel):
    left_out: list[str] = Field(description="The file's prompts that this exam doesn't have.")


@router.get("/exams/{exam_id}/confusion")
def get_confusion(db: Db, caller: TokenHolder, exam_id: Id) -> Listing[RecordOut]:
    """A confusion matrix for each prompt that another system marked."""
    return Listing(
        items=[
            RecordOut(
                **{**vars(one), "prompt": one.prompt.id},
                levels=[level.points for level in one.prompt.scale],
            )
            for one in history.records_of(db, caller, exam_for(db, caller, exam_id))
        ]
    )


@router.put("/exams/{exam_id}/history")
def set_history(
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    file: UploadFile,
    predicted_column: Column = None,
    score_column: Column = None,
) -> HistoryOut:
    """Upload past marks by the other system and a human.

    The columns are `prompt`, `predicted`, `score` and, if you have it, `student`.
    """
    exam_for(db, caller, exam_id, Can.SET_UP)
    past = history.read_history(file.file.read(), predicted_column, score_column)
    with writing(db):
        left_out = history.set_history(db, exam_for(db, caller, exam_id, Can.SET_UP), past)
    return HistoryOut(left_out=left_out)


@router.delete("/exams/{exam_id}/history", status_code=204)
def forget_history(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Remove the other system's past marks."""
    with writing(db):
        history.forget_history(db, exam_for(db, caller, exam_id, Can.SET_UP))
