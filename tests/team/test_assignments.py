from app.accounts.models import User
from app.db import writing
from tests.support.forms import text_of
from tests.support.marked_exam import MarkedExam
from tests.support.site import on_one_database


def test_an_assigned_question_takes_grades_only_from_its_graders_and_owners(
    teacher, grader, other, exam
):
    home, first = f"/exams/{exam['id']}", f"/prompts/{exam['prompts'][0]['id']}"
    held = other.get(f"{first}/next")
    earlier = other.grade(
        next(s for s in teacher.scores(exam) if s["text"].lower() != held["text"].lower()), 1
    )
    teacher.submit(f"{first}/graders", graders=[grader.user.id])
    assert [one["graders"] for one in other.items(f"{home}/assignments")] == [
        [str(grader.user.id)],
        [],
    ]

    answer, grade = f"/responses/{held['id']}", {"response": held["id"], "points": 1}
    refusals = [
        other.client.get(f"{first}/next"),
        other.client.post(f"{answer}/grades", json={"points": 1}),
        other.client.post(f"{home}/grades", json={"grades": [grade]}),
        other.client.post(f"/grades/{earlier['id']}/undo"),
        other.browser.get(f"{first}/teach"),
        other.browser.get(f"{first}/groups"),
        other.submit(f"{home}/review", response_id=held["id"], points=1),
        other.submit(f"{answer}/regrade", points=1, reason="Why", over=0, scale_version=0),
    ]
    assert all(r.status_code == 403 and "assigned to other" in r.text for r in refusals), refusals
    overview = text_of(other.page(home))
    assert "Next: Mark every answer to “Q2”" in overview
    assert "Assigned to others" in overview

    served = []
    while card := grader.get(f"{first}/next"):
        served.append(grader.grade(card, 2)["response"])
    assert held["id"] in served
    teacher.grade(held, 0)

    teacher.client.delete(f"/courses/{exam['course']}/members/{grader.user.id}")
    assert other.client.get(f"{first}/next").status_code == 204


@on_one_database
def test_review_and_checks_serve_a_grader_only_their_questions(teacher, grader, other):
    marked = MarkedExam(students=6, prompts=2).upload(teacher)
    teacher.put(f"/prompts/{marked.exam['prompts'][0]['id']}/graders", graders=[grader.user.id])

    reviewed = other.work(f"{marked.home}/review", marked.truth, 3)
    audit = teacher.post(f"{marked.home}/audits", size=100, unit="response")
    audited = other.work(f"/audits/{audit['id']}", marked.truth)

    assert [card["prompt"] for card in reviewed + audited] == ["Q2"] * 6
    assert "Your part is done" in other.page(f"/audits/{audit['id']}/grade")
    assert len(grader.work(f"/audits/{audit['id']}", marked.truth)) == 6
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "done"


@on_one_database
def test_a_question_with_one_grader_is_second_marked_by_another(teacher, grader, other, exam):
    home, first = f"/exams/{exam['id']}", f"/prompts/{exam['prompts'][0]['id']}"
    teacher.put(f"{first}/graders", graders=[grader.user.id])
    grader.grade(grader.get(f"{first}/next"), 1)
    teacher.put(f"{home}/second-marking", percent=100)

    second = other.grade(other.get(f"{home}/second/next"), 2)
    other.post(f"/grades/{second['id']}/undo")

    assert second["purpose"] == "second"
    assert other.client.get(f"{first}/next").status_code == 403


def test_a_deactivated_grader_holds_no_question(site, teacher, grader, other, exam):
    first = f"/prompts/{exam['prompts'][0]['id']}"
    teacher.put(f"{first}/graders", graders=[grader.user.id])

    with site.db() as db, writing(db):
        db.get_one(User, grader.user.id).is_active = False

    assert other.get(f"{first}/next")
