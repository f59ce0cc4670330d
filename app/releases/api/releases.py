"""Releases over REST."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, Field

from app.accounts.auth import TokenHolder
from app.accounts.idempotency import Once
from app.accounts.permissions import Can
from app.exams.models import Student
from app.exams.service import exam_for
from app.marks.blindness import refuse_auditor
from app.readiness.words import ReadyVerdict
from app.releases import service
from app.releases.api.paging import MAX_PAGE
from app.releases.changes import Change, ChangeKind, with_students
from app.releases.editions import (
    LATEST,
    Proof,
    Which,
    edition_to_export,
    exam_with,
    note_taken,
    release_of,
    stored_verdict,
)
from app.releases.models import Release
from app.web.context import Db
from app.web.fields import Id, Listing, Prose, Total

router = APIRouter(tags=["releases"])


class ReleaseIn(BaseModel):
    note: Prose = ""


class ProofOut(BaseModel):
    id: Id
    statement: str


class ReleaseOut(BaseModel):
    number: int
    created_at: datetime
    released_by: str
    note: str
    audits: list[ProofOut] = Field(description="What they proved then. Empty if unchecked.")
    verdict: ReadyVerdict | None = Field(description="Whether the marks were ready then.")
    changes: int = Field(description="How many there are since the release before.")

    @classmethod
    def of(cls, release: Release) -> "ReleaseOut":
        proofs = (Proof(*stored) for stored in release.audits)
        return cls(
            number=release.number,
            created_at=release.created_at,
            released_by=release.user.email,
            note=release.note,
            audits=[ProofOut(id=proof.audit_id, statement=proof.statement) for proof in proofs],
            verdict=stored_verdict(release),
            changes=release.changes,
        )


class ReleaseChangeOut(BaseModel):
    student: str
    prompt: str | None = Field(description="Null for a student's total or overall grade.")
    kind: ChangeKind
    old_points: Total | None
    points: Total | None
    old_band: str | None
    band: str | None

    @classmethod
    def of(cls, student: Student, change: Change) -> "ReleaseChangeOut":
        return cls(
            student=student.key,
            prompt=change.prompt.name if change.prompt else None,
            kind=change.kind,
            old_points=change.old,
            points=change.new,
            old_band=change.old_band,
            band=change.new_band,
        )


@router.post("/exams/{exam_id}/releases", status_code=201)
def create_release(
    db: Db, caller: TokenHolder, once: Once, exam_id: Id, sent: ReleaseIn | None = None
) -> ReleaseOut:
    """Release the marks, ready or not, with their verdict. 409 if nothing is new since the last."""

    def release() -> ReleaseOut:
        exam = exam_for(db, caller, exam_id, Can.RELEASE)
        return ReleaseOut.of(service.release(db, caller, exam, sent.note if sent else ""))

    return once.run(ReleaseOut, release)


@router.get("/exams/{exam_id}/releases")
def list_releases(db: Db, caller: TokenHolder, exam_id: Id) -> Listing[ReleaseOut]:
    """An exam's releases, newest first."""
    releases = service.releases_for(db, caller, exam_with(db, caller, exam_id, LATEST))
    return Listing(items=[ReleaseOut.of(release) for release in releases])


@router.get("/exams/{exam_id}/releases/{release}")
def get_release(
    db: Db, caller: TokenHolder, exam_id: Id, release: Annotated[Which, Path()]
) -> ReleaseOut:
    """A release, by its number or `latest`. Its marks are at `scores?release=`."""
    exam = exam_with(db, caller, exam_id, release)
    refuse_auditor(db, caller, exam)
    return ReleaseOut.of(release_of(db, exam, release))


@router.get("/exams/{exam_id}/releases/{release}/changes")
def list_changes(
    request: Request,
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    release: Annotated[Which, Path()],
    start: Annotated[int, Query(ge=0, le=10**9, description="Set by `next`.")] = 0,
) -> Listing[ReleaseChangeOut]:
    """What a release changed since the one before; for `live`, what the next would."""
    edition = edition_to_export(db, caller, exam_id, release)
    changes, end = service.changes_in(db, caller, edition), start + MAX_PAGE
    note_taken(db, caller, edition, "a list of changes over REST", polled=True)
    own = request.url_for("list_changes", exam_id=exam_id, release=edition.which)
    return Listing(
        items=[
            ReleaseChangeOut.of(student, change)
            for student, change in with_students(db, changes[start:end])
        ],
        next=str(own.include_query_params(start=end)) if end < len(changes) else None,
    )
