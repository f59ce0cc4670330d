import pytest
from sqlalchemy import update

from app.db import writing
from app.exams.models import Prompt
from app.marks.hand_marks import hand_marks
from app.marks.models import CLAIM_LIFETIME, Offer
from app.tables import now
from tests.support.forms import send, text_of
from tests.support.marked_exam import MarkedExam
from tests.support.site import on_one_database


def mark_again(person, home, points):
    cards = []
    while card := person.get(f"{home}/second/next"):
        assert person.grade(card, points(card))["purpose"] == "second"
        cards.append(card)
    return cards


def model_key(site):
    with site.db() as db:
        prompt = db.get(Prompt, 1)
        prompt.touch()
        return hand_marks(db, prompt).model_key


def test_second_marks_change_nothing_until_an_owner_settles(site, teacher, grader, other, exam):
    home, first = f"/exams/{exam['id']}", f"/prompts/{exam['prompts'][0]['id']}"
    while card := grader.get(f"{first}/next"):
        grader.grade(card, 1)
    before, model = teacher.marks(exam), model_key(site)
    assert teacher.put(f"{home}/second-marking", percent=50)["waiting"] == 3

    assert grader.get(f"{home}/second/next") is None
    points = iter([1, 2, 0])
    _, higher, lower = mark_again(other, home, lambda card: next(points))
    assert (teacher.marks(exam), model_key(site)) == (before, model)
    page = teacher.items(f"{home}/differences", limit=1)
    assert [(one["id"], one["first"], one["second"]) for one in page] == [
        (higher["id"], 1, 2),
        (lower["id"], 1, 0),
    ]

    stale = teacher.browser.get(f"{home}/differences")
    grader.grade(higher, 0)
    assert send(teacher.browser, stale, f"{higher['id']}/settle", points=1).status_code == 409
    teacher.post(f"/responses/{higher['id']}/settle", points=2)
    send(teacher.browser, stale, f"{lower['id']}/settle", points=1)
    again = teacher.client.post(f"/responses/{lower['id']}/settle", json={"points": 0})
    assert again.status_code == 409
    assert teacher.items(f"{home}/differences") == []
    assert teacher.marks(exam)[higher["student"], "Q1"] == (2, "human")
    assert teacher.get(f"{home}/agreement")["overall"]["graders"]["exact"] == pytest.approx(1 / 3)
    assert teacher.put(f"{home}/second-marking", percent=100)["waiting"] == 2


@on_one_database
def test_a_second_marker_sees_no_mark_and_no_note(teacher, grader, exam):
    home, answer = f"/exams/{exam['id']}", teacher.scores(exam)[0]
    teacher.grade(answer, 2)
    teacher.submit(f"/responses/{answer['id']}/comment", comment="Full marks")
    teacher.put(f"{home}/second-marking", percent=100)
    unserved = grader.submit(f"{home}/second", response_id=answer["id"], points=0)
    assert "no longer waiting for your second mark" in unserved.text

    page = grader.browser.get(f"{home}/second")
    assert answer["text"] in page.text
    assert "Full marks" not in page.text
    for path in ("/results", "/answers", "/record/marks", "/record/grades.csv"):
        assert grader.browser.get(home + path).status_code == 409
    assert grader.client.get(f"{home}/scores").status_code == 409
    grader.submit(f"{home}/second/stop")
    assert grader.client.get(f"{home}/scores").status_code == 200

    done = send(grader.browser, grader.browser.get(f"{home}/second"), "/second", points=0)
    assert "No answer is waiting" in done.text
    assert "has since become" not in grader.page(f"{home}/second", grade=2)
    assert answer["text"] in send(grader.browser, done, "/undo").text
    assert teacher.get(f"{home}/second-marking")["done"] == 0


@on_one_database
def test_the_machine_gets_no_credit_for_answers_that_it_learnt_from(teacher, grader):
    # Each answer is a word of its own, so its grade can be learnt by heart but not foreseen.
    words = "apple brick cloud drum eagle frost globe honey ivory judge kite lemon maple nurse"
    rows = [(f"s{n}", "Q1", word, n % 2) for n, word in enumerate(words.split())]
    exam = teacher.upload(rows, levels="0,1", score_column="score")
    home, truth = f"/exams/{exam['id']}", {row[0]: row[3] for row in rows}
    teacher.put(f"{home}/second-marking", percent=100)
    mark_again(grader, home, lambda card: truth[card["student"]])

    overall = teacher.get(f"{home}/agreement")["overall"]
    assert overall["graders"] == {"answers": 14, "exact": 1, "qwk": 1}
    assert overall["machine"]["answers"] == 14
    assert overall["machine"]["exact"] < 0.75


@on_one_database
@pytest.mark.parametrize(("second_marker", "met"), [("truth", False), ("predicted", True)])
def test_a_report_tests_the_machine_against_a_second_marker(teacher, grader, second_marker, met):
    marked = MarkedExam(students=7).upload(teacher)
    audit = teacher.audit(marked.exam, marked.truth, 21)
    report = f"/audits/{audit['id']}/report"
    assert teacher.get(report)["humans"] is None

    teacher.put(f"{marked.home}/second-marking", percent=0, whole_checks=True)
    opinion = getattr(marked, second_marker)
    mark_again(grader, marked.home, lambda card: opinion[card["student"], card["prompt"]])

    found = teacher.get(report)
    humans, qwk = found["humans"], found["qwk"]["value"]
    assert (humans["pairs"], humans["same_answers"], humans["met"]) == (21, True, met)
    assert (humans["machine_qwk"], humans["human_qwk"]) == pytest.approx((qwk, qwk if met else 1))
    assert [one["email"] for one in found["graders"]] == [teacher.user.email]
    assert f"{'met' if met else 'not met'}at most 0.10 lower" in text_of(teacher.page(report))


@on_one_database
def test_a_second_mark_is_refused_once_the_marks_are_in_view_again(site, teacher, grader, exam):
    home = f"/exams/{exam['id']}"
    grader.grade(grader.get(f"/prompts/{exam['prompts'][0]['id']}/next"), 1)
    teacher.put(f"{home}/second-marking", percent=100)
    card = teacher.get(f"{home}/second/next")
    with site.db() as db, writing(db):
        db.execute(update(Offer).values(offered_at=now() - CLAIM_LIFETIME))
    before = teacher.marks(exam)

    late = teacher.client.post(f"/responses/{card['id']}/grades", json={"points": 2})

    assert (late.status_code, teacher.marks(exam)) == (409, before)
    assert teacher.grade(teacher.get(f"{home}/second/next"), 2)["purpose"] == "second"
