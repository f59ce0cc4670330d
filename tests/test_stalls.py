"""Nobody waits for someone else's slow work. Each test is of a cause, and none is timed."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import anyio
import numpy as np
import pytest
from sqlalchemy import event, select

from app import caching, turns
from app.db import is_writing, patiently, step_out, writing
from app.exams.models import Exam, Prompt
from app.lazy import cached_property
from app.marks import hand_marks, learner
from app.marks.machine import fitting, live
from app.web import pacing
from tests.support.api import body, long_csv
from tests.support.site import DEMO_TRUTH, on_one_database

PATIENCE = 30
PREDICTED = ("student", "prompt", "answer", "predicted")


def run_apart(main):
    """Playwright may have an event loop running in this thread."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(anyio.run, main).result()


def counting(monkeypatch, owner, name):
    calls, work = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or work(*a, **k))
    return calls


def restart_after_grades(teacher, exam):
    """Leaves no stored sheet that is current, and nothing in memory."""
    for prompt in exam["prompts"]:
        teacher.work(f"/prompts/{prompt['id']}", DEMO_TRUTH, 1)
    caching.forget_everything()


def test_a_cold_release_listing_and_check_fit_outside_the_lock(teacher, under_lock, monkeypatch):
    exam, fits = teacher.taught_exam(4), counting(monkeypatch, fitting, "fit")
    home, first = f"/exams/{exam['id']}", exam["prompts"][0]["id"]
    restart_after_grades(teacher, exam)
    fits.clear()
    teacher.post(f"{home}/releases")
    assert len(fits) == len(exam["prompts"])

    audit = teacher.post(f"{home}/audits", size=1, unit="response", prompt=first)
    card = teacher.get(f"/audits/{audit['id']}/next")
    restart_after_grades(teacher, {"prompts": exam["prompts"][1:]})
    teacher.grade(card, 1)
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "done"
    assert under_lock == []


@on_one_database
def test_the_guard_notices_a_fit_under_the_lock(site, teacher, under_lock):
    exam = teacher.taught_exam(4)
    with site.db() as db, writing(db):
        live.live_marks(db, db.get_one(Exam, int(exam["id"])))
    assert under_lock
    under_lock.clear()


@on_one_database
def test_a_change_that_is_always_overtaken_still_ends_and_acts_once(site, teacher):
    exam, outside = teacher.taught_exam(0), []
    with site.db() as db:

        def change():
            db.get_one(Exam, int(exam["id"])).name += "!"
            db.flush()
            step_out(db, "never enough", lambda: outside.append(is_writing(db)))

        patiently(db, change)
    assert outside and not any(outside)
    assert teacher.get(f"/exams/{exam['id']}")["name"] == "Quiz!"


@on_one_database
def test_a_big_question_is_loaded_before_a_grade_takes_the_lock(teacher, monkeypatch):
    exam, resolved, in_lock = teacher.taught_exam(0), hand_marks._resolved, []
    card = teacher.get(f"/prompts/{exam['prompts'][0]['id']}/next")
    monkeypatch.setattr(hand_marks, "QUICK_ROWS", 5)
    monkeypatch.setattr(
        hand_marks, "_resolved", lambda db, *a: in_lock.append(is_writing(db)) or resolved(db, *a)
    )
    caching.forget_everything()
    teacher.grade(card, 1)
    assert in_lock == [False]


def test_a_cold_model_is_built_once_and_those_who_wait_hold_no_connection(
    site, teacher, monkeypatch
):
    prompt_id = int(teacher.taught_exam(4)["prompts"][0]["id"])
    with site.db() as db:
        hand_marks.hand_marks(db, db.get_one(Prompt, prompt_id))
    caching._entries.pop(("learner", (Prompt, prompt_id)))
    waiters, make, pools, connections = Semaphore(0), learner.Pool, [], []
    monkeypatch.setattr(turns, "_add_server_threads", lambda more: more > 0 and waiters.release())
    fits = counting(monkeypatch, fitting, "fit")

    def once_all_wait(*args, **options):
        pools.append(all(waiters.acquire(timeout=PATIENCE) for _ in range(5)))
        connections.append(site.app.state.engine.pool.checkedout())
        return make(*args, **options)

    def marks(_):
        with site.db() as db:
            return live.sheets_of(db, [db.get_one(Prompt, prompt_id)])[0].level

    monkeypatch.setattr(learner, "Pool", once_all_wait)
    with ThreadPoolExecutor(6) as threads:
        first, *others = threads.map(marks, range(6))
    assert (pools, connections, len(fits)) == ([True], [0], 1)
    assert all(np.array_equal(first, one) for one in others)


@on_one_database
def test_heavy_calls_take_turns_and_leave_the_server_its_threads(site):
    lane, finish, running, most = turns.Turns(2), Event(), [], []

    def heavy():
        with site.db() as db, lane.turn(db):
            running.append(1)
            most.append(len(running))
            assert finish.wait(PATIENCE)
            running.pop()

    async def serve():
        threads = anyio.to_thread.current_default_thread_limiter()
        threads.total_tokens = 3
        with anyio.fail_after(PATIENCE):
            async with anyio.create_task_group() as calls:
                for _ in range(8):
                    calls.start_soon(anyio.to_thread.run_sync, heavy)
                await anyio.wait_all_tasks_blocked()
                await anyio.to_thread.run_sync(finish.set)
        return threads.total_tokens

    assert run_apart(serve) == 3
    assert len(most) == 8 and max(most) <= 2


@on_one_database
def test_whoever_waits_for_a_build_leaves_their_turn_to_its_builder(site):
    lane, has_turn = turns.Turns(1), Event()

    def wait_for_it():
        with site.db() as db, lane.turn(db):
            has_turn.set()
            with turns.one_at_a_time(db, "model"):
                return True

    with ThreadPoolExecutor(1) as threads, site.db() as db:
        with turns.one_at_a_time(db, "model"):
            waiter = threads.submit(wait_for_it)
            assert has_turn.wait(PATIENCE)
            assert lane._line.join().wait(PATIENCE)
            lane._line.leave()
        assert waiter.result()


def test_one_objects_slow_property_holds_up_no_others():
    class Model:
        def __init__(self, work):
            self.work = work

        @cached_property
        def marks(self):
            return self.work()

    with ThreadPoolExecutor(1) as threads:
        small = Model(lambda: "marked")
        big = Model(lambda: threads.submit(lambda: small.marks).result(PATIENCE))
        assert big.marks == "marked"


@on_one_database
@pytest.mark.parametrize("is_reused", [False, True])
def test_an_erasure_empties_the_cache_only_where_the_student_was(site, teacher, is_reused):
    caching.forget_everything()
    words = "words that only this student wrote"
    exam = teacher.upload([("gone", "Q", words, 1), ("b", "Q", "no", 0)], score_column="score")
    other = teacher.upload([("c", "Q", "yes"), ("d", "Q", "never")], name="Next year")
    if is_reused:
        teacher.post(f"/exams/{other['id']}/copy", source=exam["id"])
    for one in (exam, other):
        teacher.get(f"/prompts/{one['prompts'][0]['id']}/next")
        teacher.page(f"/exams/{one['id']}/answers", q="words")
    teacher.submit("/uploads", files={"file": f"student,prompt,answer\ngone,Q,{words}".encode()})
    (student,) = [s for s in teacher.items(f"/exams/{exam['id']}/totals") if s["student"] == "gone"]

    body(teacher.client.delete(f"/students/{student['id']}"))
    with site.db() as db:
        theirs = db.scalars(select(Prompt).filter_by(exam_id=int(other["id"]))).one()
    left = {row for _, row in caching._entries}
    assert (theirs.ref in left) != is_reused
    assert not any(getattr(held, "file", None) for _, held in caching._entries.values())
    assert not left & {(Exam, int(exam["id"])), (Prompt, int(exam["prompts"][0]["id"]))}


@on_one_database
@pytest.mark.parametrize("sections", [5, 8])
def test_a_table_of_nine_values_a_section_gives_grades_and_a_review(teacher, sections):
    names = [f"Q{n}" for n in range(sections)]
    rows = [(f"s{points}", name, "", points) for points in range(9) for name in names]
    file = long_csv(rows, PREDICTED)
    exam = teacher.upload(file, predicted_column="predicted")
    table = long_csv([(*[n] * sections, f"G{n}") for n in range(9)], (*names, "grade"))
    home = f"/exams/{exam['id']}"
    body(teacher.client.put(f"{home}/overall/table", files={"file": table}))
    assert [one["band"] for one in teacher.items(f"{home}/totals")] == [f"G{n}" for n in range(9)]
    assert teacher.get(f"{home}/review/next")


@on_one_database
@pytest.mark.parametrize("header", [("student", "prompt", "answer"), PREDICTED])
def test_many_small_questions_need_no_model_and_few_queries_in_one_lock(
    site, teacher, monkeypatch, header
):
    pools, in_lock = counting(monkeypatch, learner, "Pool"), []
    monkeypatch.setattr(live, "SHEETS_PER_WRITE", 3)
    event.listen(site.app.state.engine, "begin", lambda _: in_lock.append(0))

    @event.listens_for(site.app.state.engine, "before_execute")
    def count(connection, *_):
        if connection.get_execution_options().get("writes"):
            in_lock[-1] += 1

    def most_in_one_transaction(questions):
        rows = [(s, f"Q{n}", f"answer {s}", s % 2) for s in range(3) for n in range(questions)]
        options = {"predicted_column": "predicted"} if header is PREDICTED else {}
        exam = teacher.upload(long_csv([row[: len(header)] for row in rows], header), **options)
        in_lock.clear()
        teacher.get(f"/exams/{exam['id']}/scores", limit=1)
        return max(in_lock)

    assert most_in_one_transaction(3) >= most_in_one_transaction(12)
    assert not pools


@pytest.mark.parametrize(("longest", "let_in"), [(PATIENCE, pacing.AT_ONCE), (0, 10)])
def test_a_tokens_flood_waits_outside_but_not_for_a_slow_call(monkeypatch, longest, let_in):
    monkeypatch.setattr(pacing, "LONGEST_SECONDS", longest)
    inside = []

    async def flood():
        finish = anyio.Event()

        async def app(scope, *_):
            inside.append(scope["headers"][0][1])
            await finish.wait()

        paced = pacing.Paced(app)
        async with anyio.create_task_group() as calls:
            for token in [b"flood"] * 10 + [b"other"]:
                scope = {"type": "http", "headers": [(b"authorization", token)]}
                calls.start_soon(paced, scope, None, None)
            for _ in range(100):
                await anyio.sleep(0)
            meanwhile = Counter(inside)
            finish.set()
        return meanwhile

    assert run_apart(flood) == {b"flood": let_in, b"other": 1}
    assert len(inside) == 11
