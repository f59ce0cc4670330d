"""Notices slow work that is done while its thread holds the write lock."""

import threading
import traceback
from contextlib import contextmanager

import pytest
from sqlalchemy import event
from sqlalchemy.orm import Session

from app.db import is_overtaken, is_writing
from app.marks import embeddings, other_system, trust
from app.planning import planner
from app.readiness import service as readiness
from app.scoring.learner.pool import Pool
from app.scoring.learner.process import Process

SLOW = [
    (Pool, "__init__"),
    (Process, "__init__"),
    (Process, "view"),
    (embeddings, "embed"),
    (other_system, "calibrate"),
    (trust, "risk_of"),
    (readiness, "path_to"),
    (planner, "plan"),
]


@contextmanager
def slow_work_under_lock():
    """Gives a list that gains the stack of each case, and whether other writers forced it."""
    cases, own = [], threading.local()

    def began(db, _transaction, _connection):
        if is_writing(db):
            own.db, own.transaction = db, db.get_transaction()

    def guarded(work):
        def checked(*args, **options):
            db = getattr(own, "db", None)
            if db and db.get_transaction() is own.transaction:
                frames = [one for one in traceback.extract_stack() if "/app/" in one.filename]
                cases.append((" > ".join(one.name for one in frames), is_overtaken(db)))
            return work(*args, **options)

        return checked

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in SLOW:
            patch.setattr(owner, name, guarded(getattr(owner, name)))
        event.listen(Session, "after_begin", began)
        try:
            yield cases
        finally:
            event.remove(Session, "after_begin", began)
