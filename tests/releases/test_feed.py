import random

import numpy as np
from sqlalchemy import delete, select

from app.arrays import unpack
from app.caching import forget_everything
from app.db import writing
from app.privacy import traces
from app.releases import feed
from app.releases.models import FeedLedger, FeedTurn
from tests.support.api import Api, body
from tests.support.following import Follower, Meddler, as_in_feed, busy_exam
from tests.support.site import on_one_database, token_client

ROWS = [(f"s{n}", "Q", text) for n, text in enumerate(["ice", "Ice", "fog", "dew"])]


def followed(teacher):
    """An exam, its responses, and a follower who is in step."""
    follower = Follower(exam := teacher.upload(ROWS, levels="0,1"))
    follower.catch_up(teacher)
    return exam, teacher.scores(exam), follower


def digests_kept(site, response):
    with site.db() as db:
        arrays = unpack(db.scalar(select(FeedLedger.arrays)))
    return np.setdiff1d(arrays["digest"][arrays["response"] == int(response["id"])], [0, 1])


def erase(teacher, exam, key):
    (student,) = teacher.items(f"/exams/{exam['id']}/students/lookup", student=key)
    body(teacher.client.delete(f"/students/{student['id']}"))


def test_a_follower_ends_with_the_servers_marks(site_with, teacher):
    exam, rng = busy_exam(teacher, 20), random.Random(1)
    token = teacher.client.headers["Authorization"].split()[1]
    replicas = [teacher, Api(token_client(site_with().app, token))]
    meddler, keen, slow, absent = Meddler(teacher, exam, 1), *(Follower(exam) for _ in range(3))
    absent.catch_up(teacher)

    for step, action in enumerate(["grade"] * 8 + rng.sample(Meddler.ACTIONS, 18)):
        body(getattr(meddler, action)())
        if step == 20:
            forget_everything()
        slow.read_page(rng.choice(replicas), limit=4)
        keen.catch_up(rng.choice(replicas))
        assert keen.marks == as_in_feed(teacher.scores(exam)), action

    for follower in (slow, absent, Follower(exam)):
        follower.catch_up(teacher, limit=25)
        assert follower.marks == keen.marks
    assert {"human", "twin", "key", "model"} <= {one["source"] for one in keen.marks.values()}


@on_one_database
def test_only_what_changed_is_sent(teacher):
    exam, (ice, twin, fog, _), follower = followed(teacher)
    assert follower.catch_up(teacher) == ([], [])

    teacher.grade(ice, 1)
    assert follower.catch_up(teacher, limit=1) == ([ice["id"], twin["id"]], [])

    teacher.post(f"/grades/{teacher.grade(fog, 0)['id']}/undo")
    assert follower.catch_up(teacher) == ([], [])

    item = {"student": "s2", "prompt": "Q", "text": "mist"}
    added = teacher.post(f"/exams/{exam['id']}/responses", items=[item])
    assert follower.catch_up(teacher) == (added["ids"], [fog["id"]])


def test_an_erasure_is_told_and_only_the_id_is_kept(site, teacher):
    exam, (*_, dew), follower = followed(teacher)
    assert len(digests_kept(site, dew)) == 1

    erase(teacher, exam, "s3")

    assert len(digests_kept(site, dew)) == 0
    assert follower.catch_up(teacher) == ([], [dew["id"]])


def test_changes_that_overtake_a_reader_are_not_missed(site, teacher, monkeypatch):
    exam, (ice, _, fog, dew), follower = followed(teacher)
    rival, digests_of = Follower(exam), feed._digests_of
    # Or the erasure would wait for this reader, to empty SQLite's log.
    monkeypatch.setattr(traces, "SQLITE_BUSY_SECONDS", 0.1)
    teacher.grade(ice, 1)

    def overtaken(edition):
        monkeypatch.setattr(feed, "_digests_of", digests_of)
        found = digests_of(edition)
        teacher.grade(fog, 1)
        erase(teacher, exam, "s3")
        late = [{"student": "s9", "prompt": "Q", "text": "hail"}]
        teacher.post(f"/exams/{exam['id']}/responses", items=late)
        rival.catch_up(teacher)
        return found

    monkeypatch.setattr(feed, "_digests_of", overtaken)
    follower.catch_up(teacher)
    assert len(digests_kept(site, dew)) == 0

    for one in (follower, rival):
        one.catch_up(teacher)
        assert one.marks == as_in_feed(teacher.scores(exam))


@on_one_database
def test_a_cursor_that_cannot_be_served_is_refused(site, teacher):
    _, (ice, _, fog, _), follower = followed(teacher)
    other, _, _ = followed(teacher)
    earlier = follower.cursor
    teacher.grade(ice, 1)
    follower.catch_up(teacher)

    def status(cursor, path=follower.feed):
        return teacher.client.get(path, params={"after": cursor}).status_code

    # As a restore leaves it, after which another turn gets the same number.
    with site.db() as db, writing(db):
        db.execute(delete(FeedTurn).filter_by(number=2))
    assert status(follower.cursor) == 410
    teacher.grade(fog, 1)
    assert (status(earlier), status(follower.cursor)) == (200, 410)
    assert status(earlier, f"/exams/{other['id']}/feed") == 410
    assert [status(one) for one in ("", "7", "-".join(["f" * 16] * 4))] == [422] * 3
    garbled = teacher.client.get(f"/exams/{other['id']}/feed", params={"after": "7"})
    assert "as the feed gave it" in garbled.json()["detail"]


@on_one_database
def test_an_auditor_is_told_nothing_and_catches_up_afterwards(teacher):
    exam = teacher.taught_exam(each=5)
    (follower := Follower(exam)).catch_up(teacher)
    audit = teacher.post(f"/exams/{exam['id']}/audits", size=2)

    for path in (follower.feed, f"/responses/{next(iter(follower.marks))}"):
        assert teacher.client.get(path).status_code == 409
    while card := teacher.get(f"/audits/{audit['id']}/next"):
        teacher.grade(card, follower.marks[card["id"]]["points"])

    follower.catch_up(teacher)
    assert follower.marks == as_in_feed(teacher.scores(exam))
    assert "by audit" in {one["checked"] for one in follower.marks.values()}


@on_one_database
def test_a_reader_outlasts_one_erasure_after_another(teacher, monkeypatch):
    exam, (ice, _, fog, dew), follower = followed(teacher)
    teacher.grade(ice, 1)
    store, to_erase = feed._View.store, ["s2", "s3"]

    def overtaken(view, cohort_version):
        if to_erase:
            view.db.commit()
            erase(teacher, exam, to_erase.pop())
        return store(view, cohort_version)

    monkeypatch.setattr(feed._View, "store", overtaken)
    assert follower.catch_up(teacher)[1] == [fog["id"], dew["id"]]
    assert follower.marks == as_in_feed(teacher.scores(exam))
