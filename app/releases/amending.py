"""A release that is the one before it, but for the answers that were decided since."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.audits.findings import best, findings_for
from app.errors import Conflict
from app.exams.models import Exam, Prompt
from app.marks.models import Scope
from app.marks.pins import pin_amended
from app.marks.reading import PromptMarks, prompt_marks_for
from app.marks.sheets import AMENDED, Sheet
from app.releases.changes import Change, changes_between, count_changes
from app.releases.editions import (
    LATEST,
    LIVE,
    Edition,
    edition_for,
    latest_release,
    proven_by,
    stored_verdict,
)
from app.releases.models import Decision, Release
from app.releases.service import pending_decisions, publish
from app.tables import random_stamp

NOTE = "Decisions on students’ requests"
_WHOSE = ("response", "student", "group")


@dataclass(frozen=True)
class Amendment:
    base: Release
    edition: Edition
    """Its stamp is equal for amendments that would publish the same."""
    decisions: list[Decision]
    changes: list[Change]
    rescaled: list[Prompt]
    """Their levels have changed since, so only a whole release can tell their decisions."""

    @property
    def overtaken(self) -> list[Decision]:
        """Those whose answer has been given another mark since, which is the one that goes out."""
        sheets = {sheet.prompt_id: sheet for sheet in self.edition.marks.sheets}
        return [
            one
            for one in self.decisions
            if sheets[one.grade.prompt_id].points_of(one.grade.response_id) != one.grade.points
        ]

    @property
    def loses_proof(self) -> bool:
        return bool(self.base.audits) and not self.edition.proofs


def amendment_for(db: Session, caller: Caller, exam: Exam) -> Amendment | None:
    """None while no decision waits."""
    pending = defaultdict(list)
    for decision in pending_decisions(db, exam):
        pending[decision.grade.prompt_id].append(decision)
    if not pending or (base := latest_release(db, exam)) is None:
        return None
    before = edition_for(db, caller, exam, LATEST, "viewed")
    sheets = dict(zip(before.marks.prompt_ids, before.marks.sheets, strict=True))
    decided = [prompt for prompt in before.prompts if prompt.id in pending]
    decisions, rescaled, versions = [], [], []
    for live in prompt_marks_for(db, caller, exam, decided):
        prompt = live.prompt
        if is_on_same_scale(sheets[prompt.id], prompt):
            sheets[prompt.id] = _amended(sheets[prompt.id], live, pending[prompt.id])
            decisions += pending[prompt.id]
            versions.append(live.sheet.version)
        else:
            rescaled.append(prompt)
    marks = replace(before.marks, sheets=list(sheets.values()))
    # A later check may be of students or marks that this release doesn't have.
    findings = findings_for(db, caller, exam, marks, [one.audit_id for one in before.proofs])
    stamp = hashlib.sha256(repr((base.stamp, versions)).encode()).hexdigest()
    edition = replace(before, release=None, marks=marks, stamp=stamp, **proven_by(best(findings)))
    return Amendment(base, edition, decisions, changes_between(before, edition), rescaled)


def is_on_same_scale(released: Sheet, prompt: Prompt) -> bool:
    """And by the same items, which a sheet's ticks go with. Wording may differ."""

    def marking(one: Sheet | Prompt) -> object:
        items = one.rubric and (one.rubric.ids, one.rubric.tally)
        return [level.points for level in one.scale], items

    return marking(released) == marking(prompt)


def _amended(released: Sheet, live: PromptMarks, decisions: list[Decision]) -> Sheet:
    hand, grades = live.hand, [decision.grade for decision in decisions]
    shared = [grade.response_id for grade in grades if grade.scope is Scope.TEXT]
    decided = np.isin(hand.roster.response, [grade.response_id for grade in grades])
    decided |= np.isin(hand.grade_id, [grade.id for grade in grades])
    covered = decided | (hand.roster.twins_of(shared) & ~hand.apart)
    ids = hand.roster.response[covered & ~hand.unsettled]
    ids, there, _ = np.intersect1d(released.response, ids, return_indices=True)
    here = np.searchsorted(live.sheet.response, ids)
    # A later grade that lowers a twin is no decision, so it waits for a whole release.
    goes = np.isin(ids, hand.roster.response[decided])
    goes |= live.sheet.level[here] >= released.level[there]
    here, there = here[goes], there[goes]
    arrays: dict[str, Any] = {
        name: one.copy() for name, one in released.arrays.items() if name not in _WHOSE
    }
    for name, array in arrays.items():
        array[there] = live.sheet.arrays[name][here]
    return replace(released, version=random_stamp(), model_key=AMENDED, **arrays)


def release_decisions(db: Session, caller: Caller, exam: Exam, shown: str | None = None) -> Release:
    """Needs `writing` and the exam's lock. `shown` is the stamp of the amendment that was meant."""
    amendment = amendment_for(db, caller, exam)
    if amendment is None:
        raise Conflict("No decision is waiting to be released.")
    edition = amendment.edition
    if not amendment.decisions:
        raise Conflict(
            f"The marking of “{amendment.rescaled[0].name[:80]}” has changed since the last "
            "release, so its decisions can go out only with a release of all the marks."
        )
    if shown not in (None, edition.stamp):
        raise Conflict("The decisions have changed since this page was shown. Reload to see how.")
    live = edition_for(db, caller, exam, LIVE, "exported")
    if _tell_the_same(edition, live):
        edition = replace(edition, stamp=live.stamp)
    freeze = pin_amended(db, amendment.base.freeze_id, edition.marks.sheets)
    verdict = stored_verdict(amendment.base)
    return publish(db, caller, edition, freeze, NOTE, amendment.decisions, verdict)


def _tell_the_same(one: Edition, other: Edition) -> bool:
    ours, theirs = one.marks, other.marks
    return (
        (one.proofs, ours.overall_rule) == (other.proofs, theirs.overall_rule)
        and [sheet.scale for sheet in ours.sheets] == [sheet.scale for sheet in theirs.sheets]
        and np.array_equal(ours.table.source, theirs.table.source)
        and np.array_equal(ours.confirmed, theirs.confirmed)
        and not count_changes(one, other)
    )
