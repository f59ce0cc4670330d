import re

import numpy as np
import pytest
from sqlalchemy import func, select

from app import caching
from app.arrays import unpack
from app.audits.models import Audit
from app.exams.models import Embedding, Response
from app.marks.embeddings import digest_of
from app.marks.models import BlindSample, Freeze, StoredSheet
from app.privacy import erasure
from app.record.models import Action, Event
from app.releases.models import Release
from app.schema import metadata
from tests.support.api import body, long_csv
from tests.support.forms import send, text_of
from tests.support.marked_exam import MarkedExam
from tests.support.site import on_one_database

REMOVED_WITH_THE_STUDENT = {
    "lti_learners",
    *("students", "responses", "grades", "offers", "picks", "kept_pairs", "released_comments"),
    *("held_grades", "fresh_second_marks", "screenfuls", "readings"),
    *("student_passes", "regrade_requests", "decisions"),
}
REWRITTEN_OR_DISCARDED = {
    "saved_replies",
    "feed_ledgers",
    *("examples", "embeddings", "reusable_comments", "answered_calls", "gradebook_files"),
    *("uploads", "upload_parts", "sheets", "freezes", "blind_samples", "audits", "releases"),
}
HOLDS_NO_STUDENT = {
    *("lti_keys", "lti_platforms", "lti_courses", "lti_staff", "lti_activities"),
    "lti_arrivals",  # Emptied as the launch ends, and otherwise gone within the hour.
    *("courses", "users", "memberships", "identities", "invitations", "credentials", "guesses"),
    *("exams", "prompts", "origins", "assignments", "frozen_sheets", "auditors"),
    *("viewings", "events", "second_markings"),
    "feed_turns",
    *("hand_back_terms", "sign_in_rules"),
    *("readers", "reader_consents"),
    "past_marks",  # Pairs of levels from an earlier sitting, under numbers that name nobody.
}

KEY, NAME, GROUP = "zz-key-7731", "zz-name-7731", "zz-group-7731"
FIRST, SECOND, OWN = "zz-first-draft", "zz-second-draft", "zz-own-words"
COMMENT, FLAG, REASON = "zz-comment", "zz-flag", "zz-reason"
ASKED, REPLY = "zz-asked", "zz-reply"
HEADER = ("student", "name", "group", "prompt", "answer")


def student_id(teacher, exam, key):
    return teacher.get(f"/exams/{exam['id']}/students/lookup", student=key)["items"][0]["id"]


def erase(teacher, exam, key, **params):
    return teacher.client.delete(f"/students/{student_id(teacher, exam, key)}", params=params)


def own_responses(teacher, exam, key):
    return [one for one in teacher.scores(exam) if one["student"] == key]


def test_every_table_is_considered():
    considered = REMOVED_WITH_THE_STUDENT | REWRITTEN_OR_DISCARDED | HOLDS_NO_STUDENT

    assert set(metadata.tables) - considered == set(), "Decide what erasing does to these."
    for name in REMOVED_WITH_THE_STUDENT - {"students"}:
        keys = metadata.tables[name].foreign_keys
        parents = {key.column.table.name for key in keys if key.ondelete == "CASCADE"}
        assert parents & {"students", "responses", "grades"}, name


@pytest.fixture
def used_exam(teacher):
    """One student has left a trace in every kind of place."""
    rows = [(KEY, NAME, GROUP, "Q1", FIRST), (KEY, NAME, GROUP, "Q2", OWN)]
    rows += [
        (f"s{n}", f"Student {n}", "x", prompt, f"{'right' if n % 2 else 'wrong'} {prompt} {n}")
        for n in range(8)
        for prompt in ("Q1", "Q2")
    ]
    exam = teacher.upload(long_csv(rows, HEADER), levels="0,1", group_columns="group")
    home, late = f"/exams/{exam['id']}", [{"student": KEY, "prompt": "Q1", "text": SECOND}]
    for score in teacher.scores(exam):
        if score["student"] in ("s0", "s1", "s2") or score["text"] == OWN:
            teacher.grade(score, int("right" in score["text"]))
    own = next(one["id"] for one in teacher.scores(exam) if one["text"] == OWN)
    teacher.submit(f"/responses/{own}/comment", comment=COMMENT, reuse="true")
    teacher.put(f"/responses/{own}/flag", flag=FLAG)
    teacher.post(f"{home}/releases")
    once = {"Idempotency-Key": "late"}
    body(teacher.client.post(f"{home}/responses", json={"items": late}, headers=once))
    later = teacher.upload([("t0", "Q1", "one"), ("t0", "Q2", "two")], levels="0,1")
    teacher.post(f"/exams/{later['id']}/copy", source=exam["id"])
    truth = {(key, prompt): 1 for key, _, _, prompt, _ in rows}
    teacher.audit(exam, truth, size=100)
    teacher.post(f"/responses/{own}/regrades", points=1, reason=REASON)
    body(teacher.client.post(f"{home}/student-links", headers={"Idempotency-Key": "links"}))
    asked = teacher.post(f"/responses/{own}/regrade-requests", reason=ASKED)["id"]
    teacher.post(f"/regrade-requests/{asked}/decision", points=1, reply=REPLY, save_reply=True)
    teacher.post(f"{home}/releases")
    teacher.get(f"{home}/scores", limit=1)
    file = {"file": ("file.csv", long_csv(rows, HEADER))}
    gradebook = {"file": ("file.csv", f"Student,ID,Section,Quiz (2)\n{NAME},{KEY},7a,1\n")}
    for path, sent in (
        ("/uploads", file),
        (f"{home}/uploads", file),
        (f"{home}/gradebook", gradebook),
    ):
        assert teacher.submit(path, files=sent).status_code == 200
    return exam


def test_nothing_of_an_erased_student_is_left(site, teacher, used_exam, everything_stored):
    traces = [
        one.encode()
        for one in (KEY, NAME, GROUP, FIRST, SECOND, OWN, COMMENT, FLAG, REASON, ASKED, REPLY)
    ]
    student = int(student_id(teacher, used_exam, KEY))
    with site.db() as db:
        responses = db.scalars(select(Response.id).filter_by(student_id=student)).all()
        embedded = db.scalar(select(func.count()).select_from(Embedding))
    stored = everything_stored()
    assert [one for one in traces if one not in stored] == []

    assert erase(teacher, used_exam, KEY).status_code == 409
    assert erase(teacher, used_exam, KEY, end_freeze=True).status_code == 204

    stored = everything_stored()
    assert [one for one in traces if one in stored] == []
    with site.db() as db:
        # Three texts, one of which was copied to the later exam.
        assert db.scalar(select(func.count()).select_from(Embedding)) == embedded - 4
        blobs = (StoredSheet.arrays, Freeze.cohort, Release.arrays, Audit.order)
        for arrays in (unpack(blob) for column in blobs for blob in db.scalars(select(column))):
            for name in arrays.keys() & {"response", "group", "audited", "order"}:
                assert not np.isin(responses, arrays[name]).any()
            for name in arrays.keys() & {"student", "ids", "lacking_points"}:
                assert student not in arrays[name]
        assert not np.isin(responses, db.scalar(select(BlindSample.response_ids))).any()
        assert db.scalar(select(Event.who).filter_by(action=Action.STUDENT_ERASED))
    late = {"items": [{"student": KEY, "prompt": "Q1", "text": SECOND}]}
    path, once = f"/exams/{used_exam['id']}/responses", {"Idempotency-Key": "late"}
    assert teacher.client.post(path, json=late, headers=once).is_client_error


@on_one_database
def test_an_export_has_all_of_one_student_and_nothing_of_another(site, teacher, used_exam):
    path = f"/students/{student_id(teacher, used_exam, KEY)}"

    exported = teacher.client.get(f"{path}/export")

    for trace in (KEY, NAME, GROUP, FIRST, SECOND, OWN, COMMENT, FLAG, REASON, ASKED, REPLY):
        assert trace in exported.text
    assert "Student" not in exported.text
    assert '"by":"Grader 1"' in exported.text and teacher.user.email not in exported.text
    assert [one["number"] for one in exported.json()["releases"]] == [1, 2]
    assert len(exported.json()["reused"]) == 1
    assert teacher.browser.get(f"{path}/data.json").json() == exported.json()
    grader = site.colleague(teacher, "grader")
    assert grader.client.get(f"{path}/export").status_code == 403
    assert grader.client.delete(path).status_code == 403


@pytest.mark.parametrize(
    ("settings", "unit"), [("sqlite", "student"), ("postgres", "response")], indirect=["settings"]
)
def test_releases_and_audits_keep_everyone_elses_marks(teacher, unit, monkeypatch):
    marked = MarkedExam(students=12).upload(teacher)
    exam, home = marked.exam, marked.home
    teacher.post(f"{home}/releases")
    audit = teacher.post(f"{home}/audits", size=5, unit=unit)
    cards = teacher.work(f"/audits/{audit['id']}", marked.truth)
    teacher.post(f"{home}/releases")
    gone = min(card["student"] for card in cards)

    def released():
        paths = [f"{home}/{listing}?release={n}" for listing in ("scores", "totals") for n in "12"]
        return [teacher.items(path) for path in [*paths, f"{home}/releases/2/changes"]]

    before, polled = released(), teacher.client.get(f"{home}/scores?release=1").headers["ETag"]
    # As in another process, whose cache nobody empties.
    monkeypatch.setattr(erasure, "forget", lambda rows: None)
    body(erase(teacher, exam, gone, end_freeze=True))

    expected = [[line for line in lines if line["student"] != gone] for lines in before]
    assert released() == expected
    caching.forget_everything()
    assert released() == expected
    assert teacher.client.get(f"{home}/scores?release=1").headers["ETag"] != polled
    assert teacher.get(f"{home}/releases/2")["changes"] == len(expected[-1])
    left = [(one["student"], one["prompt"]) for one in cards if one["student"] != gone]
    report = teacher.get(f"/audits/{audit['id']}/report")
    assert report["responses"] == len(left)
    right = sum(marked.truth[key] == marked.predicted[key] for key in left)
    assert report["exact"] == (pytest.approx(right / len(left)) if left else None)
    assert "A student has been erased" in teacher.page(f"/audits/{audit['id']}/report")


@on_one_database
def test_twins_keep_their_marks_here_and_in_later_exams(teacher, everything_stored):
    exam = teacher.upload([("a", "Q", "zz-TIDES"), ("b", "Q", "zz-tides"), ("c", "Q", "Zz-tides")])
    teacher.grade(own_responses(teacher, exam, "a")[0], 1)
    later = teacher.upload([("d", "Q", "zz-Tides"), ("e", "Q", "wind")])
    teacher.post(f"/exams/{later['id']}/copy", source=exam["id"])

    body(erase(teacher, exam, "a"))

    assert teacher.marks(exam) == {("b", "Q"): (1, "human"), ("c", "Q"): (1, "twin")}
    assert teacher.marks(later)["d", "Q"] == (1, "twin")
    assert b"zz-TIDES" not in everything_stored()
    body(erase(teacher, later, "d"))
    assert b"zz-Tides" not in everything_stored()


@on_one_database
def test_a_release_and_an_audit_that_are_left_empty_still_open(teacher):
    header = ("student", "prompt", "predicted")
    file = long_csv([("a", "Q1", 1), ("a", "Q2", 1)], header)
    exam = teacher.upload(file, levels="0,1", predicted_column="predicted")
    home = f"/exams/{exam['id']}"
    audits = [teacher.audit(exam, {("a", "Q1"): 1, ("a", "Q2"): 0}, 1, "student")]
    teacher.post(f"{home}/releases")
    assert "only student" in erase(teacher, exam, "a", end_freeze=True).text
    teacher.post(f"{home}/responses", items=[{"student": "b", "prompt": "Q1", "predicted": 0}])

    page = teacher.browser.get(f"/students/{student_id(teacher, exam, 'a')}/data")
    assert "Erasing a student ends what it proved" in text_of(page.text)
    assert "was erased" in send(teacher.browser, page, "/erase", end_freeze="true").text

    assert teacher.scores(exam, release=1) == []
    for path in ("/results?release=1", "/totals.csv?release=1", "/releases", "/check", "/plan"):
        teacher.page(home + path)
    for path in ("", "/teach", "/groups", "/curve"):
        teacher.page(f"/prompts/{exam['prompts'][1]['id']}{path}")
    teacher.page(f"/audits/{audits[0]['id']}/report")
    assert teacher.get(f"/audits/{audits[0]['id']}/report")["responses"] == 0


@on_one_database
def test_the_page_leads_on_to_the_same_id_in_other_exams(teacher):
    rows = [("a", "Q", "one"), ("b", "Q", "two")]
    first, second, deleted = (teacher.upload(rows, name) for name in ("First", "Second", "Third"))
    body(teacher.client.delete(f"/exams/{deleted['id']}"))
    path = f"/students/{student_id(teacher, first, 'a')}"

    elsewhere = teacher.get(f"{path}/erasure")["elsewhere"]
    following = teacher.submit(f"{path}/erase")

    assert [(one["exam"], one["in_trash"]) for one in elsewhere] == [
        (deleted["id"], True),
        (second["id"], False),
    ]
    assert re.fullmatch(r"/exams/\d+", following.url.path)
    assert "may be someone else, so nothing was erased there" in following.text
    assert "still in “Third”, “Second”" in text_of(following.text)


def test_examples_from_an_exam_that_is_gone_go_too(site, teacher, everything_stored):
    def purge(exam):
        body(teacher.client.delete(f"/exams/{exam['id']}"))
        body(teacher.client.delete(f"/trash/{exam['id']}"))

    exam = teacher.upload([(KEY, "Q", OWN, 1), ("b", "Q", "zz-stays", 0)], score_column="score")
    for _ in range(2):
        earlier, exam = exam, teacher.upload([(KEY, "Q", "one"), ("c", "Q", "two")], levels="0,1")
        teacher.post(f"/exams/{exam['id']}/copy", source=earlier["id"])
        purge(earlier)
    stranger = site.person("stranger@example.org")
    body(erase(stranger, stranger.upload([(KEY, "Q", "x"), ("d", "Q", "y")]), KEY))
    assert OWN.encode() in everything_stored()
    if not site.settings.database_url:
        (site.settings.data_dir / "markbound-format-0001.sqlite3").write_text(OWN)

    assert teacher.get(f"/students/{student_id(teacher, exam, KEY)}/erasure")["examples"] == 1
    body(erase(teacher, exam, KEY))

    assert OWN.encode() not in everything_stored()
    assert b"zz-stays" in everything_stored()
    with site.db() as db:
        assert not db.scalar(select(func.count()).where(Embedding.digest == digest_of(OWN)))
