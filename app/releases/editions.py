"""An edition: everything that is handed out about an exam's marks, live or as released."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.arrays import unpack
from app.audits.findings import Finding, best, findings_for
from app.errors import NotFound
from app.exams.models import Exam, Prompt, Response
from app.exams.service import exam_for, prompts_of
from app.marks.blindness import Way
from app.marks.exam_marks import ExamMarks, fingerprint
from app.marks.reading import marks_for
from app.readiness.service import readiness_of
from app.readiness.words import ReadyVerdict, verdict_on
from app.record.service import note_export
from app.releases.models import Release, ReleasedComment
from app.scoring.arrays import Ints
from app.scoring.audit.bounds import Unit

LIVE, LATEST = "live", "latest"
Which = Annotated[
    str,
    Field(
        pattern=r"^(live|latest|[1-9][0-9]{0,8})$",
        description="`live` for the marks as they stand, `latest`, or a release's number.",
    ),
]


class Proof(NamedTuple):
    audit_id: int
    statement: str


@dataclass(frozen=True)
class Edition:
    exam: Exam
    release: Release | None
    marks: ExamMarks
    prompts: list[Prompt]
    """One for each of the marks' sheets."""
    comments: dict[int, str]
    """By response id."""
    proofs: list[Proof]
    audited: Ints
    """The ids of the machine-marked responses that a proof speaks for."""
    audited_students: Ints
    """The ids of the students whose overall grade one speaks for."""
    stamp: str
    """Equal for editions that hold the same."""

    @property
    def which(self) -> str:
        return str(self.release.number) if self.release else LIVE

    @property
    def title(self) -> str:
        name = self.exam.name
        return f"{name}, release {self.release.number}" if self.release else name


def edition_for(db: Session, caller: Caller, exam: Exam, which: str, way: Way) -> Edition:
    release = None if which == LIVE else release_of(db, exam, which)
    if release:
        return released_edition(
            db, exam, release, marks_for(db, caller, exam, way, release.freeze_id)
        )
    return unreleased_edition(db, caller, exam, marks_for(db, caller, exam, way))


def exam_with(db: Session, caller: Caller, exam_id: int, which: str) -> Exam:
    """For reading that edition. A release can be read whatever is being done to the exam."""
    return exam_for(db, caller, exam_id, ready=which == LIVE)


def edition_to_export(db: Session, caller: Caller, exam_id: int, which: str) -> Edition:
    return edition_for(db, caller, exam_with(db, caller, exam_id, which), which, "exported")


def note_taken(db: Session, caller: Caller, edition: Edition, what: str, *, polled: bool) -> None:
    """Put it on record that `what`, made from this edition, was handed out."""
    of = f"of release {edition.release.number}" if edition.release else "as they stood"
    note_export(db, caller, edition.exam, f"{what}, from the marks {of}", polled=polled)


def latest_release(db: Session, exam: Exam) -> Release | None:
    newest = select(Release).where(Release.exam_id == exam.id).order_by(Release.number.desc())
    return db.scalar(newest.limit(1))


def release_of(db: Session, exam: Exam, which: str) -> Release:
    numbered = select(Release).where(Release.exam_id == exam.id)
    release = latest_release(db, exam) if which == LATEST else None
    if which.isdecimal():
        release = db.scalar(numbered.where(Release.number == int(which)))
    if release is None:
        raise NotFound("release")
    return release


def released_edition(db: Session, exam: Exam, release: Release, marks: ExamMarks) -> Edition:
    """`marks` are those of its freeze."""
    comments = select(ReleasedComment.response_id, ReleasedComment.text)
    return Edition(
        exam=exam,
        release=release,
        marks=marks,
        prompts=_prompts(db, exam, marks),
        comments=dict(db.execute(comments.where(ReleasedComment.release_id == release.id)).all()),
        proofs=[Proof(*stored) for stored in release.audits],
        stamp=release.stamp,
        **unpack(release.arrays),
    )


def unreleased_edition(db: Session, caller: Caller, exam: Exam, marks: ExamMarks) -> Edition:
    findings = best(findings_for(db, caller, exam, marks))
    commented = select(Response.id, Response.comment).where(
        Response.prompt_id.in_(marks.prompt_ids),
        Response.comment != "",
        Response.replaced_at.is_(None),
    )
    comments = {one.id: one.comment for one in db.execute(commented.order_by(Response.id))}
    proven = proven_by(findings)
    parts = (fingerprint(exam, marks), comments, proven["proofs"])
    return Edition(
        exam=exam,
        release=None,
        marks=marks,
        prompts=_prompts(db, exam, marks),
        comments=comments,
        **proven,
        stamp=hashlib.sha256(repr(parts).encode()).hexdigest(),
    )


def proven_by(findings: list[Finding]) -> dict[str, Any]:
    """The fields of an edition that tell what its checks prove."""
    return {
        "proofs": [Proof(finding.audit.id, finding.statement) for finding in findings],
        "audited": _vouched(findings, "response"),
        "audited_students": _vouched(findings, "student"),
    }


def _prompts(db: Session, exam: Exam, marks: ExamMarks) -> list[Prompt]:
    marked = set(marks.prompt_ids)
    return [prompt for prompt in prompts_of(db, exam) if prompt.id in marked]


def _vouched(findings: list[Finding], unit: Unit) -> Ints:
    parts = [finding.vouched for finding in findings if finding.audit.unit == unit]
    return np.unique(np.concatenate([np.zeros(0, np.int64), *parts]))


def verdict_for(db: Session, caller: Caller, edition: Edition) -> ReadyVerdict | None:
    """As it was at a release, or as it is now."""
    if edition.release is None:
        return verdict_on(readiness_of(db, caller, edition.exam))
    return stored_verdict(edition.release)


def stored_verdict(release: Release) -> ReadyVerdict | None:
    return ReadyVerdict.model_validate(release.verdict) if release.verdict else None
