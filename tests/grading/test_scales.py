import pytest

ROWS = [("a", "Q", "red", 0), ("b", "Q", "green", 1), ("c", "Q", "blue", 2), ("d", "Q", "Blue", "")]


@pytest.fixture
def exam(teacher):
    return teacher.upload(ROWS, score_column="score")


def scale_call(teacher, exam, points, **fields):
    levels = [{"points": value} for value in points]
    path = f"/prompts/{exam['prompts'][0]['id']}/scale"
    return teacher.client.put(path, json={"levels": levels, **fields})


def points_of(teacher, exam):
    return [score["points"] for score in teacher.scores(exam)]


def test_grades_keep_their_points_when_levels_are_added(teacher, exam):
    assert scale_call(teacher, exam, [2, 0.5, 0, 1, 1.5]).json()["levels"][1]["points"] == 0.5
    assert points_of(teacher, exam) == [0, 1, 2, 2]


def test_a_level_in_use_is_not_dropped_unasked(teacher, exam):
    refusal = scale_call(teacher, exam, [0, 1])

    assert refusal.status_code == 409
    assert "2 points" in refusal.json()["detail"]
    assert points_of(teacher, exam) == [0, 1, 2, 2]


def test_remappings_follow_one_another(teacher, exam):
    scale_call(teacher, exam, [0, 2, 4], carry=[{"old": 1, "new": 2}, {"old": 2, "new": 4}])
    scale_call(teacher, exam, [0, 4], carry=[{"old": 2, "new": 0}])

    assert points_of(teacher, exam) == [0, 0, 4, 4]


def test_stale_grades_rejoin_the_queue_and_an_older_one_does_not_return(teacher, exam):
    teacher.grade(teacher.scores(exam)[0], 1)

    scale_call(teacher, exam, [0, 1, 2], carry=[{"old": 1, "new": None}])

    truth = {("a", "Q"): 2, ("b", "Q"): 0}
    served = teacher.work(f"/prompts/{exam['prompts'][0]['id']}", truth)
    assert {card["student"] for card in served} == {"a", "b"}
    assert points_of(teacher, exam) == [2, 0, 2, 2]


@pytest.mark.parametrize("points", [[1], [0, 0, 1], [0, 1e9]])
def test_a_bad_scale_is_refused(teacher, exam, points):
    assert scale_call(teacher, exam, points).status_code == 422


def test_only_new_points_end_a_bound(teacher):
    exam = teacher.taught_exam()
    audit = teacher.post(f"/exams/{exam['id']}/audits", size=1)
    teacher.grade(teacher.get(f"/audits/{audit['id']}/next"), 1)
    before, path = teacher.marks(exam), f"/prompts/{exam['prompts'][0]['id']}/scale"

    teacher.put(path, levels=[{"points": n, "description": "tilt"} for n in range(3)])
    assert teacher.get(f"/audits/{audit['id']}")["lower_bound"] is not None
    assert teacher.marks(exam) == before

    scale_call(teacher, exam, [0, 1, 2, 3])
    assert teacher.get(f"/audits/{audit['id']}")["lower_bound"] is None


def test_a_regrade_that_is_to_be_marked_again_does_not_fall_back_on_what_it_overruled(teacher):
    rows = [("a", "Q", "red", 0), ("b", "Q", "Red", ""), ("c", "Q", "", 1), ("d", "Q", "blue", 2)]
    exam = teacher.upload(rows, score_column="score")
    home, appealed = f"/prompts/{exam['prompts'][0]['id']}", teacher.scores(exam)[0]
    teacher.post(f"/responses/{appealed['id']}/regrades", points=1, reason="On appeal.")

    scale_call(teacher, exam, [0, 1, 2], carry=[{"old": 1, "new": None}])
    late = {"student": "e", "prompt": "Q", "text": "RED"}
    teacher.post(f"/exams/{exam['id']}/responses", items=[late])

    for student in "ac":
        card = teacher.get(f"{home}/next")
        assert (card["student"], card["covers"]) == (student, 1)
        teacher.submit(f"{home}/teach", response_id=card["id"], points=2)
    assert points_of(teacher, exam) == [2, 0, 2, 2, 0]
