"""A check claims only what it covers."""

import re

import pytest

from tests.support.answers import prompt_path
from tests.support.marked_exam import MarkedExam
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH, on_one_database

pytestmark = on_one_database


@pytest.fixture
def marked(teacher):
    return MarkedExam().upload(teacher)


def confirm(teacher, marked, keep=lambda score: True):
    proposed = [one for one in teacher.scores(marked.exam) if one["source"] == "external"]
    grades = [{"response": one["id"], "points": one["points"]} for one in proposed if keep(one)]
    teacher.post(f"{marked.home}/grades", grades=grades, machine_visible=True)


def share_right(teacher, marked):
    given = teacher.marks(marked.exam)
    return sum(given[cell][0] == points for cell, points in marked.truth.items()) / len(given)


def first_miss(teacher, marked, audit):
    """Grades truly until that differs from the machine."""
    while True:
        card = teacher.get(f"/audits/{audit['id']}/next")
        cell = card["student"], card["prompt"]
        grade = teacher.grade(card, marked.truth[cell])
        if marked.truth[cell] != marked.predicted[cell]:
            return cell, grade


def test_a_guess_seen_earlier_does_not_stop_a_check_and_is_reported(teacher, marked):
    audit = f"/audits/{teacher.post(f'{marked.home}/audits', size=1)['id']}"
    response_id = re.search(r'data-response="(\d+)"', teacher.page(f"{audit}/grade"))[1]

    teacher.submit(f"{audit}/grade", response_id=response_id, points=1, machine_visible=True)

    assert teacher.get(f"{audit}/report")["graders"][0]["with_mark_showing"] == 1


@pytest.mark.parametrize("way", ["confirmed", "uploaded"])
def test_only_a_blind_grade_settles_a_drawn_answer(teacher, marked, way):
    before = teacher.audit(marked.exam, marked.truth, 5)
    if way == "confirmed":
        confirm(teacher, marked, lambda score: int(score["id"]) % 5)
        assert teacher.get(f"/audits/{before['id']}")["lower_bound"] == before["lower_bound"]
    else:
        items = [
            {"student": s, "prompt": q, "predicted": p, "score": p}
            for (s, q), p in marked.predicted.items()
        ]
        teacher.post(f"{marked.home}/responses", items=items)

    audit = teacher.post(f"{marked.home}/audits", size=80)
    served = teacher.work(f"/audits/{audit['id']}", marked.truth)

    assert len(served) == 80
    found = teacher.get(f"/audits/{audit['id']}")
    misses = sum(
        marked.truth[c] != marked.predicted[c]
        for c in ((s["student"], s["prompt"]) for s in served)
    )
    assert found["wrong"] == before["wrong"] + misses > 0
    if way == "confirmed":
        assert found["lower_bound"] <= share_right(teacher, marked) + 0.05


def test_confirmed_marks_are_told_apart_and_a_graders_check_covers_them(site, teacher, marked):
    confirm(teacher, marked)
    assert {one["checked"] for one in teacher.scores(marked.exam)} == {"confirmed"}
    assert {one["checked"] for one in teacher.items(f"{marked.home}/totals")} == {"confirmed"}
    assert ",confirmed," in teacher.client.get(f"{marked.home}/marks.csv").text.splitlines()[1]

    audit = teacher.post(f"{marked.home}/audits", size=40)
    site.colleague(teacher, "grader").work(f"/audits/{audit['id']}", marked.truth)

    found = teacher.get(f"/audits/{audit['id']}")
    assert found["population"] == 180
    assert "confirmed with a proposal in view (140)" in found["statement"]
    told = {(one["checked"], one["confirmed"]) for one in teacher.scores(marked.exam)}
    assert told == {("by hand", False), ("by audit", True)}


def test_a_check_of_students_vouches_for_overall_grades_alone(teacher, marked):
    teacher.put(f"{marked.home}/overall", bands=[{"name": "Pass", "min_points": 0}])

    teacher.audit(marked.exam, marked.truth, 10, "student")

    assert {one["checked"] for one in teacher.scores(marked.exam)} == {"by hand", "no"}
    assert {one["checked"] for one in teacher.items(f"{marked.home}/totals")} == {
        "by hand",
        "by audit",
    }


def test_an_undone_miss_is_not_covered_and_is_offered_again(teacher, marked):
    audit = teacher.post(f"{marked.home}/audits", size=90)
    cell, grade = first_miss(teacher, marked, audit)
    teacher.work(f"/audits/{audit['id']}", marked.truth)

    card = teacher.submit(f"/audits/{audit['id']}/grade/undo", grade_id=grade["id"]).text
    teacher.post(f"{marked.home}/releases")

    released = teacher.scores(marked.exam, release="latest")
    assert [(one["student"], one["prompt"]) for one in released if one["checked"] == "no"] == [cell]
    assert "89 of 90" in card and f'data-response="{grade["response"]}"' in card
    again = teacher.submit(f"/audits/{audit['id']}/grade", response_id=grade["response"], points=1)
    assert "90 of 90" in again.text


def test_a_check_of_one_question_freezes_only_that(teacher):
    exam = teacher.upload(DEMO_ANSWERS, levels="0,1,2")
    first, second = exam["prompts"][:2]
    teacher.work(prompt_path(exam), DEMO_TRUTH, 10)
    audit = teacher.audit(exam, DEMO_TRUTH, 10, prompt=first["id"])

    teacher.work(prompt_path(exam, 1), DEMO_TRUTH, 10)

    sources = {one["source"] for one in teacher.scores(exam) if one["prompt"] == second["name"]}
    assert "model" in sources and "none" not in sources
    teacher.put(f"{prompt_path(exam, 1)}/scale", levels=[{"points": n} for n in range(4)])
    assert teacher.get(f"/audits/{audit['id']}")["lower_bound"] == audit["lower_bound"]
    teacher.put(f"{prompt_path(exam)}/scale", levels=[{"points": n} for n in range(4)])
    assert teacher.get(f"/audits/{audit['id']}")["lower_bound"] is None


def test_the_table_of_sizes_counts_an_abandoned_checks_misses(teacher, marked):
    audit = teacher.post(f"{marked.home}/audits", size=90)
    first_miss(teacher, marked, audit)
    teacher.post(f"/audits/{audit['id']}/abandon")
    plans = teacher.get(f"{marked.home}/audit-sizes", size=30)["plans"]
    promised = next(plan["proves_if_clean"] for plan in plans if plan["size"] == 30)

    found = teacher.audit(marked.exam, marked.predicted, 30)

    assert found["wrong"] == 1
    assert found["lower_bound"] == pytest.approx(promised, abs=0.006)


def test_a_drawn_students_new_answer_is_said_to_be_changed(teacher, marked):
    audit = teacher.post(f"{marked.home}/audits", size=3, unit="student")
    card = teacher.work(f"/audits/{audit['id']}", marked.truth)[0]

    item = {"student": card["student"], "prompt": card["prompt"], "text": "new", "predicted": 1}
    teacher.post(f"{marked.home}/responses", items=[item])

    assert "(60 checked, 1 changed)" in teacher.get(f"/audits/{audit['id']}")["statement"]


def test_regrades_with_the_marks_in_view_raise_no_bound(teacher, marked):
    before = teacher.audit(marked.exam, marked.truth, 40)
    wrong = [
        one
        for one in teacher.scores(marked.exam)
        if one["points"] != marked.truth[one["student"], one["prompt"]]
    ]

    for one in wrong[:3]:
        points = marked.truth[one["student"], one["prompt"]]
        teacher.post(f"/responses/{one['id']}/regrades", points=points, reason="Asked")

    assert teacher.get(f"/audits/{before['id']}")["lower_bound"] <= before["lower_bound"]
