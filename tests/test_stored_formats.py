"""Each released format, as a gzipped backup of made-up exams beside what its release served."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from app.accounts import credentials, service
from app.accounts.models import AnsweredCall, CredentialKind
from app.db import writing
from app.exams.models import Prompt
from app.operations.backup import restore
from app.queues.review import ReviewQueue
from app.scoring.text.twins import twin_key
from app.uploads.preparing import PREPARE
from tests.support.forms import send
from tests.support.site import DEMO_TRUTH, Person

STORED = Path(__file__).with_name("stored")
BY_HAND = ("human", "twin", "rule")


def kept_fields(served, stored):
    """`served` without the fields that later releases have added."""
    if isinstance(stored, dict):
        return {name: kept_fields(served[name], value) for name, value in stored.items()}
    if isinstance(stored, list):
        return [kept_fields(*pair) for pair in zip(served, stored, strict=True)]
    return pytest.approx(served) if isinstance(stored, float) else served


@pytest.fixture
def restored(site, tmp_path):
    """Gives the teacher of a stored install, and what it served by address."""

    def open_it(name, *statements):
        backup = tmp_path / "backup"
        backup.write_bytes(gzip.decompress((STORED / f"{name}.backup.gz").read_bytes()))
        with closing(sqlite3.connect(backup)) as old, old:
            for statement in statements:
                old.execute(*statement)
        restore(site.app.state.engine, site.settings, backup)
        with site.db() as db, writing(db):
            user = service.known_user(db, "teacher@example.org")
            token = credentials.issue(db, CredentialKind.TOKEN, user.id)
        expected = json.loads(gzip.decompress((STORED / f"{name}.json.gz").read_bytes()))
        return Person(site.app, user, token), expected

    return open_it


@pytest.mark.parametrize("name", ["0001", "0001-mixed", "0014"])
def test_a_released_format_gives_the_same_marks(site, restored, name):
    teacher, expected = restored(name)

    assert sum(len(items) for path, items in expected.items() if "scores" in path) > 500
    for path, items in expected.items():
        assert kept_fields(teacher.items(path), items) == items, path

    # Stored sheets gave those marks. The grades must give the same ones.
    with site.db() as db, writing(db):
        for prompt in db.scalars(select(Prompt)):
            prompt.touch()
    for path in (path for path in expected if path.endswith("/scores")):
        then, now = (
            {one["id"]: one["points"] for one in scores if one["source"] in BY_HAND}
            for scores in (expected[path], teacher.items(path))
        )
        assert then.items() <= now.items(), path
        # A new twin of last year's answer gets that mark. One of a graded answer keeps its own.
        texts = {one["id"]: (one["prompt"], twin_key(one["text"] or "")) for one in expected[path]}
        for one in (one for one in expected[path] if one["id"] in now.keys() - then):
            is_new_twin = texts[one["id"]] in map(texts.get, then)
            assert "\u03bc" in one["text"] or (is_new_twin and now[one["id"]] == one["points"])


def test_twins_that_differed_are_set_apart(restored):
    teacher, expected = restored("0001-mixed")
    scores = [teacher.items(path) for path in expected if path.endswith("/scores")]

    assert sum(one["apart"] for exam in scores for one in exam) > 20
    for exam in scores:
        given = [
            one for one in exam if one["source"] in BY_HAND and one["text"] and not one["apart"]
        ]
        marks = {(one["prompt"], one["text"].lower(), one["points"]) for one in given}
        assert len(marks) == len({mark[:2] for mark in marks})


def test_a_grade_stays_on_its_text_if_the_machine_gave_a_new_twin_that_mark(restored, monkeypatch):
    before = json.loads(gzip.decompress((STORED / "0001.json.gz").read_bytes()))["/exams/5/scores"]

    def those(source, points):
        wanted = ("Seasons", source, points)
        return [one for one in before if (one["prompt"], one["source"], one["points"]) == wanted]

    (graded, other, *_), same, differing = those("human", 2), those("model", 2), those("model", 1)
    rewrite = "UPDATE responses SET text = ? || char(0xAD) WHERE id = ?"
    teacher, _ = restored(
        "0001",
        (rewrite, (graded["text"], same[0]["id"])),
        (rewrite, (other["text"], differing[0]["id"])),
    )
    after = {one["id"]: one for one in teacher.scores({"id": 5})}
    assert [one["points"] for one in after.values()] == [one["points"] for one in before]
    assert (after[graded["id"]]["apart"], after[other["id"]]["apart"]) == (False, True)

    # Until the question is next marked, review may still take the new twin for the machine's.
    def new_twin_first(queue, avoid):
        return int(same[0]["id"]) if int(same[0]["id"]) not in avoid else int(same[1]["id"])

    monkeypatch.setattr(ReviewQueue, "next_id", new_twin_first)
    assert teacher.get("/exams/5/review/next")["id"] == same[1]["id"]

    late = {"student": "Late", "prompt": "Seasons", "text": graded["text"]}
    ids = [same[0]["id"], *teacher.post("/exams/5/responses", items=[late])["ids"]]
    for score in map(teacher.get, (f"/responses/{one}" for one in ids)):
        assert (score["points"], score["source"]) == (2, "twin")


def test_a_call_that_is_repeated_after_an_upgrade_gets_its_first_reply(site, teacher):
    exam = teacher.taught_exam(0)
    card = teacher.get(f"/prompts/{exam['prompts'][0]['id']}/next")
    call = {"json": {"points": 1}, "headers": {"Idempotency-Key": "one"}}
    first = teacher.client.post(f"/responses/{card['id']}/grades", **call)
    with_fewer_fields = {"id": first.json()["id"]}
    site.change(AnsweredCall, reply=json.dumps(with_fewer_fields))

    again = teacher.client.post(f"/responses/{card['id']}/grades", **call)

    assert (again.status_code, again.json()) == (first.status_code, with_fewer_fields)


def test_a_bound_that_rested_on_confirmed_marks_is_withdrawn_and_can_be_earned_again(restored):
    teacher, _ = restored("0001-mixed")
    exam = next(one for one in teacher.items("/exams") if "in view" in one["name"])
    home = f"/exams/{exam['id']}"

    sound, unsound = teacher.items(f"{home}/audits")
    assert (sound["ended"], unsound["lower_bound"]) == (None, None)
    assert "confirmed with a proposal in view" in sound["statement"]
    assert "has been withdrawn" in unsound["ended"]
    assert "Check 2 no longer holds" in teacher.page(home)
    assert teacher.items(f"{home}/record")[0]["action"] == "check withdrawn"

    again = teacher.audit(exam, DEMO_TRUTH, 30)
    assert again["lower_bound"] > sound["lower_bound"]
    assert "no longer holds" not in teacher.page(home)


def waiting_upload(upload_id, exam_id):
    """With two attempts and an accent, neither of which format 0001 asked about."""
    data = "student,attempt,Q1\ns1,2,Århus\ns1,1,Oslo\n".encode("cp1252")
    return (
        "INSERT INTO uploads SELECT ?, 1, course_id, ?, NULL, 'Waiting', ?, '{}', '{}', 0, 1, "
        "datetime('now') FROM exams WHERE id = 1",
        (upload_id, exam_id, data),
    )


def test_files_that_were_waiting_at_the_upgrade_are_still_read(site, restored):
    teacher, _ = restored(
        "0001",
        (
            "INSERT INTO exams SELECT 90, course_id, 'Unread', 'preparing', 0, '', 0, 1, 1, '{}', "
            "NULL, NULL, created_at, NULL FROM exams WHERE id = 1",
        ),
        (
            "INSERT INTO prompts SELECT 90, 90, name, '', '', 0, strategy, NULL, levels, '[]', "
            "1, 1, 1 FROM prompts WHERE id = 1",
        ),
        ("""INSERT INTO origins VALUES (90, '{}', '{"q1\\nq1": "prompt:90"}')""",),
        waiting_upload(1, 90),
        waiting_upload(2, None),
    )

    site.start(PREPARE, 90)
    assert [one["text"] for one in teacher.scores({"id": 90})] == ["Århus"]

    page = teacher.browser.get("/uploads/2")
    for parameter, value in (("code_page", "cp1252"), ("attempt", "earliest")):
        if f'value="{value}"' in page.text and "Continue" in page.text:
            page = send(teacher.browser, page, "/options", parameter=parameter, value=value)
    saved = send(teacher.browser, page, "/save")
    assert [one["text"] for one in teacher.scores({"id": saved.url.path.split("/")[2]})] == ["Oslo"]
