"""The queue that is fair to those who didn't ask: answers that upheld requests put in doubt."""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
from sqlalchemy import Select, select

from app.caching import remember
from app.exams.models import Prompt, Response
from app.exams.service import prompts_of
from app.grading.verdicts import OutOfDate, Verdict
from app.handback.deciding import DecisionQueue, given_now
from app.handback.models import RegradeRequest
from app.marks.hand_marks import HandMarks, hand_marks, is_kept
from app.marks.learner import pool_of
from app.marks.models import Grade, Kind
from app.marks.reading import prompt_marks_for
from app.marks.roster import NO_ROW
from app.marks.sheets import Sheet
from app.queues.queue import Card
from app.releases.models import Decision
from app.scoring.arrays import Flags, Floats, Ints
from app.scoring.learner.grouping import ALIKE
from app.scoring.review.follow_up import DOUBTFUL, NEAR, chance_too_low, nearness_to_upheld


@dataclass(frozen=True, kw_only=True)
class FollowUpCard(Card):
    released: Decimal | None
    given: Decimal | None
    """What a person or the key gives the answer."""


def upheld_in(exam_id: int) -> Select[Grade]:
    on_request = select(Grade).join(Decision).join(RegradeRequest)
    ours = on_request.where(RegradeRequest.exam_id == exam_id, is_kept())
    return ours.where(Grade.points > RegradeRequest.points)


class FollowUp(DecisionQueue):
    def grades(self) -> Select[Grade]:
        return self.untold(on_request=False)

    def wants_grade(self, hand: HandMarks) -> Flags:
        regrades = [one.id for one in hand.grades.values() if one.kind is Kind.REGRADE]
        is_seen_to = np.isin(hand.grade_id, regrades) | hand.roster.twins_of(self.asked)
        has_text = hand.roster.row != NO_ROW
        return np.asarray(has_text & ~is_seen_to & ~hand.apart & self.may_decide(hand))

    def next_id(self, avoid: Ints) -> int | None:
        upheld = set(self.db.scalars(upheld_in(self.exam.id).with_only_columns(Grade.prompt_id)))
        for prompt in prompts_of(self.db, self.exam):
            if prompt.id not in upheld - self._closed or prompt.id not in self._released:
                continue
            hand = hand_marks(self.db, prompt)
            doubt = self._doubt(prompt, hand) * self.wants_grade(hand)
            if (doubt := doubt * ~hand.roster.twins_of(avoid)).any():
                return int(hand.roster.response[doubt.argmax()])
        return None

    def _doubt(self, prompt: Prompt, hand: HandMarks) -> Floats:
        """For each response, how many students a look is expected to put right; 0 if too few."""
        released = self._released[prompt.id]
        version = (hand.version, released.version)
        return remember(("follow-up", prompt.ref), version, lambda: self._weigh(prompt, hand))

    def _weigh(self, prompt: Prompt, hand: HandMarks) -> Floats:
        db, roster = self.db, hand.roster
        points = np.array([float(level.points) for level in prompt.scale])
        given = _released_points(self._released[prompt.id], roster.response)
        given = np.where(hand.unsettled | np.isnan(given), given, points[hand.level])

        def as_marked(grades: Select[Grade]) -> dict[int, int]:
            """The level by row, of the answers that these grades were given to."""
            ids = db.scalars(grades.with_only_columns(Grade.response_id)).all()
            theirs = np.isin(roster.response, ids) & (roster.row != NO_ROW) & ~hand.unsettled
            return dict(zip(roster.row[theirs].tolist(), hand.level[theirs].tolist(), strict=True))

        upheld = as_marked(upheld_in(self.exam.id))
        decided = as_marked(
            select(Grade).join(Decision).filter_by(exam_id=self.exam.id).where(is_kept())
        )
        # The card has offered each decision to the identical answers.
        places = np.flatnonzero(~np.isin(roster.row, [NO_ROW, *decided]) & ~np.isnan(given))
        doubt, rows, given = np.zeros(len(given)), roster.row[places], given[places]
        if not upheld or len(places) == 0:
            return doubt
        # Only this model learns from the decisions, so they move no mark that nobody has read.
        (marks,) = prompt_marks_for(db, self.caller, self.exam, [prompt])
        model = replace(marks, hand=hand.also_taught(decided)).model(db)
        chance = chance_too_low(model, rows, given, points)
        chance *= (hand.left_open | hand.confirmed)[places] & (chance >= DOUBTFUL)
        won = points[list(upheld.values())]
        near = nearness_to_upheld(pool_of(db, prompt, hand), rows, given, np.array([*upheld]), won)
        doubt[places] = (
            np.maximum(chance, near * (near >= (NEAR if model.ready else ALIKE)))
            * roster.counts[rows]
        )
        return doubt

    def _released_mark(self, prompt_id: int, response_id: int) -> Decimal | None:
        sheet = self._released.get(prompt_id)
        return sheet.points_of(response_id) if sheet else None

    def card_for(self, response: Response, hand: HandMarks, place: int) -> FollowUpCard:
        return FollowUpCard(
            **vars(super().card_for(response, hand, place)),
            released=self._released_mark(response.prompt_id, response.id),
            given=given_now(response.prompt, hand, place),
        )

    def decide(self, verdict: Verdict) -> Grade:
        """Needs `writing`."""
        if verdict.response_id in self.asked:
            raise OutOfDate("That student has asked for another look, so decide it in the inbox.")
        if self._released_mark(verdict.prompt.id, verdict.response_id) is None:
            raise OutOfDate("That answer has no released mark to look at again.")
        return self.store(verdict, None)


def _released_points(sheet: Sheet, ids: Ints) -> Floats:
    """NaN for a response that has no mark there."""
    points = np.full(len(ids), np.nan)
    _, here, there = np.intersect1d(ids, sheet.response, return_indices=True)
    # The extra last place is where NO_LEVEL points.
    worth = np.array([*(float(level.points) for level in sheet.scale), np.nan])
    points[here] = worth[sheet.level[there]]
    return points
