"""Each released format, as a gzipped backup of made-up exams beside what its release served."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from app.accounts import credentials, service
from app.accounts.models import CredentialKind
from app.db import writing
from app.exams.models import Prompt
from app.operations.backup import restore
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
        # An answer that has become a twin of last year's gets that mark when next marked.
        assert all(
            "\u03bc" in one["text"] for one in expected[path] if one["id"] in now.keys() - then
        )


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
