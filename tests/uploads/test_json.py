from tests.support.api import body, long_csv
from tests.support.site import on_one_database

CAUSES = ("wind", "the moon pulls")
ROWS = [(f"s{n}", "Tides", f"{CAUSES[n % 2]} {n}", n % 2 * 2 if n < 5 else None) for n in range(9)]
ROWS += [(" s0 ", "Ice", "", None), ("s1", "Ice", "=it floats", 1)]
FIELDS = ("student", "prompt", "text", "score")
ITEMS = [dict(zip(FIELDS, row, strict=True)) for row in ROWS]
PROMPTS = [{"name": "Tides", "levels": [0, 1, 2]}, {"name": "Ice", "levels": [2, 1, 0]}]


def test_an_exam_from_json_is_the_exam_from_the_same_file(teacher):
    sent, once = {"name": "Quiz", "prompts": PROMPTS, "items": ITEMS}, {"Idempotency-Key": "a"}
    exam, again = (
        body(teacher.client.post("/exams/json", json=sent, headers=once)) for _ in range(2)
    )
    from_file = teacher.upload(long_csv(ROWS), levels="0,1,2", score_column="score")

    def without_ids(exam):
        return [one | {"id": 0, "prompt_id": 0} for one in teacher.scores(exam)]

    assert exam == again
    assert without_ids(exam) == without_ids(from_file)
    assert "model" in {one["source"] for one in teacher.scores(exam)}


@on_one_database
def test_an_exam_from_faulty_json_is_refused(teacher):
    def refusal(**changes):
        sent = {"name": "Quiz", "prompts": PROMPTS, "items": ITEMS, **changes}
        reply = teacher.client.post("/exams/json", json=sent)
        assert reply.status_code == 422
        return reply.json()["detail"]

    assert "twice" in refusal(items=ITEMS * 2)
    assert "More than one prompt is named" in refusal(prompts=PROMPTS * 2)
    assert "No prompt is named “Ice”" in refusal(prompts=PROMPTS[:1])
    assert "No item answers “Fog”" in refusal(prompts=[*PROMPTS, {"name": "Fog"}])
    off_scale = refusal(items=[*ITEMS[1:], ITEMS[0] | {"score": 7}])
    assert off_scale.startswith("The mark 7 is not on") and "file" not in off_scale
    assert "same student" in refusal(items=[*ITEMS, ITEMS[-1] | {"student": "S2"}])
    assert "between 2 and" in refusal(prompts=[PROMPTS[0], {"name": "Ice", "levels": [1]}])
    assert teacher.items("/exams") == []


def test_added_responses_come_back_with_their_ids(teacher):
    exam = teacher.post("/exams/json", name="Quiz", prompts=PROMPTS, items=ITEMS)
    path, unchanged = f"/exams/{exam['id']}/responses", teacher.scores(exam)[7]
    cells = [("new", "Ice", "a"), ("S1", "Ice", "b"), ("s7", "Tides", unchanged["text"])]
    cells += [("new", "Tides", "c")]
    items = [dict(zip(FIELDS, cell, strict=False)) for cell in cells]
    sent = {"json": {"items": items, "similar_students": "same"}}
    assert body(teacher.client.post(f"{path}/preview", **sent))["ids"] is None

    reply = body(teacher.client.post(path, **sent, headers={"Idempotency-Key": "a"}))

    found = [teacher.get(f"/responses/{one}") for one in reply["ids"]]
    assert [(one["student"], one["prompt"], one["text"]) for one in found] == [
        (student.lower(), prompt, text) for student, prompt, text in cells
    ]
    assert reply["ids"][2] == unchanged["id"]
    teacher.post(path, items=[items[0] | {"text": "later"}])
    assert body(teacher.client.post(path, **sent, headers={"Idempotency-Key": "a"})) == reply


def test_a_prompt_is_found_by_the_name_that_it_was_sent_with(teacher):
    item = {"student": "s1", "prompt": "Why? ", "text": "ice"}

    exam = teacher.post("/exams/json", name="Quiz", prompts=[{"name": "Why? "}], items=[item])

    assert [one["prompt"] for one in teacher.scores(exam)] == ["Why?"]
