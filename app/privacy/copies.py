"""Removes what was copied or computed from a student's data, wherever it has got to."""

import hashlib
from collections.abc import Mapping, Sequence

from sqlalchemy import CompoundSelect, delete, func, or_, select, union, update
from sqlalchemy.orm import Session

from app.accounts.models import AnsweredCall, Membership, Role
from app.exams.models import Embedding, Exam, Example, Prompt, Response, Student
from app.exams.service import lock_exam
from app.grading.models import ReusableComment
from app.handback.models import RegradeRequest, SavedReply
from app.marks.embeddings import digest_of
from app.marks.models import Grade, StoredSheet
from app.record.models import Event
from app.releases.models import Decision, GradebookFile, ReleasedComment
from app.scoring.text.twins import twin_key
from app.tables import Ref
from app.uploads.models import Upload


def examples_from(db: Session, student_id: int) -> Sequence[Example]:
    """With those by the same id from exams that are gone, in courses of the same owners."""
    student = db.get_one(Student, student_id)
    own = Example.source_response_id.in_(select(Response.id).filter_by(student_id=student_id))
    found = [*db.scalars(select(Example).where(own))]
    if student.attempt == 1:
        courses = _courses_of_same_owners(db, db.get_one(Exam, student.exam_id).course_id)
        orphans = select(Example).filter_by(author=_author(student.key)).join(Prompt).join(Exam)
        found += db.scalars(orphans.where(Exam.course_id.in_(courses)))
    return found


def _courses_of_same_owners(db: Session, course_id: int) -> list[int]:
    owning = select(Membership.user_id).filter_by(role=Role.OWNER)
    owners = db.scalars(owning.filter_by(course_id=course_id)).all()
    theirs = owning.with_only_columns(Membership.course_id).where(Membership.user_id.in_(owners))
    by_all = theirs.group_by(Membership.course_id).having(func.count() == len(owners))
    return [course_id, *db.scalars(by_all)]


def _author(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def delete_for_good(db: Session, exam: Exam) -> None:
    """Its examples outlast it, so each first gets a note of who wrote it."""
    given = select(Example, Student.key).join_from(Example, Response).join(Student)
    for example, key in db.execute(given.where(Student.exam_id == exam.id)).all():
        example.author = _author(key)
    db.flush()
    db.delete(exam)


def remove_examples(db: Session, student_id: int) -> list[str]:
    """Returns their texts. One that marks someone else's answer stays, in that student's words."""
    examples = examples_from(db, student_id)
    texts = [example.text for example in examples]
    for example in examples:
        lock_exam(db, db.get_one(Prompt, example.prompt_id).exam_id)
        prompt = db.get_one(Prompt, example.prompt_id, populate_existing=True)
        key = twin_key(example.text, case_sensitive=prompt.case_sensitive)
        others = select(Response.id, Response.text).where(
            Response.prompt_id == prompt.id,
            Response.student_id != student_id,
            Response.replaced_at.is_(None),
        )
        for response_id, text in db.execute(others.order_by(Response.id)).all():
            if text and twin_key(text, case_sensitive=prompt.case_sensitive) == key:
                example.source_response_id, example.text, example.author = response_id, text, None
                break
        else:
            db.delete(example)
        prompt.touch(pool=True)
    return texts


def remove_reusable_comments(db: Session, student_id: int) -> None:
    """Those that were written for this student, and given to nobody else."""
    own = Response.student_id == student_id
    now = select(Response.prompt_id, Response.comment).where(own, Response.comment.is_not(None))
    released = select(Response.prompt_id, ReleasedComment.text).join(Response).where(own)
    for prompt_id, text in {*db.execute(now), *db.execute(released)}:
        shared = select(Response.id).filter_by(prompt_id=prompt_id, comment=text).where(~own)
        if db.scalar(shared.limit(1)) is None:
            here = or_(
                ReusableComment.prompt_id == prompt_id, ReusableComment.first_prompt_id == prompt_id
            )
            db.execute(delete(ReusableComment).where(here, ReusableComment.text == text))


def remove_saved_replies(db: Session, exam: Exam, student_id: int) -> None:
    """Likewise."""
    given = select(Decision.reply).join(RegradeRequest).join(Response)
    given, own = given.where(Decision.exam_id == exam.id), Response.student_id == student_id
    theirs = SavedReply.text.in_(given.where(own)) & SavedReply.text.not_in(given.where(~own))
    db.execute(delete(SavedReply).where(SavedReply.exam_id == exam.id, theirs))


def digests_in(db: Session, exam: Exam) -> dict[str, bytes]:
    """By text, for its embedded answers: most of the work of `remove_embeddings`, with no lock."""
    embedded = select(Prompt.id).where(Prompt.exam_id == exam.id, Prompt.encoder.is_not(None))
    texts = db.scalars(select(Response.text).where(Response.prompt_id.in_(embedded)))
    return {text: digest_of(text) for text in set(texts) if text}


def remove_embeddings(db: Session, texts: Sequence[str], known: Mapping[str, bytes]) -> None:
    """Call once the responses are gone. Embeddings travel with examples, and outlast them."""
    digests = set(map(digest_of, texts))
    holders = select(Embedding.prompt_id).where(Embedding.digest.in_(digests)).distinct()
    for prompt_id in db.scalars(holders).all():
        remaining = [
            *db.scalars(select(Response.text).filter_by(prompt_id=prompt_id)),
            *db.scalars(select(Example.text).filter_by(prompt_id=prompt_id)),
        ]
        unused = digests - {known.get(text) or digest_of(text) for text in remaining if text}
        db.execute(
            delete(Embedding).filter_by(prompt_id=prompt_id).where(Embedding.digest.in_(unused))
        )


def remove_waiting_files(db: Session, exam: Exam) -> None:
    """Any of the course's files may list the student, and one line can't be cut from them."""
    waiting = or_(Upload.exam_id.is_(None), Upload.exam_id == exam.id)
    db.execute(delete(Upload).where(Upload.course_id == exam.course_id, waiting))
    exams = select(Exam.id).where(Exam.course_id == exam.course_id)
    db.execute(delete(GradebookFile).where(GradebookFile.exam_id.in_(exams)))


def void_kept_replies(db: Session, exam: Exam) -> None:
    """Of all who have worked in the course. The keys stay spent, so no repeat acts twice."""
    people: CompoundSelect[int] = union(
        select(Membership.user_id).filter_by(course_id=exam.course_id),
        select(Event.user_id).filter_by(course_id=exam.course_id),
        select(Grade.user_id).join(Prompt).where(Prompt.exam_id == exam.id),
    )
    theirs = update(AnsweredCall).where(AnsweredCall.user_id.in_(people))
    db.execute(theirs.values(fingerprint="", reply=""))


def remembered_rows(db: Session, exam: Exam, attempts: Sequence[Student]) -> set[Ref]:
    """Those whose entries in the cache may hold the student's words or marks."""
    examples = [example for one in attempts for example in examples_from(db, one.id)]
    reusing = Prompt.id.in_({example.prompt_id for example in examples})
    prompts = select(Prompt.id).where((Prompt.exam_id == exam.id) | reusing)
    ids = {
        Prompt: prompts,
        StoredSheet: select(StoredSheet.id).join(Prompt).where(Prompt.exam_id == exam.id),
        Upload: select(Upload.id).filter_by(course_id=exam.course_id),
    }
    return {exam.ref, *((table, one) for table, some in ids.items() for one in db.scalars(some))}
