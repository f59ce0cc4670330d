"""The job that reads a platform's roster and column, and sends the scores that are waiting.

It goes in rounds: read the column, settle each waiting score against it, and send some. A score has
arrived only when a reading shows it. So after any fault the job simply starts again.
"""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.db import is_passing, stop_reading, writing
from app.errors import Refusal
from app.exams.service import lock_exam
from app.jobs import Jobs, job, step, stop_if_asked
from app.lti import keys, linking, passback, roster, staff
from app.lti.messages import Column, Result
from app.lti.models import Activity, Delivery, Learner
from app.lti.platforms import client_for
from app.lti.services import Busy, Refused, Services
from app.points import from_units, to_units
from app.settings import Settings
from app.tables import now

EXCHANGE = "exchange with a platform"
ROUND_SECONDS = 30.0
"""So long at most lies between looking for an edit in the gradebook and sending a score."""
BETWEEN_TRIES_SECONDS = 1.1
"""Moodle refuses a second score within the same second."""
MOST_TRIES = 4
SHORTEST_WAIT, LONGEST_WAIT = timedelta(seconds=2), timedelta(minutes=10)
GIVEN_UP_AFTER = timedelta(days=1)
PATIENCE_SECONDS = 3.0

log = logging.getLogger(__name__)


class _Overtaken(Exception):
    """The activity is gone, or other work has been asked of it."""


def start(db: Session, jobs: Jobs, activity_id: int, *, wait: bool = False) -> None:
    """With `wait`, a quick platform has been read by the time that this returns."""
    stop_reading(db)
    jobs.start(EXCHANGE, activity_id)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while wait and time.monotonic() < deadline:
        is_due = db.scalar(select(Activity.due_at).filter_by(id=activity_id))
        stop_reading(db)
        if not is_due:
            return
        time.sleep(0.1)


def _activities_due(db: Session, _settings: Settings) -> Sequence[int]:
    return db.scalars(select(Activity.id).where(Activity.due_at <= now())).all()


@contextmanager
def services_for(db: Session, activity: Activity) -> Iterator[Services]:
    platform, key = activity.lms_course.platform, keys.signing_key(db)
    stop_reading(db)
    with client_for(platform.issuer) as client:
        yield Services(client, key, platform, activity)


@job(EXCHANGE, due=_activities_due)
@step
def _exchange(db: Session, activity_id: int) -> None:
    activity = linking.lock_activity(db, activity_id)
    if activity is None or activity.asked_at is None:
        return
    run = _Run(db, activity, activity.asked_at)
    try:
        run.end(run.attempt())
    except _Overtaken:
        return


class _Run:
    def __init__(self, db: Session, activity: Activity, asked_at: datetime) -> None:
        self.db, self.activity, self.asked_at = db, activity, asked_at

    @contextmanager
    def changing(self) -> Iterator[None]:
        with writing(self.db):
            if exam_id := self.activity.exam_id:
                lock_exam(self.db, exam_id)
            current = linking.lock_activity(self.db, self.activity.id)
            if current is None or current.asked_at != self.asked_at:
                raise _Overtaken
            yield

    def attempt(self) -> Refusal | None:
        try:
            if linking.exam_of(self.db, self.activity):
                with services_for(self.db, self.activity) as services:
                    self.read_roster(services)
                    self.deliver(services)
        except Refusal as refusal:
            return refusal
        except Exception as error:
            if is_passing(error) or isinstance(error, _Overtaken):
                raise
            log.exception("The exchange for activity %d failed.", self.activity.id)
            self.db.rollback()
            return Refused("Something went wrong on the server.")
        return None

    def end(self, refusal: Refusal | None) -> None:
        activity, spent = self.activity, now() - self.asked_at
        with self.changing():
            activity.problem = refusal.message if refusal else ""
            is_worth_more = spent < GIVEN_UP_AFTER and passback.is_sending(self.db, activity)
            if isinstance(refusal, Busy) and is_worth_more:
                wait = max(SHORTEST_WAIT, spent / 10, timedelta(seconds=refusal.wait_seconds))
                activity.due_at = now() + min(wait, LONGEST_WAIT)
            else:
                reason = activity.problem or "The exam was deleted, or sending is not allowed."
                passback.fail_waiting(self.db, activity, reason)
                activity.read_at, activity.asked_at, activity.due_at = now(), None, None

    def read_roster(self, services: Services) -> None:
        activity = self.activity
        people = services.people(activity.roster_url) if activity.roster_url else None
        with self.changing():
            if people is not None:
                roster.store(self.db, activity, people)
            roster.match(self.db, activity)
        if people is not None:
            with writing(self.db):
                staff.follow_roster(self.db, activity.lms_course, people)

    def deliver(self, services: Services) -> None:
        while (url := self.activity.column_url) and passback.is_allowed(self.activity):
            column, results = services.column(url), services.results(url)
            with self.changing():
                if linking.exam_of(self.db, self.activity) is None:
                    return
                waiting = self.settle(column, results)
            if not waiting:
                return
            if any(learner.tries for learner in waiting):
                time.sleep(BETWEEN_TRIES_SECONDS)
            deadline = time.monotonic() + ROUND_SECONDS
            # One whose score always fails holds up nobody else's.
            for learner in sorted(waiting, key=lambda one: one.tries):
                stop_if_asked()
                self.send(services, url, column.maximum, learner)
                if time.monotonic() > deadline:
                    break

    def settle(self, column: Column, results: list[Result]) -> list[Learner]:
        """Note what the gradebook has, and return those whose score is still to be sent."""
        activity, maximum = self.activity, from_units(to_units(column.maximum))
        if maximum != activity.column_maximum:
            passback.fail_waiting(self.db, activity, "The column changed after the preview.")
        activity.column_label, activity.column_maximum = column.label, maximum
        found = {
            result.subject: passback.scaled(result.score, result.maximum or maximum, maximum)
            for result in results
            if result.score is not None and maximum
        }
        learners = roster.learners_of(self.db, activity)
        for learner in learners:
            learner.found = found.get(learner.subject)
            _settle(learner)
        return [learner for learner in learners if learner.delivery is Delivery.WAITING]

    def send(self, services: Services, url: str, maximum: Decimal, learner: Learner) -> None:
        still_waiting = (
            update(Learner)
            .filter_by(id=learner.id, delivery=Delivery.WAITING, wanted=learner.wanted)
            .execution_options(synchronize_session=False)
        )
        with self.changing():
            trying = still_waiting.values(tries=Learner.tries + 1, reason="")
            if not self.db.scalar(trying.returning(Learner.id)) or learner.wanted is None:
                return
        try:
            over_edit = passback.is_edited(learner)
            services.send(url, learner.subject, learner.wanted, maximum, over_edit=over_edit)
        except (Refused, Busy) as refusal:
            with writing(self.db):
                self.db.execute(still_waiting.values(reason=refusal.message))
            if isinstance(refusal, Busy):
                raise


def _settle(learner: Learner) -> None:
    is_untouched = learner.found == learner.replaces
    is_there = learner.found == learner.wanted or (
        learner.tries and passback.shows(learner.found, learner.wanted)
    )
    # Even a score that was given up on can turn out to have arrived.
    if learner.wanted is not None and is_there:
        learner.ours, learner.wanted, learner.reason = learner.wanted, None, ""
        learner.delivery = learner.delivery and Delivery.ARRIVED
    elif learner.delivery is Delivery.WAITING and (not is_untouched or learner.tries >= MOST_TRIES):
        learner.delivery = Delivery.FAILED
        if is_untouched:
            learner.reason = learner.reason or (
                "The platform took the score, but doesn’t show it. "
                "The grade may be overridden or locked there."
            )
        elif learner.tries and not learner.reason:
            learner.reason = "The platform took the score, but it was capped or edited there."
        else:
            learner.reason = "The grade was changed there after the preview, so it was left alone."
