import re
from datetime import timedelta

import pytest

from app.lti import exchange
from app.lti.models import Activity
from app.tables import now
from tests.support.api import Api
from tests.support.every_page import ServerVisitor
from tests.support.forms import send, text_of
from tests.support.linked_class import LinkedClass, pass_back_through_faults
from tests.support.marked_exam import put_file
from tests.support.platform import GRADEBOOK, NEEDS, Platform
from tests.support.server import Server
from tests.support.site import on_one_database


def later(platform):
    """As if a second had passed."""
    platform.stamps.clear()
    platform.posted.clear()


def test_only_released_totals_are_sent_scaled_and_only_when_changed(platform, teacher):
    platform.maximum = 20
    platform.enrol("partial", email="partial@example.org")
    platform.enrol("absent", email="absent@example.org")
    partial = [("p", "partial@example.org", "Partial", "Q1", "Q1 answer of pupil 1.", "")]
    linked = LinkedClass(platform, teacher, teacher, more_rows=partial)
    assert "Only released marks are sent" in linked.words()
    linked.release().regrade(1, 3)

    assert "4 scores to send 1 without a total · 1 handed in nothing" in linked.words()
    assert "4 scores are in the gradebook" in linked.send().text
    assert platform.grades == {"u0": 0, "u1": 3.33, "u2": 6.67, "u3": 10}
    assert linked.words().count("arrived") == 4

    later(platform)
    linked.release().send()
    assert (platform.posted, platform.grades["u1"]) == (["u1"], 10)
    assert "scores sent to the LMS" in teacher.page(f"{linked.home}/record")


@on_one_database
def test_a_grade_edited_there_is_not_overwritten_unasked(platform, linked):
    platform.grades["u0"] = 55
    linked.release().read_again()
    platform.grades["u1"] = 66
    assert "changed there after the preview" in linked.send().text
    assert platform.grades == {**linked.right_scores(), "u0": 55, "u1": 66}

    later(platform)
    del platform.grades["u2"]
    ticks = re.findall(r'name="overwrite" value="(\d+)"', linked.read_again().text)
    assert len(ticks) == 3 and linked.send().status_code == 409
    linked.send(overwrite=ticks[0])
    assert platform.posted == ["u0"]
    linked.send(overwrite_all="true")
    assert platform.grades == linked.right_scores()


@on_one_database
def test_an_edit_made_while_sending_is_seen(platform, linked, monkeypatch):
    monkeypatch.setattr(exchange, "ROUND_SECONDS", 0)
    platform.fault = lambda _, subject: platform.grades.update({"u3": 99} if subject else {})
    linked.release().send()

    assert platform.grades == {**linked.right_scores(), "u3": 99}


@on_one_database
def test_nothing_is_sent_that_the_preview_did_not_show(platform, linked, teacher):
    page = linked.release().page()
    linked.regrade(1, 3)
    linked.release()
    assert send(teacher.browser, page, "/send").status_code == 409

    platform.maximum = 10
    assert "The column changed after the preview" in linked.send().text
    assert not platform.posted


@on_one_database
def test_the_page_says_who_did_not_arrive_and_why(platform, linked):
    platform.overridden.add("u1")
    platform.fault = lambda _, subject: later(platform) or {"u2": 422}.get(subject)
    words = text_of(linked.release().send().text)

    assert "2 scores of release 1 didn’t arrive" in words
    assert re.search(r"S1@example.org – 16.67 ?didn’t arrive.*overridden or locked.*S2@", words)
    assert "refused the score (status 422)" in words


@on_one_database
def test_sending_waits_out_an_outage_and_ends_when_stopped(site, platform, linked, teacher):
    def resume():
        site.change(Activity, due_at=now())
        site.start_due(exchange.EXCHANGE)

    platform.fault = lambda _, subject: {"u0": 500, "u2": "throttle"}.get(subject)
    linked.release().send()
    resume()
    platform.tokens.clear()
    resume()
    assert platform.grades.keys() == {"u1", "u3"}, "those who fail hold up nobody"
    assert "keeps trying" in teacher.page(f"{linked.activity}/progress")

    platform.fault = lambda *_: None
    assert "Sending was stopped" in teacher.submit(f"{linked.activity}/stop").text
    assert platform.grades.keys() == {"u1", "u3"}

    platform.fault = lambda *_: 503
    linked.send()
    site.change(Activity, asked_at=now() - timedelta(days=2))
    resume()
    assert "2 scores of release 1 didn’t arrive" in linked.words()


@on_one_database
def test_an_unknown_or_exceeded_maximum_is_asked_about(platform, linked, teacher):
    points = b"student,points\ns0,0\ns1,0\ns2,0\ns3,8\n"
    assert put_file(teacher, f"{linked.home}/overall/outside-points", points).is_success
    assert "what these totals are out of" in linked.release().send().text

    send(teacher.browser, linked.page(), "/choices", out_of=10)
    assert "above the column’s maximum" in linked.send().text
    send(teacher.browser, linked.page(), "/choices", above_maximum="cap")
    linked.send()
    assert platform.grades == {"u0": 0, "u1": 10, "u2": 20, "u3": 100}


@on_one_database
def test_grades_that_cannot_be_read_are_not_sent(platform, teacher):
    granted = {"scope": [NEEDS["scores"]], "lineitem": f"{platform.url}/column?type_id=1"}
    linked = LinkedClass(platform, teacher, teacher, changes={GRADEBOOK: granted}).release()

    assert "doesn’t let Markbound send grades" in linked.words()
    assert teacher.submit(f"{linked.activity}/send", shown="any").status_code == 409


@on_one_database
def test_an_auditor_sees_no_score(platform, teacher):
    linked = LinkedClass(platform, teacher, teacher)
    late = [{"student": "late", "prompt": "Q1", "text": "Unlike the rest"}]
    teacher.post(f"{linked.home}/responses", items=late)
    linked.release()
    teacher.post(f"{linked.home}/audits", size=1)

    assert linked.page().status_code == 409


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as running:
        yield running


def test_every_score_arrives_through_faults_and_a_kill(server):
    """`benchmarks.passback` does the same for 1,000 students."""
    account = server.account(admin=True)
    teacher = ServerVisitor(server, account.email)
    with Platform.running(lambda: teacher.browser.get("/lti/jwks").json()) as platform:
        platform.hang_seconds = 0.05
        teacher.submit("/admin/platforms", **platform.details())
        linked = LinkedClass(platform, teacher, Api(account.client), 60).release()
        periods = {"throttle": 23, 429: 29, "hang": 37, "hang after": 43}
        met, [killed_at] = pass_back_through_faults(server, linked, periods, kills=1, seconds=120)

        assert killed_at < 60 and met.keys() >= periods.keys()
        assert platform.grades == linked.right_scores()
        assert "60 scores are in the gradebook" in linked.words()


@on_one_database
def test_nobody_is_said_to_have_handed_in_nothing_while_answers_are_unmatched(platform, teacher):
    platform.enrol("nameless")
    stray = [("p", "p@example.org", "Stray", "Q1", "An answer.", 1)]
    words = LinkedClass(platform, teacher, teacher, more_rows=stray).release().words()
    assert "1 not matched to any answers" in words
    assert "handed in nothing" not in words
