import pytest

from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH, on_one_database

pytestmark = on_one_database


def predict(teacher, prompt, text):
    found = teacher.post(f"/prompts/{prompt['id']}/predictions", text=text)
    return found["points"], found["source"]


def test_new_text_is_marked_without_being_stored(teacher, everything_stored):
    rows = [(f"r{n}", "Q", f"the moon pulls the sea {n}", 1) for n in range(4)]
    rows += [(f"w{n}", "Q", f"wind blows on waves {n}", 0) for n in range(4)]
    (prompt,) = teacher.upload(rows, score_column="score", levels="0,1")["prompts"]
    (untaught,) = teacher.upload([row[:3] for row in rows])["prompts"]
    teacher.client.headers["Idempotency-Key"] = "one"

    assert predict(teacher, prompt, "zz-new: the moon pulls it") == (1, "model")
    del teacher.client.headers["Idempotency-Key"]
    assert predict(teacher, prompt, "zz-new: wind blows") == (0, "model")
    assert predict(teacher, prompt, "The moon  pulls the sea 2") == (1, "twin")
    assert predict(teacher, prompt, " ") == (0, "rule")
    assert predict(teacher, untaught, "zz-new") == (None, "none")
    assert b"zz-new" not in everything_stored()


def test_a_known_text_gets_its_mark_and_an_auditor_gets_none(teacher):
    exam = teacher.upload(DEMO_ANSWERS[:120], levels="0,1,2")
    prompt = exam["prompts"][0]
    teacher.work(f"/prompts/{prompt['id']}", DEMO_TRUTH, 8)
    score = next(one for one in teacher.scores(exam) if one["source"] == "model")

    assert predict(teacher, prompt, score["text"]) == (score["points"], "model")

    teacher.post(f"/exams/{exam['id']}/audits", size=3, unit="response")
    refused = teacher.client.post(f"/prompts/{prompt['id']}/predictions", json={"text": "x"})
    assert refused.status_code == 409


def test_many_texts_get_what_each_would_get_alone(teacher):
    rows = [(f"r{n}", "Q", f"the moon pulls the sea {n}", 1) for n in range(4)]
    rows += [(f"w{n}", "Q", f"wind blows on waves {n}", 0) for n in range(4)]
    (prompt,) = teacher.upload(rows, score_column="score", levels="0,1")["prompts"]
    teacher.put(f"/prompts/{prompt['id']}/key", kind="words", accepted=["gravity"])
    path = f"/prompts/{prompt['id']}/predictions"
    texts = ["wind blows", "", "Gravity", "the moon pulls", "wind blows on waves 1", "Wind blows"]

    items = teacher.post(path, texts=texts)["items"]

    alone = [teacher.post(path, text=text) for text in texts]
    assert items == [x | {"confidence": pytest.approx(x["confidence"], abs=2e-4)} for x in alone]
    assert [one["points"] for one in items] == [0, 0, 1, 1, 0, 0]
    assert [one["source"] for one in items] == ["model", "rule", "key", "model", "twin", "model"]
    assert teacher.post(path, texts=[])["items"] == []
    for refused in ({}, {"text": "a", "texts": ["b"]}, {"texts": ["a"] * 1001}):
        assert teacher.client.post(path, json=refused).status_code == 422
