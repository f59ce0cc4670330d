from datetime import timedelta

import pytest
from sqlalchemy import select

from app.handback import requests
from app.handback.models import RegradeRequest, Terms
from app.tables import now
from tests.support.answers import nodes
from tests.support.forms import fields_of, send, text_of
from tests.support.handed_back import ANSWERS
from tests.support.marked_exam import MarkedExam
from tests.support.site import on_one_database


def changed(before, after):
    assert before.keys() == after.keys()
    return {key: one["points"] for key, one in after.items() if one != before[key]}


def test_a_decision_reaches_the_student_by_a_release_that_publishes_nothing_else(teacher, quiz):
    assert "Waiting for a person" in text_of(quiz.ask("ann", "Q1", "zz-why").text)
    waiting, before = quiz.seen_by("ann"), quiz.released()
    teacher.grade({"id": quiz.ids["cat", "Q1"]}, 0)
    teacher.post(f"/responses/{quiz.ids['ann', 'Q2']}/regrades", points=0, reason="Not yet")
    teacher.put(f"/responses/{quiz.ids['ann', 'Q1']}/comment", comment="zz-unreleased")
    teacher.put(f"{quiz.home}/overall", bands=[{"name": "zz-band", "min_points": 1}])
    teacher.post(f"{quiz.home}/responses", items=[{"student": "eve", "prompt": "Q1", "text": "?"}])

    assert quiz.decide(2, reply="zz-reply")["state"] == "decided"
    assert quiz.seen_by("ann") == waiting
    live = teacher.scores(quiz.exam)
    preview = teacher.get(f"{quiz.home}/decisions")["changes"]
    assert quiz.release_decisions()["changes"] == len(preview) == 4

    assert changed(before, quiz.released()) == {("ann", "Q1"): 2, ("ben", "Q1"): 2}
    assert teacher.items(f"{quiz.home}/releases/2/changes") == preview
    assert teacher.scores(quiz.exam) == live
    assert teacher.scores(quiz.exam, release=1) == list(before.values())
    ann, ben = quiz.seen_by("ann"), quiz.seen_by("ben")
    assert "3 out of 4 Grade: Pass" in ann
    assert "went up from 1 to 2. zz-reply" in ann
    assert "zz-unreleased" not in ann
    assert teacher.user.email not in ann
    assert "2 out of 2 Read and marked by a person" in ben
    assert "zz-why" not in ben
    assert "zz-reply" not in ben
    assert teacher.client.post(f"{quiz.home}/decisions/release").status_code == 409
    assert quiz.release()["changes"] > 0
    events = [(one["action"], one["who"]) for one in teacher.items(f"{quiz.home}/record")]
    assert {("regrade requested", "A student"), ("request decided", teacher.user.email)} < {*events}


@on_one_database
def test_identical_answers_are_offered_a_rise_and_never_lowered(teacher, quiz):
    before = quiz.released()
    for points, apart, expected in ((0, False, 1), (2, True, 1)):
        quiz.ask("ann", "Q1")
        grade = quiz.decide(points, apart=apart)["grade"]
        assert teacher.marks(quiz.exam)["ben", "Q1"][0] == expected
        teacher.post(f"/grades/{grade}/undo")
        assert [one["state"] for one in quiz.requests()] == ["open"]
        assert teacher.get(f"{quiz.home}/decisions")["decisions"] == 0

    quiz.decide(2)
    quiz.ask("ben", "Q1")
    quiz.decide(1)
    quiz.release_decisions()
    assert changed(before, quiz.released()) == {("ann", "Q1"): 2, ("ben", "Q1"): 1}
    assert "the mark stands" in quiz.seen_by("ben")


@on_one_database
@pytest.mark.parametrize("points", [0, 2])
def test_an_overturned_grade_marks_no_late_answer_and_none_next_year(teacher, quiz, points):
    text = ANSWERS["cat"][0]
    teacher.grade({"id": quiz.ids["cat", "Q1"]}, 1)
    quiz.release()
    quiz.ask("cat", "Q1")
    quiz.decide(points)
    quiz.release_decisions()

    next_year = teacher.upload([("fay", "Q1", text)], levels="0,1,2")
    teacher.post(f"/exams/{next_year['id']}/copy", source=quiz.exam["id"])
    teacher.post(f"{quiz.home}/responses", items=[{"student": "eve", "prompt": "Q1", "text": text}])
    assert teacher.marks(next_year)["fay", "Q1"] == (points, "twin")
    assert teacher.marks(quiz.exam)["eve", "Q1"] == (points, "twin")


@on_one_database
def test_continue_leads_to_the_requests_and_then_to_their_release(teacher, quiz):
    def next_step():
        return nodes(teacher.page(quiz.home), ".next .primary")[0].attributes["href"]

    quiz.ask("ann", "Q1")
    assert next_step() == f"{quiz.home}/inbox"
    quiz.decide(2)
    assert next_step() == f"{quiz.home}/hand-back"
    quiz.release_decisions()
    usual = next_step()
    assert usual not in (f"{quiz.home}/inbox", f"{quiz.home}/hand-back")

    quiz.ask("cat", "Q1")
    quiz.decide(2)
    levels = [{"points": points} for points in (0, 0.5, 1, 2)]
    teacher.put(f"/prompts/{quiz.exam['prompts'][0]['id']}/scale", levels=levels)
    assert next_step() == usual


@on_one_database
def test_the_overview_opens_for_a_second_marker_while_a_decision_waits(site, teacher, quiz):
    quiz.ask("ann", "Q1")
    quiz.decide(2)
    site.colleague(teacher, "owner").grade({"id": quiz.ids["cat", "Q1"]}, 1)
    teacher.put(f"{quiz.home}/second-marking", percent=100)

    assert teacher.get(f"{quiz.home}/second/next")
    assert "Continue" in teacher.page(quiz.home)


@on_one_database
def test_a_request_that_waited_is_weighed_against_the_mark_as_it_is_now(teacher, quiz):
    quiz.ask("ann", "Q1")
    quiz.ask("ben", "Q1")
    quiz.decide(2)
    quiz.release_decisions()
    assert "Give 2 to let the mark stand" in teacher.page(f"{quiz.home}/inbox")
    quiz.decide(1)
    quiz.release_decisions()
    assert "went down from 2 to 1" in quiz.seen_by("ann")


@on_one_database
def test_a_twin_that_a_machine_raised_meanwhile_is_not_lowered(teacher, quiz):
    quiz.ask("ann", "Q1")
    key = f"/prompts/{quiz.exam['prompts'][0]['id']}/key"
    teacher.put(key, kind="words", accepted=[ANSWERS["ann"][0]])
    grade = quiz.decide(1)["grade"]
    assert teacher.marks(quiz.exam)["ben", "Q1"] == (2, "key")
    teacher.post(f"/grades/{grade}/undo")
    quiz.release()
    teacher.client.delete(key)
    quiz.decide(1)
    quiz.release_decisions()
    assert [quiz.released()[key, "Q1"]["points"] for key in ("ann", "ben")] == [1, 2]


@on_one_database
def test_a_mark_that_stands_on_a_new_scale_is_not_called_a_rise(teacher, quiz):
    quiz.ask("ann", "Q1")
    teacher.put(
        f"/prompts/{quiz.exam['prompts'][0]['id']}/scale",
        levels=[{"points": points} for points in range(5)],
        carry=[{"old": 1, "new": 2}, {"old": 2, "new": 4}],
    )
    card = text_of(teacher.page(f"{quiz.home}/inbox"))
    assert "levels have changed since. It has since been given 2" in card
    assert "Give 2 to let the mark stand" in card
    grade = quiz.decide(1)["grade"]
    assert teacher.marks(quiz.exam)["ben", "Q1"][0] == 2
    teacher.post(f"/grades/{grade}/undo")
    quiz.decide(2)
    quiz.release()
    assert "1 out of 2 became 2 out of 4" in quiz.seen_by("ann")


@on_one_database
def test_a_grade_after_a_decision_is_pointed_out_and_lowers_no_twin_by_the_way(teacher, quiz):
    before = quiz.released()
    quiz.ask("ann", "Q1")
    quiz.decide(2, reply="Full marks.")
    assert "given another mark" not in teacher.page(f"{quiz.home}/hand-back")
    teacher.grade({"id": quiz.ids["ann", "Q1"]}, 0)
    assert "1 answer was given another mark" in teacher.page(f"{quiz.home}/hand-back")
    quiz.release_decisions()
    assert changed(before, quiz.released()) == {("ann", "Q1"): 0}
    assert "Full marks. The mark was changed after this reply" in quiz.seen_by("ann")


def test_what_a_student_was_told_stays_true_when_the_decision_is_undone(teacher, quiz):
    quiz.ask("ann", "Q1")
    grade = quiz.decide(2)["grade"]
    quiz.release_decisions()
    teacher.post(f"/grades/{grade}/undo")
    assert "went up from 1 to 2. You wrote" in quiz.seen_by("ann")
    quiz.release()
    assert "went up from 1 to 2. The mark was changed after this look" in quiz.seen_by("ann")


@on_one_database
def test_requests_are_limited(site, teacher, quiz, monkeypatch):
    def status(*asked):
        return quiz.ask(*asked).status_code

    assert [status("ann", "Q1", reason) for reason in (" ", "x" * 1001)] == [422, 422]
    quiz.ids["ann", "theirs"] = quiz.ids["ben", "Q2"]
    assert status("ann", "theirs") == 404
    for _ in range(requests.MOST_FOR_AN_ANSWER):
        assert [status("ann", "Q1", "x\r\n" * 500) for _ in "12"] == [200, 409]
        quiz.decide(1)
        assert status("ann", "Q1") == 409
        quiz.release()
    assert status("ann", "Q1") == 409

    monkeypatch.setattr(requests, "MOST_IN_AN_HOUR", 3)
    assert status("ann", "Q2") == 429
    site.change(RegradeRequest, created_at=now() - timedelta(hours=1))
    assert status("ann", "Q2") == 200

    for closed in ({"requests_until": now().isoformat()}, {"requests_until": None}):
        quiz.set(**closed)
        assert status("ben", "Q1") == 409
        assert "Ask for another look" not in quiz.seen_by("ben")
    teacher.submit(f"{quiz.home}/hand-back", requests_until="2999-01-01T12:00", withdrawn=True)
    assert status("ben", "Q1") == 409


@on_one_database
def test_the_window_opens_when_the_first_student_sees_their_marks(site, quiz):
    with site.db() as db:
        assert db.scalar(select(Terms)) is None
    assert "You can ask for another look until" in quiz.seen_by("ann")
    site.change(Terms, requests_until=now())
    assert "closed on" in quiz.seen_by("ben")


@on_one_database
def test_an_answer_like_an_upheld_one_is_followed_up_before_there_is_a_model(teacher, quiz):
    quiz.ask("ann", "Q1")
    quiz.decide(2)
    assert teacher.get(f"{quiz.home}/follow-up/next")["student"] == "dan"


@on_one_database
def test_a_replaced_answer_or_a_new_scale_publishes_no_wrong_mark(teacher, quiz):
    quiz.ask("cat", "Q2")
    quiz.decide(2, reply="zz-moot")
    teacher.post(
        f"{quiz.home}/responses", items=[{"student": "cat", "prompt": "Q2", "text": "new"}]
    )
    assert quiz.requests()[0]["state"] == "lapsed"
    quiz.ask("cat", "Q1")
    levels = [{"points": points} for points in (0, 0.5, 1, 2)]
    teacher.put(f"/prompts/{quiz.exam['prompts'][0]['id']}/scale", levels=levels)
    quiz.decide(2)

    assert "release of all the marks" in teacher.client.post(f"{quiz.home}/decisions/release").text
    assert "Release the decisions" not in teacher.page(f"{quiz.home}/hand-back")
    quiz.release()
    seen = quiz.seen_by("cat")
    assert "went up from 1 to 2" in seen
    assert "no longer count A newer copy" in seen
    assert "zz-moot" not in seen


def test_the_inbox_goes_by_question_and_likeness_without_names(site, teacher, quiz):
    for asked in ("ben Q2", "ann Q1", "cat Q1", "dan Q1", "dan Q2"):
        quiz.ask(*asked.split())
    grader, served = site.colleague(teacher, "grader"), []
    page = grader.browser.get(f"{quiz.home}/inbox")
    while "No request is waiting" not in page.text:
        assert not {"Ann", "Ben", "Cat", "Dan"} & {*text_of(page.text).split()}
        served += fields_of(page.text, "/inbox")[1]["response_id"]
        last, page = page, send(grader.browser, page, "/inbox", points=1, reply="No", keep_reply=1)

    order = ("ann Q1", "dan Q1", "cat Q1", "ben Q2", "dan Q2")
    assert served == [quiz.ids[tuple(one.split())] for one in order]
    assert [one["text"] for one in teacher.items(f"{quiz.home}/saved-replies")] == ["No"]
    assert "in the meantime" in send(grader.browser, last, "/inbox", points=2).text
    stale = teacher.browser.get(f"{quiz.home}/hand-back")
    assert "1 waiting" in text_of(send(grader.browser, page, "/undo").text)
    assert send(teacher.browser, stale, "/decisions/release").status_code == 409


@on_one_database
def test_going_back_to_a_decision_takes_it_from_identical_answers_too(teacher, quiz):
    quiz.ask("ann", "Q1")
    grade = quiz.decide(2, reply="zz-first")["grade"]
    page = teacher.browser.get(f"{quiz.home}/inbox", params={"grade": grade})
    assert "zz-first</textarea>" in page.text
    send(teacher.browser, page, "/inbox", points=0, reply="zz-second")

    assert teacher.marks(quiz.exam)["ben", "Q1"] == (1, "external")
    quiz.release_decisions()
    assert "went down from 1 to 0. zz-second" in quiz.seen_by("ann")


@on_one_database
def test_an_owners_mark_waits_for_an_owner(site, teacher, quiz):
    teacher.grade({"id": quiz.ids["cat", "Q1"]}, 0)
    quiz.ask("cat", "Q1")
    assert "None is left for you" in site.colleague(teacher, "grader").page(f"{quiz.home}/inbox")
    assert "It has since been given 0" in teacher.page(f"{quiz.home}/inbox")


@on_one_database
def test_the_follow_up_serves_those_who_lost_the_same_point_and_moves_no_other_mark(teacher):
    """Of three ideas, the teacher wrongly refused the last when teaching."""
    ideas = {
        "tilt": ("the axis of the earth is tilted", 1, 3),
        "near": ("we are closer to the sun in summer", 0, 3),
        "rays": ("light strikes the ground at a steeper angle then", 0, 1),
    }
    ends = ("", "I think", "you see", "of course", "each year", "as we learnt", "mostly", "really")
    rows = [
        (f"{name}{n}", "Q", f"{text} {end}", points if n < graded else "")
        for name, (text, points, graded) in ideas.items()
        for n, end in enumerate(ends)
    ]
    exam = teacher.upload(rows, levels="0,1", score_column="score")
    home = f"/exams/{exam['id']}"
    teacher.post(f"{home}/releases")
    before = {one["student"]: one for one in teacher.scores(exam)}
    assert {before[f"rays{n}"]["points"] for n in range(8)} == {0}
    assert teacher.get(f"{home}/follow-up/next") is None

    for key in ("rays5", "rays6", "rays7"):
        asked = teacher.post(f"/responses/{before[key]['id']}/regrade-requests", reason="Why?")
        teacher.post(f"/regrade-requests/{asked['id']}/decision", points=1)
    teacher.post(f"{home}/decisions/release")
    assert "has the marks as they stand" in teacher.page(f"{home}/releases")
    assert "released with 0" in text_of(teacher.page(f"{home}/follow-up"))

    served = []
    while card := teacher.get(f"{home}/follow-up/next"):
        teacher.post(f"/responses/{card['id']}/follow-up", points=int("rays" in card["student"]))
        served.append(card["student"])
    teacher.post(f"{home}/decisions/release")

    assert sorted(served) == [f"rays{n}" for n in range(5)]
    after = {one["student"]: one for one in teacher.scores(exam, release=3)}
    assert changed(before, after) == {f"rays{n}": 1 for n in range(8)}


@on_one_database
def test_requests_are_hidden_from_auditors_settle_no_check_and_raise_no_bound(site, teacher):
    marked = MarkedExam(students=30).upload(teacher)
    home, grader = marked.home, site.colleague(teacher, "grader")
    first = teacher.audit(marked.exam, marked.truth, 25)
    statement = teacher.post(f"{home}/releases")["audits"][0]["statement"]
    by_machine = [one for one in teacher.scores(marked.exam) if one["source"] == "external"]
    wrong = [s for s in by_machine if s["points"] < marked.truth[s["student"], s["prompt"]]][:3]
    for one in wrong:
        asked = teacher.post(f"/responses/{one['id']}/regrade-requests", reason="zz-why")
        teacher.post(f"/regrade-requests/{asked['id']}/decision", points=one["points"] + 1)
    amended = teacher.post(f"{home}/decisions/release")

    assert amended["audits"][0]["statement"] == statement
    assert teacher.get(f"/audits/{first['id']}")["lower_bound"] == first["lower_bound"]

    audit = f"/audits/{teacher.post(f'{home}/audits', size=5)['id']}"
    drawn = teacher.get(f"{audit}/next")
    head = site.person("head@example.org")
    teacher.post(f"/courses/{marked.exam['course']}/members", email=head.user.email, role="owner")
    asked = head.post(f"/responses/{drawn['id']}/regrade-requests", reason="zz-why")
    refused = grader.client.post(f"/regrade-requests/{asked['id']}/decision", json={"points": 1})
    assert "in the open check" in refused.text
    assert "None is left for you" in grader.page(f"{home}/inbox")
    for end in ("regrade-requests", "decisions", "follow-up/next"):
        assert teacher.client.get(f"{home}/{end}").status_code == 409
    for end in ("inbox", "requests", "follow-up", "sheets"):
        assert teacher.browser.get(f"{home}/{end}").status_code == 409
    assert teacher.client.post(f"{home}/student-links").status_code == 409
    assert "waiting" not in teacher.page(f"{home}/hand-back")
    for path in (home, f"{home}/standing"):
        assert ["1 request" in one.page(path) for one in (grader, teacher)] == [True, False]
    assert "regrade requested" in grader.page(f"{home}/record").lower()
    for record in (home, f"/courses/{marked.exam['course']}"):
        assert "regrade requested" not in teacher.page(f"{record}/record").lower()
