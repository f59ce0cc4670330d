from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from app.accounts.models import Role
from app.caching import forget_everything
from app.marks.models import Grade, StoredSheet
from tests.support.site import DEMO_TRUTH


def one_question(teacher, *texts, **fields):
    exam = teacher.upload([(f"s{n}", "Q", text) for n, text in enumerate(texts)], **fields)
    return exam, teacher.scores(exam)


def marks(teacher, exam):
    return list(teacher.marks(exam).values())


def count(site, table):
    with site.db() as db:
        return db.scalar(select(func.count()).select_from(table))


def test_twins_are_graded_once_and_signs_count(teacher):
    exam, _ = one_question(teacher, "5 m", " 5  M\n", "-5 m", " ", levels="1,2")
    truth = {("s0", "Q"): 2, ("s2", "Q"): 1}

    cards = teacher.work(f"/prompts/{exam['prompts'][0]['id']}", truth)

    assert {card["student"]: card["covers"] for card in cards} == {"s0": 2, "s2": 1}
    assert marks(teacher, exam) == [(2, "human"), (2, "twin"), (1, "human"), (1, "rule")]
    assert teacher.scores(exam)[1]["text"] == " 5  M\n"


def test_twins_follow_a_changed_grade_unless_marked_apart(teacher):
    exam, (first, second, _) = one_question(teacher, "yes", "Yes", "YES", levels="0,0.5,1")
    teacher.grade(first, 1)
    teacher.grade(second, 0, apart=True)
    assert marks(teacher, exam) == [(1, "human"), (0, "human"), (1, "twin")]

    teacher.grade(first, 0.5)
    assert marks(teacher, exam) == [(0.5, "human"), (0, "human"), (0.5, "twin")]


def test_there_is_no_mark_before_there_are_grades(teacher):
    _, scores = one_question(teacher, "one", "two")
    assert [(s["points"], s["source"], s["confidence"]) for s in scores] == [
        (None, "none", None)
    ] * 2


def test_points_off_the_scale_are_refused(teacher):
    exam, (score,) = one_question(teacher, "one", levels="0,1")

    refusal = teacher.client.post(f"/responses/{score['id']}/grades", json={"points": 0.5})

    assert refusal.status_code == 422
    assert refusal.headers["Content-Type"] == "application/problem+json"
    assert "0, 1" in refusal.json()["detail"]
    assert marks(teacher, exam) == [(None, "none")]


def test_an_owners_grade_beats_a_graders(site, teacher):
    grader = site.colleague(teacher, Role.GRADER)
    exam, (score,) = one_question(teacher, "one", levels="0,1,2")
    grader.grade(score, 0)
    teacher.grade(score, 2)
    grader.client.post(f"/responses/{score['id']}/grades", json={"points": 1})

    assert marks(teacher, exam) == [(2, "human")]


def test_a_repeated_call_acts_once_even_at_the_same_moment(site, teacher):
    _, (score,) = one_question(teacher, "one")

    def send(points=1):
        path, headers = f"/responses/{score['id']}/grades", {"Idempotency-Key": "k"}
        return teacher.client.post(path, json={"points": points}, headers=headers)

    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(send, [1] * 4))

    assert {(reply.status_code, reply.text) for reply in replies} == {(201, replies[0].text)}
    assert send(0).status_code == 422
    assert count(site, Grade) == 1


def test_a_refused_call_does_not_use_up_its_key(teacher):
    _, (score,) = one_question(teacher, "one")
    path, headers = f"/responses/{score['id']}/grades", {"Idempotency-Key": "k"}

    assert teacher.client.post(path, json={"points": 7}, headers=headers).status_code == 422
    assert teacher.client.post(path, json={"points": 1}, headers=headers).status_code == 201


def test_marks_and_the_next_answer_survive_an_empty_cache(site, teacher):
    exam = teacher.taught_exam()
    queue = f"/prompts/{exam['prompts'][0]['id']}"
    teacher.scores(exam)
    teacher.work(queue, DEMO_TRUTH, 1)
    before = teacher.scores(exam), teacher.get(f"{queue}/next")

    forget_everything()

    assert (teacher.scores(exam), teacher.get(f"{queue}/next")) == before
    assert count(site, StoredSheet) == len(exam["prompts"])


def test_a_listing_is_not_disturbed_by_grades_between_its_pages(teacher):
    exam, scores = one_question(teacher, "one", "two", "three")
    first = teacher.get(f"/exams/{exam['id']}/scores", limit=2)

    teacher.grade(scores[2], 1)

    assert first["items"] + teacher.get(first["next"])["items"] == scores
    assert marks(teacher, exam)[2] == (1, "human")
