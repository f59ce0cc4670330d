import pytest

from app.accounts.models import Role
from app.db import writing
from app.exams.models import Exam, Prompt, Response, Student
from app.scoring.audit.bounds import most_wrong
from app.tables import now, random_stamp
from tests.support.marked_exam import MarkedExam


@pytest.fixture
def marked(teacher):
    return MarkedExam(students=20).upload(teacher)


def start(teacher, marked, size, **fields):
    return "/audits/" + teacher.post(f"{marked.home}/audits", size=size, **fields)["id"]


def test_a_second_audit_continues_the_first_at_half_the_risk(teacher, marked):
    first = teacher.audit(marked.exam, marked.truth, 8)
    sizes = teacher.get(f"{marked.home}/audit-sizes", size=5)
    second = teacher.audit(marked.exam, marked.predicted, 5)

    assert (first["alpha"], second["alpha"], sizes["alpha"]) == (0.025, 0.0125, 0.0125)
    assert (second["checked"], second["wrong"]) == (13, first["wrong"])
    wrong = first["wrong"]
    proved = [1 - (most_wrong(60, n, wrong, a) - wrong) / 60 for n, a in [(8, 0.025), (13, 0.0125)]]
    assert first["lower_bound"] == pytest.approx(proved[0])
    assert second["lower_bound"] == pytest.approx(max(proved))
    assert sizes["plans"][0]["proves_if_clean"] == pytest.approx(proved[1])
    assert "1.25%" in teacher.page(f"{marked.home}/check")


def test_a_miss_survives_abandoning_the_audit_and_changing_the_grade(teacher, marked):
    audit = start(teacher, marked, 5)
    card = teacher.get(f"{audit}/next")
    machine = marked.predicted[card["student"], card["prompt"]]
    teacher.grade(card, (machine + 1) % 3)
    assert teacher.client.post(f"{marked.home}/audits", json={"size": 1}).status_code == 409
    teacher.post(f"{audit}/abandon")
    teacher.grade(card, machine)

    again = teacher.audit(marked.exam, marked.predicted, 3)

    assert (again["number"], again["checked"], again["wrong"]) == (2, 4, 1)
    record = teacher.items(f"{marked.home}/audits")
    assert [(one["status"], one["checked"]) for one in record] == [("abandoned", 1), ("done", 4)]


def test_students_and_single_prompts_are_audited_from_the_page(teacher, marked):
    check, prompt = f"{marked.home}/check", marked.exam["prompts"][0]["id"]
    assert "Students to check" in teacher.page(check, scope="student")
    teacher.submit(check, size=3, scope="student")
    cards = teacher.work("/audits/1", marked.truth)
    assert (len(cards), len({card["student"] for card in cards})) == (9, 3)

    teacher.submit(check, size=6, scope=prompt)
    assert {card["prompt"] for card in teacher.work("/audits/2", marked.truth)} == {"Q1"}

    by_student, by_prompt = teacher.items(f"{marked.home}/audits")
    assert (by_student["population"], by_prompt["population"], by_prompt["wrong"]) == (20, 17, 0)
    assert "students have the overall grade you would give" in by_student["statement"]
    assert "the marks for “Q1”" in by_prompt["statement"]
    assert by_prompt["statement"] in teacher.page(check)
    assert teacher.submit(check, size=1, scope=999).status_code == 422


def test_late_answers_and_undone_grades_are_counted_apart(site, teacher, marked):
    audit = start(teacher, marked, 6)
    teacher.work(audit, marked.predicted, 5)
    card = teacher.get(f"{audit}/next")
    grade = teacher.grade(card, marked.predicted[card["student"], card["prompt"]])
    before = teacher.get(audit)

    teacher.submit(f"{audit}/grade/undo", grade_id=grade["id"])
    with site.db() as db, writing(db):
        prompt = db.get_one(Prompt, int(card["prompt_id"]))
        student = Student(exam_id=prompt.exam_id, key="late")
        db.add(Response(prompt=prompt, student=student, predicted=1))
        db.get_one(Exam, prompt.exam_id).cohort_version = random_stamp()
        prompt.touch(pool=True)

    after = teacher.get(audit)
    assert after["statement"].endswith("(60 checked, 1 late, 1 undone).")
    assert after["lower_bound"] == pytest.approx((before["lower_bound"] * 60 - 1) / 61)


def test_a_student_whose_other_points_change_is_no_longer_vouched_for(site, teacher, marked):
    before = teacher.audit(marked.exam, marked.predicted, 4, unit="student")
    with site.db() as db, writing(db):
        db.get_one(Student, 1).auto_points = 3
        db.get_one(Exam, 1).cohort_version = random_stamp()
    after = teacher.get(f"/audits/{before['id']}")
    assert after["lower_bound"] == pytest.approx(before["lower_bound"] - 1 / 20)


def test_finding_more_errors_than_were_allowed_for_contradicts_the_audit(teacher):
    marked = MarkedExam(students=12, prompts=1).upload(teacher)
    audit = teacher.audit(marked.exam, marked.predicted, 9)
    for score in [one for one in teacher.scores(marked.exam) if one["source"] == "external"]:
        teacher.grade(score, (score["points"] + 1) % 3)
    after = teacher.get(f"/audits/{audit['id']}")
    assert after["standing"]["contradicted"] and "More wrong marks" in after["statement"]


def test_an_audit_whose_last_answer_was_replaced_ends_with_that_as_a_miss(site, teacher, marked):
    audit = start(teacher, marked, 1)
    card = teacher.get(f"{audit}/next")
    with site.db() as db, writing(db):
        response = db.get_one(Response, int(card["id"]))
        response.replaced_at = now()
        response.prompt.touch(pool=True)
    assert teacher.get(f"{audit}/next") is None
    assert (teacher.get(audit)["status"], teacher.get(audit)["wrong"]) == ("done", 1)
    assert teacher.get(f"{audit}/report")["responses"] == 0


def test_the_report_names_graders_viewers_and_groups(site, teacher):
    marked = MarkedExam(students=39, prompts=1)
    marked.truth["s000", "Q1"] = (marked.predicted["s000", "Q1"] + 1) % 3
    marked.upload(teacher, group_columns="group")
    grader = site.colleague(teacher, Role.GRADER)
    teacher.scores(marked.exam)
    audit = start(teacher, marked, 39)
    grader.work(audit, marked.truth, 4)
    teacher.work(audit, marked.truth)
    grader.scores(marked.exam)

    report = teacher.get(f"{audit}/report")

    graded = {one["email"]: one["grades"] for one in report["graders"]}
    assert graded == {grader.user.email: 4, teacher.user.email: 35}
    assert [(s["email"], s["way"]) for s in report["sightings"]] == [
        (teacher.user.email, "exported")
    ]
    counts = report["confusions"][0]["counts"]
    assert counts[marked.truth["s000", "Q1"]][marked.predicted["s000", "Q1"]] == 1
    assert report["exact"] == pytest.approx(38 / 39) and report["qwk"]["met"]
    (breakdown,) = report["breakdowns"]
    assert [(group["label"], group["students"]) for group in breakdown["groups"]] == [("x", 20)]
    page = teacher.page(f"{audit}/report")
    assert "group: x" in page and "1 group has fewer than 20" in page
    stranger = site.person("stranger@example.org")
    assert stranger.client.get(f"{audit}/report").status_code == 404
