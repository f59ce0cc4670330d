"""Rubrics over REST: scoring, changing one while grading, and the machine's ticks."""

import pytest

from tests.support.rubrics import ITEMS, RubricExam
from tests.support.site import on_one_database

TEXTS = ["red", "Red", "green", "blue", ""]


def worth(*points):
    return [{"text": f"Item {at}", "points": one} for at, one in enumerate(points)]


def test_ticks_add_up_between_the_floor_and_the_cap(teacher):
    quiz = RubricExam(teacher, TEXTS, worth(2, 1.5, -1), max_points=3)
    assert quiz.tick(0, 0, 1)["points"] == 3
    quiz.tick(2, 2)
    quiz.tick(3, 1, 2)
    assert quiz.points() == [3, 3, 0, 0.5, 0]
    assert [one["items"] for one in quiz.scores()] == [
        *[quiz.ids(0, 1)] * 2,
        quiz.ids(2),
        quiz.ids(1, 2),
        [],
    ]


@on_one_database
def test_a_rubric_of_deductions_starts_from_full_marks_but_a_blank_earns_nothing(teacher):
    quiz = RubricExam(teacher, TEXTS, worth(-1, -0.5))
    for student, ticks in ((0, ()), (2, (1,)), (3, (0, 1))):
        quiz.tick(student, *ticks)
    assert quiz.points() == [3, 3, 2.5, 1.5, 0]


@on_one_database
@pytest.mark.parametrize(
    "sent",
    [
        {"items": []},
        {"items": worth(0)},
        {"items": worth(1), "min_points": 2, "max_points": 1},
        {"items": worth(*(2**power / 100 for power in range(16)))},
        {"items": worth(9000, 9000)},
        {"items": [{"id": "7", "text": "Unknown", "points": 1}]},
    ],
)
def test_a_bad_rubric_is_refused(teacher, sent):
    quiz = RubricExam(teacher, TEXTS, None)
    assert teacher.client.put(f"{quiz.prompt}/rubric", json=sent).status_code == 422
    assert teacher.get(f"{quiz.prompt}/rubric")["items"] == []


@on_one_database
def test_a_grade_must_fit_its_question(teacher):
    quiz, other, plain = (RubricExam(teacher, TEXTS, items) for items in (ITEMS, ITEMS, None))
    for exam, sent in [
        (quiz, {"points": 1}),
        (quiz, {}),
        (quiz, {"items": other.ids(0)}),
        (quiz, {"items": [], "points": 1}),
        (quiz, {"items": [], "adjustment": 1}),
        (plain, {"items": []}),
        (plain, {}),
    ]:
        reply = teacher.client.post(f"/responses/{exam.responses[0]}/grades", json=sent)
        assert reply.status_code == 422, sent
    assert quiz.points() == plain.points() == [None] * 4 + [0]


def test_changes_rescore_at_once_and_leave_a_release_as_it_was(teacher):
    quiz = RubricExam(teacher, TEXTS)
    for student, ticks in ((0, (0, 1)), (2, (1,)), (3, (2,))):
        quiz.tick(student, *ticks)
    teacher.post(f"{quiz.home}/releases")
    released = quiz.scores(release=1)
    assert released[2]["feedback"].splitlines() == [
        "Met: Says that light gives the energy",
        "Missed: Names photosynthesis (See page 0.)",
        "Missed: Says that oxygen is given off (See page 2.)",
    ]

    first, second, third = quiz.items
    quiz.put([third, first | {"points": 2.5}, second | {"text": "Light"}])
    assert quiz.points() == [3.5, 3.5, 1, 1, 0]
    assert "Met: Light" in teacher.items(f"{quiz.home}/totals")[2]["feedback"]
    quiz.put([first | {"merges": [second["id"]]}, third])
    assert quiz.points() == [1, 1, 1, 1, 0]
    quiz.put(ITEMS[:1])
    assert quiz.points() == [1, 1, 1, 0, 0]
    assert [one["source"] for one in quiz.scores()] == ["human", "twin", "human", "human", "rule"]
    assert quiz.scores(release=1) == released


def test_a_new_item_is_not_yet_judged_and_its_pass_starts_with_the_likeliest(teacher):
    quiz = RubricExam(teacher, 40, ITEMS[:2])
    graded = {card["id"] for card in quiz.work(16)}
    quiz.put([*quiz.items, ITEMS[2]])
    assert not {one["source"] for one in quiz.scores()} & {"human", "twin"}
    assert teacher.client.delete(f"{quiz.prompt}/rubric").status_code == 409

    cards = quiz.work(6)
    assert all(2 in quiz.truth[card["text"]] for card in cards[:3])
    for score in (one for one in quiz.scores() if one["id"] in graded - {c["id"] for c in cards}):
        earlier = [at for at in quiz.truth[score["text"]] if at < 2]
        assert (score["source"], score["checked"]) == ("model", "no")
        assert set(score["items"]) - set(quiz.ids(2)) == set(quiz.ids(*earlier))
    cards += quiz.work(10)
    assert {card["id"] for card in cards} == graded
    assert all(card["unjudged"] == quiz.ids(2) for card in cards)
    assert teacher.get(f"{quiz.prompt}/next")["unjudged"] == []


@on_one_database
def test_a_grader_judges_a_new_item_but_changes_no_tick_of_an_owners(site, teacher):
    quiz, grader = RubricExam(teacher, TEXTS, ITEMS[:2]), site.colleague(teacher, "grader")
    quiz.tick(0, 0)
    quiz.put([*quiz.items, ITEMS[2]])
    path = f"/responses/{quiz.responses[0]}/grades"
    assert grader.client.post(path, json={"items": quiz.ids(2)}).status_code == 403
    assert grader.post(path, items=quiz.ids(0, 2))["points"] == 2

    # The grade that stands is now the grader's, but its first tick is still the owner's.
    assert grader.client.post(path, json={"items": quiz.ids(2)}).status_code == 403
    assert grader.post(path, items=quiz.ids(0))["points"] == 1


def test_levels_move_to_items_and_back_without_losing_a_grade(teacher):
    quiz = RubricExam(teacher, TEXTS, None)
    for student, points in ((0, 3), (2, 1)):
        teacher.grade({"id": quiz.responses[student]}, points)
    assert teacher.client.put(f"{quiz.prompt}/rubric", json={"items": worth(2)}).status_code == 409

    quiz.put(worth(2, 2), carry=[{"old": 3, "new": 4}])
    quiz.tick(3, 0)
    assert [(one["points"], one["items"]) for one in quiz.scores()[1:4]] == [
        (4, None),
        (1, None),
        (2, quiz.ids(0)),
    ]
    levels = [{"points": points} for points in range(5)]
    assert teacher.client.put(f"{quiz.prompt}/scale", json={"levels": levels}).status_code == 409

    teacher.client.delete(f"{quiz.prompt}/rubric")
    teacher.put(f"{quiz.prompt}/scale", levels=levels)
    assert quiz.points() == [4, 4, 1, 2, 0]


def test_an_adjustment_is_for_one_student_and_follows_the_rubric(teacher):
    quiz = RubricExam(teacher, TEXTS)
    quiz.tick(0, 0)
    quiz.tick(1, 0, adjustment=0.25, reason="A fine diagram.")
    assert quiz.points()[:2] == [1, 1.25]
    quiz.put([quiz.items[0] | {"points": 2}, *quiz.items[1:]])
    quiz.tick(1, 0, 1)
    assert quiz.points()[:2] == [2, 3.25]
    teacher.post(f"/responses/{quiz.responses[0]}/regrades", points=1.9, reason="Late.")
    assert quiz.scores()[0]["feedback"].endswith("Adjusted by -0.1")


def test_an_adjustment_keeps_a_bound_and_a_change_of_rubric_ends_it(site, teacher):
    quiz, viewer = RubricExam(teacher), site.colleague(teacher, "viewer")
    (first, *_) = quiz.work(12)
    audit = f"/audits/{teacher.post(f'{quiz.home}/audits', size=8, unit='response')['id']}"
    quiz.work(4, audit)
    before = viewer.scores(quiz.exam)
    teacher.post(f"/responses/{first['id']}/regrades", points=0.5, reason="Asked.")
    assert [one["id"] for one in viewer.scores(quiz.exam) if one not in before] == [first["id"]]
    quiz.work(4, audit)
    bound = teacher.get(audit)["lower_bound"]
    assert bound > 0.4

    quiz.put([one | {"feedback": "Read it again."} for one in quiz.items])
    assert teacher.get(audit)["lower_bound"] == bound
    quiz.put([one | {"text": one["text"] + "."} for one in quiz.items])
    assert teacher.get(audit)["lower_bound"] is None


@on_one_database
def test_the_machine_ticks_items_and_shows_its_words(teacher):
    quiz = RubricExam(teacher, 60)
    quiz.work(15)
    quiz.work(3, f"{quiz.home}/review")
    by_machine = [one for one in quiz.scores() if one["source"] == "model"]
    assert all(one["points"] == len(one["items"]) for one in by_machine)
    assert sum(one["items"] == quiz.ids(*quiz.truth[one["text"]]) for one in by_machine) >= 38

    score = next(one for one in by_machine if quiz.ids(2) == one["items"])
    told = teacher.get(f"/responses/{score['id']}/explanation")["items"]
    assert "oxygen" in " ".join(told[2]["words"])
    assert "oxygen" in teacher.page(f"/responses/{score['id']}/guess")
    new = teacher.post(f"{quiz.prompt}/predictions", text="oxygen is given off, plants are nice")
    assert (new["points"], new["items"]) == (1, quiz.ids(2))


@on_one_database
def test_reuse_brings_the_rubric_and_its_ticks(teacher):
    old, new = RubricExam(teacher, TEXTS), RubricExam(teacher, ["green", "red", "pink"], None)
    old.tick(0, 0, 2)
    old.put([*old.items, {"text": "New", "points": 1}])
    old.tick(2, 3)
    teacher.post(f"{new.home}/copy", source=old.exam["id"])
    new.items = teacher.get(f"{new.prompt}/rubric")["items"]
    assert (new.scores()[0]["source"], new.scores()[0]["items"]) == ("twin", new.ids(3))
    card = teacher.get(f"{new.prompt}/next")
    assert (card["text"], card["items"], card["unjudged"]) == ("red", new.ids(0, 2), new.ids(3))


@on_one_database
def test_second_markers_differ_on_items_even_at_the_same_points(site, teacher):
    quiz, grader = RubricExam(teacher, ["red"]), site.colleague(teacher, "grader")
    quiz.tick(0, 0)
    teacher.put(f"{quiz.home}/second-marking", percent=100)
    card = grader.get(f"{quiz.home}/second/next")
    assert card["items"] == []
    grader.post(f"/responses/{card['id']}/grades", items=quiz.ids(1))
    (difference,) = teacher.items(f"{quiz.home}/differences")
    assert (difference["first_items"], difference["second_items"]) == (quiz.ids(0), quiz.ids(1))
    assert "Only teacher@example.org ticked" in teacher.page(f"{quiz.home}/differences")
    teacher.post(f"/responses/{card['id']}/settle", items=quiz.ids(0, 1))
    assert quiz.points() == [2]


@on_one_database
def test_reusing_marks_by_levels_leaves_this_years_rubric_in_place(teacher):
    old, new = RubricExam(teacher, TEXTS, None), RubricExam(teacher, ["red", "pink"], worth(3))
    teacher.grade({"id": old.responses[0]}, 2)
    new.tick(1, 0)
    teacher.post(f"{new.home}/copy", source=old.exam["id"])
    assert [(one["points"], one["items"]) for one in new.scores()] == [(2, None), (3, new.ids(0))]


@on_one_database
def test_reusing_a_rubrics_marks_leaves_this_years_key_in_place(teacher):
    old, new = RubricExam(teacher, TEXTS), RubricExam(teacher, ["red", "pink", "green"], None)
    old.tick(2, 0)
    old.put([*old.items, {"text": "New", "points": 1}], max_points=3)
    old.tick(0, 0, 2)
    teacher.put(f"{new.prompt}/key", kind="words", accepted=["pink"])
    teacher.post(f"{new.home}/copy", source=old.exam["id"])
    marks = [(one["points"], one["source"]) for one in new.scores()]
    assert marks == [(2, "twin"), (3, "key"), (None, "none")]


@on_one_database
def test_grades_by_levels_go_on_teaching_once_items_are_ticked(teacher):
    quiz = RubricExam(teacher, 80, None)
    totals = {(f"s{at}", "Q"): len(met) for at, met in enumerate(quiz.truth.values())}
    teacher.teach(quiz.exam, totals, 30)
    before = quiz.points()
    quiz.put(ITEMS)
    assert sum(was == now for was, now in zip(before, quiz.points(), strict=True)) >= 76
    quiz.work(4)
    assert all(one["items"] is not None for one in quiz.scores() if one["source"] == "model")
    assert sum(now == true for now, true in zip(quiz.points(), totals.values(), strict=True)) >= 70


@on_one_database
def test_a_question_has_a_key_or_a_rubric(teacher):
    by_key, by_rubric = RubricExam(teacher, TEXTS, None), RubricExam(teacher, TEXTS)
    key = {"kind": "words", "accepted": ["red"]}
    teacher.put(f"{by_key.prompt}/key", **key)
    assert teacher.client.put(f"{by_key.prompt}/rubric", json={"items": ITEMS}).status_code == 409
    assert teacher.client.put(f"{by_rubric.prompt}/key", json=key).status_code == 409


@on_one_database
def test_a_new_total_asks_what_becomes_of_marks_that_are_points_alone(teacher):
    exam = teacher.upload([("a", "Q", "red", 2), ("b", "Q", "blue", 1)], score_column="score")
    path = f"/prompts/{exam['prompts'][0]['id']}/rubric"
    teacher.put(path, items=[{"text": "Names it", "points": 2}])
    doubled = [{"text": "Names it", "points": 4}]

    refused = teacher.client.put(path, json={"items": doubled})
    assert (refused.status_code, "`points_alone`" in refused.text) == (409, True)

    teacher.put(path, items=doubled, points_alone="scale")
    assert [one["points"] for one in teacher.scores(exam)] == [4, 2]


@on_one_database
def test_other_ticks_for_the_same_points_count_as_a_releases_change(teacher):
    quiz = RubricExam(teacher, texts=3)
    for student in range(3):
        quiz.tick(student, 0)
    teacher.post(f"{quiz.home}/releases")
    quiz.tick(1, 2)

    release = teacher.post(f"{quiz.home}/releases")

    (change,) = teacher.items(f"{quiz.home}/releases/2/changes")
    assert (change["student"], change["kind"], release["changes"]) == ("s1", "feedback", 1)
