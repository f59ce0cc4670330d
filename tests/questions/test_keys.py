import pytest

from tests.support.site import on_one_database

SPEED = {"kind": "number", "value": "15 m/s"}
WRITTEN = ["15 m/s", "54 km/h", "1500 m/s", "1500 m/s", "fifteen m/s", "15", ""]


def question(teacher, texts=WRITTEN, key=SPEED, levels="0,1"):
    exam = teacher.upload([(f"s{n}", "Q", text) for n, text in enumerate(texts)], levels=levels)
    path = f"/prompts/{exam['prompts'][0]['id']}"
    if key:
        assert teacher.put(f"{path}/key", **key) == key
    return exam, path


def marks(teacher, exam):
    return list(teacher.marks(exam).values())


def add_late(teacher, exam, **texts):
    items = [{"student": student, "prompt": "Q", "text": text} for student, text in texts.items()]
    teacher.post(f"/exams/{exam['id']}/responses", items=items)


def test_a_key_marks_at_once_and_a_person_beats_it(teacher):
    exam, path = question(teacher)
    keyed = [(1, "key"), (1, "key"), (0, "key"), (0, "key")]
    assert marks(teacher, exam) == [*keyed, (None, "none"), (None, "none"), (0, "rule")]
    assert teacher.get(f"{path}/key") == SPEED

    grade = teacher.grade(teacher.scores(exam)[2], 1)
    add_late(teacher, exam, t1="1500 m/s", t2="0.015 km/s")
    assert marks(teacher, exam)[2:4] == [(1, "human"), (1, "twin")]
    assert marks(teacher, exam)[-2:] == [(1, "twin"), (1, "key")]
    teacher.post(f"/grades/{grade['id']}/undo")
    assert marks(teacher, exam)[:4] == keyed

    assert teacher.client.delete(f"{path}/key").status_code == 204
    assert {source for _, source in marks(teacher, exam)} == {"none", "rule"}
    assert teacher.client.get(f"{path}/key").status_code == 404


@on_one_database
@pytest.mark.parametrize("queue", ["teach", "review"])
def test_a_teachers_time_goes_to_what_the_key_leaves_open(teacher, queue, monkeypatch):
    exam, path = question(teacher)
    screen = teacher.page(f"{path}/groups")
    assert "fifteen" in screen and "1500 m/s" not in screen and "4 answers</a>" in screen

    truth = {(f"s{n}", "Q"): 1 for n in range(7)}
    cards = teacher.work(path if queue == "teach" else f"/exams/{exam['id']}/review", truth)
    assert {card["text"] for card in cards} == {"fifteen m/s", "15"}
    assert "Next: Release the marks" in teacher.page(f"/exams/{exam['id']}")
    monkeypatch.setattr("app.overview.summary.SMALL_CLASS", 0)
    assert "Next: Check a sample" in teacher.page(f"/exams/{exam['id']}")
    teacher.page(f"/exams/{exam['id']}/plan/forecast", amount=5, unit="answers")


@on_one_database
def test_a_keys_mark_says_so_wherever_it_is_shown(teacher):
    exam, path = question(teacher)
    home, wrong = f"/exams/{exam['id']}", teacher.scores(exam)[2]["id"]

    assert teacher.get(f"/responses/{wrong}/explanation")["key"] == "It is another amount."
    assert "key gave this mark" in teacher.page(f"/responses/{wrong}")
    assert "The key says" in teacher.page(f"/responses/{wrong}/guess")
    found = teacher.page(f"{home}/answers", source="key")
    assert "km/h" in found and "fifteen" not in found
    assert "the question’s key" in teacher.page(f"{home}/record/marks")
    assert "Q”, a number key" in teacher.page(f"{home}/record")
    assert "4 marked by the key" in teacher.page(path)
    predicted = teacher.post(f"{path}/predictions", text="1500 cm/s")
    assert (predicted["points"], predicted["source"]) == (1, "key")


@on_one_database
def test_a_check_draws_a_keys_marks_and_another_key_ends_it_after_asking(teacher):
    exam, path = question(teacher, [f"{n} m/s" for n in range(20)])
    home = f"/exams/{exam['id']}"
    audit = teacher.post(f"{home}/audits", size=20, unit="response")
    page = teacher.page(f"{path}/key")
    assert "hidden from you" in page and "7 m/s" not in page
    assert "7 m/s" not in teacher.submit(f"{path}/key/preview", **SPEED).text

    teacher.put(f"{path}/key", **SPEED, tolerance=None)
    asked = teacher.submit(f"{path}/key", do="save", kind="number", value="16 m/s")
    assert "End the check and save the key" in asked.text
    assert teacher.get(f"{path}/key") == SPEED
    assert teacher.get(f"/audits/{audit['id']}/next")["text"].endswith("m/s")

    teacher.submit(f"{path}/key", do="save", kind="number", value="16 m/s", ends_check="true")
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "abandoned"
    assert marks(teacher, exam)[15:17] == [(0, "key"), (1, "key")]


def test_making_capitals_matter_moves_no_hand_given_mark(teacher):
    exam, path = question(teacher, ["5 mA", "5 MA", "5 ma", "5 mA", "5 Ma"], key=None)
    first, second, *_, odd = teacher.scores(exam)
    teacher.grade(first, 0)
    latest = teacher.grade(second, 1)
    teacher.post(f"/responses/{odd['id']}/regrades", points=0, reason="Odd")
    before = marks(teacher, exam)

    teacher.put(f"{path}/key", kind="number", value="5 mA")
    assert marks(teacher, exam) == before
    add_late(teacher, exam, t1="5 ma", t2="5 Ma")
    assert [mark[1] == "twin" for mark in marks(teacher, exam)[-2:]] == [True, False]
    teacher.post(f"/grades/{latest['id']}/undo")
    assert [points for points, _ in marks(teacher, exam)[:4]] == [0, 0, 0, 0]
    teacher.grade(first, 1)
    assert [points for points, _ in marks(teacher, exam)[:4]] == [1, 0, 0, 1]
    assert teacher.client.patch(path, json={"case_sensitive": False}).status_code == 409


def test_a_former_twin_keeps_its_mark_when_the_graded_student_is_erased(teacher):
    exam, path = question(teacher, ["5 mA", "5 MA"], key=None)
    first = teacher.scores(exam)[0]
    teacher.grade(first, 1)
    teacher.put(f"{path}/key", kind="number", value="5 mA")

    student = teacher.items(f"/exams/{exam['id']}/students/lookup", student="s0")[0]
    assert teacher.client.delete(f"/students/{student['id']}").is_success
    assert marks(teacher, exam) == [(1, "human")]


@on_one_database
def test_a_key_follows_the_scale_and_what_is_to_be_marked_again_is_queued(teacher):
    exam, path = question(teacher)
    teacher.grade(teacher.scores(exam)[2], 1)
    levels = [{"points": points} for points in (0, 2, 5)]
    teacher.put(f"{path}/scale", levels=levels, carry=[{"old": 1, "new": None}])

    assert marks(teacher, exam)[:3] == [(5, "key"), (5, "key"), (None, "none")]


@on_one_database
def test_next_year_gets_the_key_and_a_key_takes_no_inherited_mark_away(teacher):
    keyed, _ = question(teacher)
    exam, _ = question(teacher, ["900 m/min", "14 m/s"], key=None)
    teacher.post(f"/exams/{exam['id']}/copy", source=keyed["id"])
    assert marks(teacher, exam) == [(1, "key"), (0, "key")]

    graded, _ = question(teacher, ["5 mA"], key=None)
    teacher.grade(teacher.scores(graded)[0], 1)
    exam, path = question(teacher, ["5 MA"], key=None)
    teacher.post(f"/exams/{exam['id']}/copy", source=graded["id"])
    teacher.put(f"{path}/key", kind="number", value="5 mA")
    assert marks(teacher, exam) == [(1, "twin")]


@on_one_database
def test_the_editor_suggests_and_previews_without_saving(teacher):
    exam, path = question(teacher, key=None)
    teacher.client.patch(path, json={"reference": "15 m/s"})
    teacher.grade(teacher.scores(exam)[1], 0)

    assert "See the key" in teacher.page(path)
    page = teacher.page(f"{path}/key")
    assert "4 of 6 written answers" in page and "Given 0 by hand" in page
    assert "5 of 6" in teacher.submit(f"{path}/key", **SPEED, accept="fifteen m/s\t").text
    assert "not a number" in teacher.submit(f"{path}/key/preview", kind="number", value="x").text
    assert teacher.client.put(f"{path}/key", json=SPEED | {"tolerance": "1 kg"}).status_code == 422
    assert teacher.client.get(f"{path}/key").status_code == 404


def test_a_check_counts_a_keys_mistakes_as_the_machines(teacher):
    exam, _ = question(teacher, [f"{n} m/s" for n in range(20)])
    truth = {(f"s{n}", "Q"): int(n in (14, 15, 16)) for n in range(20)}

    audit = teacher.audit(exam, truth, 20)

    assert [points for points, _ in marks(teacher, exam)] == list(truth.values())
    assert (audit["population"], audit["wrong"]) == (20, 2)
