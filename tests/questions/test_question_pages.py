from tests.support.forms import text_of
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH

SEASONS = [row for row in DEMO_ANSWERS if row[1] == "Seasons"]


def test_a_level_not_seen_yet_is_named_and_the_curve_is_drawn(teacher):
    exam = teacher.upload(SEASONS, levels="0,1,2,3")
    teacher.teach(exam, DEMO_TRUTH, 20)
    path = f"/prompts/{exam['prompts'][0]['id']}"

    page = teacher.page(path)

    assert "No 3-point answer seen yet" in page
    assert "No 2-point answer" not in page
    assert "<polyline" in teacher.page(f"{path}/curve")


def test_a_mark_is_explained_by_graded_answers_and_its_own_words(teacher):
    wrong = [f"the sun is closer to us, reason {n}" for n in range(6)]
    right = [f"the axis is tilted, reason {n}" for n in range(6)]
    rows = [(f"s{n}", "Q", text, int(text in right)) for n, text in enumerate(wrong + right)]
    exam = teacher.upload([*rows, ("new", "Q", "our axis is tilted", "")], score_column="score")
    new = teacher.scores(exam)[-1]

    reasons = teacher.get(f"/responses/{new['id']}/explanation")

    assert (reasons["points"], reasons["source"]) == (1, "model")
    assert {(one["text"] in right, one["points"]) for one in reasons["similar"]} == {(True, 1)}
    strongest = reasons["phrases"][0]
    assert strongest["text"] in "our axis is tilted"
    assert strongest["effect"] > 0
    assert "raised it" in teacher.page(f"/responses/{new['id']}")


def test_a_mark_for_an_answer_unlike_any_graded_says_so(teacher):
    texts = [
        f"the {cause}, reason {n}" for n in range(6) for cause in ("sun is near", "axis tilts")
    ]
    rows = [(f"s{n}", "Q", text, n % 2) for n, text in enumerate(texts)]
    new = [("like", "Q", "the axis tilts, reason 9", ""), ("unlike", "Q", "Obliquity", "")]
    exam = teacher.upload([*rows, *new], score_column="score")

    like, unlike = (teacher.page(f"/responses/{one['id']}") for one in teacher.scores(exam)[-2:])

    for remark in ("Nothing much like this answer", "little in common with what the class wrote"):
        assert remark in unlike and remark not in like


def test_a_mark_says_when_small_differences_have_changed_marks(teacher):
    graded = [("15 m/s", 1), ("1.5 m/s", 0), ("15 m/s2", 0), ("150 m/s", 0), ("16 m/s", "")]
    rows = [(f"s{n}", "Q", *one) for n, one in enumerate(graded)]
    exam = teacher.upload(rows, score_column="score")

    page = text_of(teacher.page(f"/responses/{teacher.scores(exam)[-1]['id']}"))

    assert "a small difference in wording often changes the mark" in page


def test_the_queue_follows_the_chosen_strategy(teacher):
    rows = [(f"s{n}", "Q", f"the axis is tilted {n}", 1 if n < 3 else "") for n in range(30)]
    exam = teacher.upload([*rows, ("odd", "Q", "zzzz qqqq", "")], score_column="score")
    path = f"/prompts/{exam['prompts'][0]['id']}"

    served = {}
    for strategy in ("diversity", "representativeness"):
        teacher.submit(f"{path}/settings", strategy=strategy)
        served[strategy] = teacher.get(f"{path}/next")["student"]

    assert served["diversity"] == "odd" != served["representativeness"]
    assert teacher.client.patch(path, json={"strategy": "best"}).status_code == 422


def test_capital_letters_can_be_made_to_matter(teacher):
    exam = teacher.upload([("a", "Q", "CO"), ("b", "Q", "Co")])
    path = f"/prompts/{exam['prompts'][0]['id']}"
    teacher.grade(teacher.scores(exam)[0], 1)
    assert teacher.marks(exam)["b", "Q"] == (1, "twin")

    teacher.client.patch(path, json={"case_sensitive": True})

    assert teacher.get(f"{path}/next")["student"] == "b"
