"""Preparing an exam in chunks that may be repeated, overlap or be cut short."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError

from app.exams.models import Embedding
from app.jobs import Lane, share_out
from app.marks import embeddings
from app.marks.models import Grade, StoredSheet
from app.tables import now
from app.uploads import ahead, preparing, storing
from app.uploads.expiry import expire_unsaved
from app.uploads.models import Upload
from tests.support.api import body, long_csv
from tests.support.site import Site, on_one_database

ROWS = [
    (f"s{n}", prompt, f"answer {n % 5}", n % 5 % 2 if prompt == "A" and n < 4 else "")
    for n in range(7)
    for prompt in "AB"
]


class Encoder:
    def encode(self, texts):
        return np.ones((len(texts), 4))


@pytest.fixture
def exam(site, teacher, monkeypatch):
    """Uploaded, to be cut into many chunks, and with its job not yet started."""
    monkeypatch.setattr(storing, "ROWS_PER_PART", 3)
    monkeypatch.setattr(ahead, "EMBEDDING_CHUNK_SECONDS", 0.005)
    monkeypatch.setattr(preparing, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(site.settings, "encoder", "made-up")
    monkeypatch.setattr(preparing, "encoder_named", lambda name: Encoder())
    monkeypatch.setattr(embeddings, "encoder_named", lambda name: Encoder())
    monkeypatch.setattr(site, "start", lambda job, row_id: None)
    form = {"name": "Quiz", "levels": "0,1", "score_column": "score"}
    return body(teacher.client.post("/exams", files={"file": long_csv(ROWS)}, data=form))


def prepare(site, exam):
    Site.start(site, preparing.PREPARE, int(exam["id"]))


def count(site, column):
    with site.db() as db:
        return db.scalar(select(func.count(column)))


def assert_whole(site, teacher, exam):
    assert count(site, StoredSheet.id) == 1, "Only the prompt with grades is marked ahead."
    assert count(site, Embedding.digest) == 10
    assert (count(site, Grade.id), count(site, Grade.action.distinct())) == (4, 1)
    scores = [(s["student"], s["prompt"], s["text"]) for s in teacher.scores(exam)]
    assert scores == [row[:3] for row in ROWS]


def test_chunks_that_run_twice_at_once_and_in_any_order_act_once(site, teacher, exam, monkeypatch):
    lanes = []

    def run(chunk):
        with site.db() as db:
            chunk.do(db, *chunk.ids)

    def unruly(chunks):
        lanes.extend(chunk.lane for chunk in chunks)
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(run, [chunk for chunk in reversed(chunks) for _ in range(2)]))
        return [1.0]

    monkeypatch.setattr(preparing, "share_out", unruly)
    prepare(site, exam)

    assert lanes.count(Lane.EMBEDDING) > 2
    assert_whole(site, teacher, exam)


@on_one_database
def test_a_job_that_passing_faults_keep_ending_carries_on(site, teacher, exam, monkeypatch):
    done, states = set(), []

    def failing_after_each_new_chunk(chunks):
        for chunk in chunks:
            yield from share_out([chunk])
            if chunk not in done:
                done.add(chunk)
                raise OperationalError("", (), sqlite3.OperationalError("database or disk is full"))

    monkeypatch.setattr(preparing, "share_out", failing_after_each_new_chunk)
    for _ in range(30):
        try:
            prepare(site, exam)
        except OperationalError:
            states.append(teacher.get(f"/exams/{exam['id']}")["status"])

    assert len(states) > 10 and set(states) == {"preparing"}
    assert_whole(site, teacher, exam)


@on_one_database
def test_a_fault_that_will_not_pass_fails_the_exam(site, teacher, exam, monkeypatch):
    monkeypatch.setattr(storing, "response_row", None)

    prepare(site, exam)

    assert teacher.get(f"/exams/{exam['id']}")["status"] == "failed"


@on_one_database
def test_only_old_unsaved_uploads_expire(site, teacher, exam):
    teacher.submit("/uploads", files={"file": long_csv(ROWS)})
    left = []
    for hours in (23, 25):
        site.change(Upload, created_at=now() - timedelta(hours=hours))
        with site.db() as db:
            expire_unsaved(db)
        left.append((count(site, Upload.id), count(site, Upload.exam_id)))

    assert left == [(2, 1), (1, 1)]
