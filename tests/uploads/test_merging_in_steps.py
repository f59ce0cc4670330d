"""A big merge goes in steps. Here every step is tiny, and the server dies after each in turn."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import event, func, select, update

from app import caching
from app.db import is_writing, writing
from app.exams import merges
from app.exams.models import Exam, LateAnswers, Prompt
from app.grading import imports
from app.marks import embeddings
from app.marks.models import Grade
from app.uploads import merging, preparing, storing
from tests.support.api import body, long_csv
from tests.support.site import on_one_database

FIRST = [(f"s{n}", "Q", f"answer {n}", n % 2 if n < 4 else "") for n in range(7)]
LATE = [
    ("s0", "Q", "rewritten", ""),
    ("s5", "Q", "answer 5", 1),
    *((f"t{n}", "Q", "twins", int(n > 0)) for n in range(5)),
    ("u", "Q", "something else", ""),
]


class Crash(BaseException):
    pass


def in_tiny_steps(monkeypatch):
    monkeypatch.setattr(merging, "QUICK_ROWS", 0)
    monkeypatch.setattr(storing, "ROWS_PER_PART", 4)
    monkeypatch.setattr(imports, "GRADES_PER_STEP", 2)
    monkeypatch.setattr(merges, "PATIENCE_SECONDS", 0)


def released_exam(teacher):
    exam = teacher.upload(FIRST, score_column="score")
    teacher.post(f"/exams/{exam['id']}/releases")
    return exam


def merge(teacher, exam, rows=LATE):
    form = {"files": {"file": long_csv(rows)}, "data": {"score_column": "score"}}
    headers = {"Idempotency-Key": exam["id"]}
    return teacher.client.post(f"/exams/{exam['id']}/uploads", headers=headers, **form)


def outcome(site, teacher, exam):
    with site.db() as db:
        grades = db.scalar(
            select(func.count()).where(Grade.prompt_id == int(exam["prompts"][0]["id"]))
        )
    told = ("student", "text", "source", "apart")
    scores = teacher.scores(exam)
    by_hand = [one["points"] for one in scores if one["source"] != "model"]
    return grades, by_hand, [[one[name] for name in told] for one in scores]


def test_a_crash_after_any_step_shows_no_half_and_doubles_nothing(site, teacher, monkeypatch):
    whole, exam = released_exam(teacher), released_exam(teacher)
    body(merge(teacher, whole))
    home = f"/exams/{exam['id']}"
    released = teacher.scores(exam, release="latest")
    (link,) = teacher.post(f"{home}/student-links")["items"][:1]
    in_tiny_steps(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(merging, "finish_merges", lambda *_: None)
        assert merge(teacher, exam).status_code == 202

    for steps in itertools.count():
        with site.db() as db:
            if db.get_one(Exam, int(exam["id"])).late_answers is None:
                break
            caching.forget_everything()
            assert teacher.client.get(f"{home}/scores").status_code == 409
            assert teacher.scores(exam, release="latest") == released
            if steps == 3:
                assert "answer 0" in site.visitor().page(link["url"])
                assert "Release 1" in teacher.page(f"{home}/results", release=1)
                assert "See the released marks" in teacher.page(home)
                assert teacher.client.get(f"{home}/marks.csv?release=1").text.count("\n") == 8
            event.listen(
                db, "before_commit", lambda db: is_writing(db) and db.info.update(wrote=True)
            )
            event.listen(db, "after_begin", lambda db, *_: db.info.get("wrote") and die())
            with pytest.raises(Crash):
                merging.finish_merges(db)
                die()
    assert steps > 8
    assert merge(teacher, exam).json()["added"] == 6
    assert outcome(site, teacher, exam) == outcome(site, teacher, whole)


def die():
    raise Crash


@on_one_database
@pytest.mark.parametrize("finisher", ["worker", "repeated call"])
def test_a_merge_that_was_cut_short_is_finished(site, teacher, monkeypatch, finisher):
    exam = released_exam(teacher)
    in_tiny_steps(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(merging, "finish_merges", lambda *_: None)
        merge(teacher, exam)
    if finisher == "worker":
        site.start_due(preparing.PREPARE)
    else:
        assert merge(teacher, exam).status_code == 200
    assert len(teacher.scores(exam)) == 13


@on_one_database
def test_a_grade_waits_for_a_merge_outside_the_lock(site, teacher, monkeypatch):
    exam = released_exam(teacher)
    answer = teacher.scores(exam)[6]
    site.change(Exam, late_answers=LateAnswers.STORING)
    ends = SimpleNamespace(
        monotonic=lambda: 0, sleep=lambda _: site.change(Exam, late_answers=None)
    )
    monkeypatch.setattr(merges, "time", ends)
    assert teacher.grade(answer, 1)["points"] == 1


@on_one_database
def test_a_merge_is_planned_outside_the_lock_and_again_after_a_grade(site, teacher, monkeypatch):
    exam, plan_merge, in_lock = released_exam(teacher), merging.plan_merge, []
    answer = teacher.scores(exam)[5]

    def overtaken_once(db, *more):
        in_lock.append(is_writing(db))
        plan = plan_merge(db, *more)
        if len(in_lock) == 1:
            teacher.grade(answer, 0)
        return plan

    monkeypatch.setattr(merging, "plan_merge", overtaken_once)
    assert body(merge(teacher, exam))["grades_refused"] == 1
    assert in_lock == [False, False]


def test_with_no_worker_an_exam_stays_open_while_late_answers_wait(site, teacher, monkeypatch):
    class Encoder:
        def encode(self, texts):
            return np.ones((len(texts), 4))

    exam = released_exam(teacher)
    with site.db() as db, writing(db):
        db.execute(update(Prompt).values(encoder="made-up"))
    monkeypatch.setattr(embeddings, "encoder_named", lambda name: Encoder())
    monkeypatch.setattr(embeddings, "MOST_TEXTS_WAITED_FOR", 0)
    monkeypatch.setattr(merging, "MOST_TEXTS_UNANNOUNCED", 0)
    monkeypatch.setattr(preparing, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(site, "start", lambda *job: None)
    assert merge(teacher, exam).status_code == 202

    queue = f"/prompts/{exam['prompts'][0]['id']}/next"
    monkeypatch.setattr(embeddings, "living_workers", lambda db: 1)
    assert "still reading" in teacher.client.get(queue).json()["detail"]
    monkeypatch.setattr(embeddings, "living_workers", lambda db: 0)
    assert len(teacher.scores(exam, release="latest")) == 7
    teacher.grade(teacher.get(queue), 1)
    assert "Carry on grading" in teacher.page(f"/exams/{exam['id']}")
    assert len(teacher.scores(exam)) == 13
