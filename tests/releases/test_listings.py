from tests.support.site import on_one_database

ROWS = [(f"s{n}", q, f"{q} answer {n}", n % 2) for n in range(4) for q in ("Q1", "Q2")]


def test_listings_can_be_narrowed_to_students_and_prompts(teacher):
    exam, other = (teacher.upload(ROWS, score_column="score") for _ in range(2))
    home, second = f"/exams/{exam['id']}", exam["prompts"][1]["id"]
    teacher.post(f"{home}/releases")
    for score in teacher.scores(exam):
        teacher.post(f"/responses/{score['id']}/regrade-requests", reason="Why")

    for path in ("scores", "record/marks", "regrade-requests"):
        every, path = teacher.items(f"{home}/{path}"), f"{home}/{path}"
        assert teacher.items(path, student="s1") == [x for x in every if x["student"] == "s1"]
        assert teacher.items(path, prompt=second) == [x for x in every if x["prompt"] == "Q2"]
        both = teacher.items(path, student=["s3", "s0"], prompt=second, limit=1)
        assert sorted(one["student"] + one["prompt"] for one in both) == ["s0Q2", "s3Q2"]
        assert teacher.items(path, student="nobody") == []
        foreign = teacher.client.get(path, params={"prompt": other["prompts"][0]["id"]})
        assert foreign.status_code == 404
    totals = teacher.items(f"{home}/totals", student=["s1", "s2"], release="latest", limit=1)
    assert [(one["student"], one["total"]) for one in totals] == [("s1", 2), ("s2", 0)]


@on_one_database
def test_one_response_is_as_the_listing_has_it(teacher):
    exam = teacher.upload(ROWS, score_column="score")
    home, score = f"/exams/{exam['id']}", teacher.scores(exam)[3]
    teacher.post(f"{home}/releases")
    assert teacher.get(f"/responses/{score['id']}") == score

    item = {"student": score["student"], "prompt": score["prompt"], "text": "other words"}
    (new,) = teacher.post(f"{home}/responses", items=[item])["ids"]

    assert teacher.get(f"/responses/{new}")["text"] == "other words"
    assert teacher.client.get(f"/responses/{new}?release=1").status_code == 404
    assert teacher.client.get(f"/responses/{score['id']}").status_code == 410
    assert teacher.get(f"/responses/{score['id']}", release=1) == score
