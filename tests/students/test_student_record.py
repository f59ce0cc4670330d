import pytest

from app.db import writing
from app.exams.models import Response
from app.tables import now
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH

ROWS = [("a", "Q1", "sun", 1), ("b", "Q1", "sun", ""), ("a", "Q2", "moon", 2)]


def student_path(person, exam, key):
    (found,) = person.items(f"/exams/{exam['id']}/students/lookup", student=key)
    return f"/students/{found['id']}"


@pytest.fixture
def exam(teacher):
    return teacher.upload(ROWS, levels="0,1,2", score_column="score")


def test_a_regrade_changes_no_other_mark(teacher):
    exam = teacher.upload([row for row in DEMO_ANSWERS if row[1] == "Plant food"], levels="0,1,2")
    cards = teacher.work(f"/prompts/{exam['prompts'][0]['id']}", DEMO_TRUTH, 10)
    before = {score["id"]: score for score in teacher.scores(exam)}
    taught_twins = max(cards, key=lambda card: card["covers"])
    taught_only_the_model = min(cards, key=lambda card: card["covers"])
    assert taught_twins["covers"] > 1
    by_source = {score["source"]: score for score in before.values()}
    for one in (taught_twins, taught_only_the_model, by_source["twin"], by_source["model"]):
        was = before.pop(one["id"])
        points = (was["points"] + 1) % 3
        grade = teacher.post(f"/responses/{one['id']}/regrades", points=points, reason="Appeal")
        assert grade["machine_visible"] == (was["source"] == "model")
        after = {score["id"]: score for score in teacher.scores(exam)}
        assert (after[one["id"]]["points"], after[one["id"]]["source"]) == (points, "human")
        assert {id: after[id] for id in before} == before


def test_the_record_has_every_grade_undo_and_replaced_answer(site, teacher, exam):
    path = student_path(teacher, exam, "a")
    first, second = (mark["response"] for mark in teacher.get(path)["marks"])
    grade = teacher.grade(first, 0)
    teacher.submit(f"/prompts/{exam['prompts'][0]['id']}/teach/undo", grade_id=grade["id"])
    teacher.post(f"/responses/{first['id']}/regrades", points=2, reason="Misread")
    teacher.put(f"/responses/{first['id']}/flag", flag="Copied?")
    teacher.put(f"/responses/{first['id']}/comment", comment="Well put")
    teacher.put(f"/exams/{exam['id']}/overall", bands=[{"name": "Pass", "min_points": 4}])
    record = teacher.get(path)
    assert (record["total"], record["band"]) == (4, "Pass")
    history = record["marks"][0]["response"]["history"]
    told = [(item["points"], item["undoes"], item["reason"]) for item in history]
    assert told == [(1, None, ""), (0, None, ""), (None, grade["id"], ""), (2, None, "Misread")]

    with site.db() as db, writing(db):
        old = db.get_one(Response, int(second["id"]))
        old.replaced_at = now()
        db.add(Response(prompt_id=old.prompt_id, student_id=old.student_id, text="new moon"))
        old.prompt.touch(pool=True)
    record = teacher.get(path)
    assert record["total"] is None
    (replaced,) = record["marks"][1]["replaced"]
    assert (replaced["text"], replaced["history"][0]["points"]) == ("moon", 2)

    page, sheet = teacher.page(path), teacher.page(f"{path}/sheet")
    for private in ("Took back the 0", "Misread", "Copied?", "Replaced answer", teacher.user.email):
        assert private in page
        assert private not in sheet
    assert "Well put" in sheet
    assert "No answer was uploaded" in teacher.page(student_path(teacher, exam, "b"))


def test_who_may_see_and_regrade(site, teacher, exam):
    path = student_path(teacher, exam, "a")
    response = f"/responses/{teacher.get(path)['marks'][0]['response']['id']}"
    grader, viewer = site.colleague(teacher, "grader"), site.colleague(teacher, "viewer")
    outsider = site.person("other@example.org")

    def regrade(person, reason="Appeal", points=0):
        body = {"points": points, "reason": reason}
        return person.client.post(f"{response}/regrades", json=body).status_code

    assert [regrade(one) for one in (grader, teacher)] == [403, 201]
    assert [regrade(one, points=2) for one in (grader, viewer, outsider)] == [403, 403, 404]
    assert regrade(teacher, " ") == 422
    assert "/regrade" not in viewer.page(path)
    assert outsider.browser.get(path).status_code == outsider.client.get(path).status_code == 404
    stale = teacher.submit(f"{response}/regrade", points=0, reason="x", over=0, scale_version=0)
    assert stale.status_code == 409
    assert len(teacher.get(path)["marks"][0]["response"]["history"]) == 2


def test_an_open_check_hides_the_record_and_keeps_its_answers(site, teacher):
    exam = teacher.taught_exam(each=5)
    audit = teacher.post(f"/exams/{exam['id']}/audits", size=2)
    card = teacher.get(f"/audits/{audit['id']}/next")
    path = student_path(teacher, exam, card["student"])
    assert teacher.client.get(path).status_code == 409
    assert {teacher.browser.get(page).status_code for page in (path, f"{path}/sheet")} == {409}
    regrade = site.colleague(teacher, "grader").client.post(
        f"/responses/{card['id']}/regrades", json={"points": 0, "reason": "Appeal"}
    )
    assert "in the open check" in regrade.json()["detail"]
