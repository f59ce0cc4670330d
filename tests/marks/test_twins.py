"""Identical answers have the same mark, unless a person set one apart."""

import pytest

from tests.support.answers import marks, nodes, prompt_path, screenful, texts, tick_all
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH, on_one_database
from tests.support.teams import add_graders

pytestmark = on_one_database


def points(person, exam):
    return [mark for mark, _ in marks(person, exam)]


def add(teacher, exam, *items):
    late = [dict(zip(("student", "prompt", "text"), item, strict=True)) for item in items]
    return teacher.post(f"/exams/{exam['id']}/responses", items=late)


def test_ticking_every_twin_is_one_grade_that_slips_can_change(teacher, quiz):
    exam = quiz(*["the moon pulls the sea"] * 7, ("the moon pulls the seas", 0))
    home = f"/exams/{exam['id']}"

    tick_all(teacher, exam, 1, source="none")

    assert len(teacher.client.get(f"{home}/record/grades.csv").text.splitlines()) == 1 + 2
    slips = teacher.page(f"{home}/slips")
    assert "7 students" in slips
    teacher.submit(f"{home}/slips", mark=nodes(slips, "[name=mark]")[0].attributes["value"])
    assert points(teacher, exam) == [0] * 8


def test_twins_sent_to_be_marked_again_take_one_confirmation(teacher, quiz):
    exam = quiz(*["red"] * 15, *["blue"] * 4, levels="0,1,2")
    tick_all(teacher, exam, 2)
    again = {"levels": [{"points": 0}, {"points": 1}], "carry": [{"old": 2, "new": None}]}
    teacher.put(f"{prompt_path(exam)}/scale", **again)
    path = f"{prompt_path(exam)}/groups"

    teacher.submit(path, **screenful(teacher.page(path), {"red": 1, "blue": 0}))

    assert points(teacher, exam) == [1] * 15 + [0] * 4


@pytest.mark.parametrize("imported", [False, True])
def test_settling_covers_every_twin_and_no_grader_overrules_it(site, teacher, quiz, imported):
    exam, grader = (
        quiz(*[("red", 1 if imported else "")] * 4, levels="0,1,2"),
        site.colleague(teacher, "grader"),
    )
    home = f"/exams/{exam['id']}"
    if not imported:
        tick_all(teacher, exam, 1)
    teacher.put(f"{home}/second-marking", percent=100)
    disputed = grader.grade(grader.get(f"{home}/second/next"), 2)["response"]

    assert "4 students wrote this" in teacher.page(f"{home}/differences")
    teacher.post(f"/responses/{disputed}/settle", points=2)

    other = next(one["id"] for one in teacher.scores(exam) if one["id"] != disputed)
    refused = grader.client.post(f"/responses/{other}/regrades", json={"points": 0, "reason": "No"})
    assert (refused.status_code, points(teacher, exam)) == (403, [2] * 4)


def test_ticking_all_brings_back_a_regraded_twin_and_next_year_follows(teacher, quiz):
    exam = quiz(*["red"] * 18, levels="0,1,2,3")
    first = teacher.scores(exam)[0]
    teacher.grade(first, 3)
    teacher.post(f"/responses/{first['id']}/regrades", points=2, reason="Asked")

    tick_all(teacher, exam, 1)

    assert {(one["points"], one["apart"]) for one in teacher.scores(exam)} == {(1, False)}
    following = quiz("Red")
    teacher.post(f"/exams/{following['id']}/copy", source=exam["id"])
    assert marks(teacher, following) == [(1, "twin")]


def test_a_student_who_is_set_apart_is_shown_so_and_can_rejoin(teacher, quiz):
    exam = quiz(("red", 1), "red")
    second = teacher.scores(exam)[1]
    grade = teacher.post(f"/responses/{second['id']}/regrades", points=0, reason="Copied")
    assert "set apart" in teacher.page(f"/exams/{exam['id']}/results")

    teacher.submit(f"/responses/{second['id']}/rejoin", over=grade["id"])

    assert marks(teacher, exam) == [(1, "human"), (1, "twin")]


def test_a_grader_is_not_offered_to_change_what_an_owner_set_apart(site, teacher, quiz):
    exam, (grader,) = quiz("red", "red"), add_graders(site, teacher, 1)
    pages = []
    for person, score in zip((teacher, grader), teacher.scores(exam), strict=True):
        person.post(f"/responses/{score['id']}/regrades", points=0, reason="Copied")
        (found,) = teacher.get(f"/exams/{exam['id']}/students/lookup", student=score["student"])[
            "items"
        ]
        pages.append(f"/students/{found['id']}")

    for offer in ("Mark like others", "Change the mark"):
        assert [offer in grader.page(page) for page in pages] == [False, True]
        assert all(offer in teacher.page(page) for page in pages)


def test_last_years_mark_does_not_return_when_this_years_is_to_be_given_again(teacher, quiz):
    earlier, exam = quiz(("red", 3), levels="0,1,2,3"), quiz("red")
    teacher.post(f"/exams/{exam['id']}/copy", source=earlier["id"])
    teacher.grade(teacher.scores(exam)[0], 1)

    levels = [{"points": level} for level in range(4)]
    teacher.put(f"{prompt_path(exam)}/scale", levels=levels, carry=[{"old": 1, "new": None}])

    assert marks(teacher, exam) == [(None, "none")]
    assert teacher.get(f"{prompt_path(exam)}/next")["text"] == "red"


def test_late_answers_share_frozen_marks_and_then_keep_theirs(teacher):
    exam = teacher.taught_exam(each=4)
    teacher.audit(exam, DEMO_TRUTH, 40)
    copies = [(f"late-{student}", prompt, text) for student, prompt, text in DEMO_ANSWERS]
    novel = [
        (f"new-{student}", prompt, f"{text}, I think") for student, prompt, text in DEMO_ANSWERS
    ]

    add(teacher, exam, *copies, *novel[::2])
    given = teacher.marks(exam)
    assert all(given[late, q][0] == given[late[5:], q][0] for late, q, _ in copies)

    teacher.teach(exam, dict.fromkeys(given, 0), 3)
    add(teacher, exam, *novel[1::2])
    now = teacher.marks(exam)
    still = [cell for cell in given if now[cell][1] == given[cell][1] == "model"]
    assert len(still) > 100
    assert [now[cell] for cell in still] == [given[cell] for cell in still]


def test_other_capitals_can_be_seen_and_split_off_in_mark_all(teacher, quiz):
    exam = quiz("ich habe einen hund", *["Ich habe einen Hund"] * 4, "ich habe  einen hund")
    path = f"{prompt_path(exam)}/groups"
    page = teacher.page(path)
    assert texts(page) == ["Ich habe einen Hund", "ich habe einen hund"]

    own = nodes(page, ".spelling [data-points='0']")[0].attributes
    teacher.submit(
        path, **screenful(page, {"Ich habe einen Hund": 1}), **{own["name"]: own["value"]}
    )

    assert points(teacher, exam) == [0, 1, 1, 1, 1, 0]


def test_signs_that_only_a_keyboard_tells_apart_are_twins(teacher, quiz):
    same = [("5 \u00b5A", "5 \u03bcA"), ("−7.5", "-7.5"), ("can’t", "can't"), ("１２", "12")]
    different = [("10³", "103"), ("101₂", "1012"), ("-5", "5")]

    exam = quiz(*(answer for one, other in same + different for answer in [(one, 1), other]))

    assert [source == "twin" for _, source in marks(teacher, exam)[1::2]] == [True] * 4 + [
        False
    ] * 3


def test_answers_with_different_marks_are_not_made_twins_unasked(teacher, quiz):
    exam = quiz("CO", "Co")
    teacher.client.patch(prompt_path(exam), json={"case_sensitive": True})
    for mark, score in enumerate(teacher.scores(exam)):
        teacher.grade(score, mark)

    refusal = teacher.client.patch(prompt_path(exam), json={"case_sensitive": False})

    assert "have different marks" in refusal.json()["detail"]
    assert points(teacher, exam) == [0, 1]
