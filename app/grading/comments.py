"""A question's reusable comments. Changes need `writing`, and a prompt looked up within it."""

from collections import defaultdict

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.errors import Invalid
from app.exams.models import Exam, Prompt
from app.grading.models import ReusableComment

MAX_REUSABLE = 200


def reusable_comments(db: Session, prompt: Prompt) -> list[ReusableComment]:
    query = select(ReusableComment).where(ReusableComment.prompt_id == prompt.id)
    return list(db.scalars(query.order_by(ReusableComment.id)))


def reusable_by_prompt(db: Session, exam: Exam) -> dict[int, list[ReusableComment]]:
    query = select(ReusableComment).join(Prompt).where(Prompt.exam_id == exam.id)
    by_prompt = defaultdict(list)
    for comment in db.scalars(query.order_by(ReusableComment.id)):
        by_prompt[comment.prompt_id].append(comment)
    return by_prompt


def keep_for_reuse(db: Session, prompt: Prompt, text: str) -> None:
    kept = [comment.text for comment in reusable_comments(db, prompt)]
    if text in kept:
        return
    if len(kept) >= MAX_REUSABLE:
        raise Invalid(f"A question keeps at most {MAX_REUSABLE} reusable comments. Remove one.")
    db.add(ReusableComment(prompt_id=prompt.id, text=text))


def stop_reusing(db: Session, prompt: Prompt, comment_id: int) -> None:
    db.execute(
        delete(ReusableComment).where(
            ReusableComment.prompt_id == prompt.id, ReusableComment.id == comment_id
        )
    )


def reuse_comments(db: Session, prompt: Prompt, earlier: Prompt) -> None:
    """As many of the earlier question's as there is room for."""
    kept = {comment.text for comment in reusable_comments(db, prompt)}
    new = [comment for comment in reusable_comments(db, earlier) if comment.text not in kept]
    db.add_all(
        ReusableComment(
            prompt_id=prompt.id, text=one.text, first_prompt_id=one.first_prompt_id or earlier.id
        )
        for one in new[: MAX_REUSABLE - len(kept)]
    )
