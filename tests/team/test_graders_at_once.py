import threading
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from app.marks.models import Grade
from tests.support.site import on_one_database
from tests.support.teams import add_graders


def post_grade(person, response, points, **fields):
    path = f"/responses/{response['id']}/grades"
    return person.client.post(path, json={"points": points, **fields})


def test_eight_graders_lose_no_grade_and_never_hold_the_same_answer(site, teacher):
    rows = [(f"s{n:02}", "Q1", f"answer number {n % 24}") for n in range(30)]
    exam = teacher.upload(rows, levels="0,1,2")
    graders, together = add_graders(site, teacher, 8), threading.Barrier(8, timeout=60)

    def work(number):
        person, given = graders[number], []
        while True:
            together.wait()
            card = person.get(f"/prompts/{exam['prompts'][0]['id']}/next")
            if not given:
                together.wait()  # All eight now hold an answer, and all grade at the same moment.
            if card is None:
                return given
            person.grade(card, number % 3)
            given.append((card["text"], number % 3, person.user.email))

    with ThreadPoolExecutor(8) as threads:
        given = [one for some in threads.map(work, range(8)) for one in some]

    assert sorted(text for text, *_ in given) == sorted({row[2] for row in rows})
    wanted = {text: tuple(rest) for text, *rest in given}
    marks = teacher.items(f"/exams/{exam['id']}/record/marks")
    assert [(one["points"], one["given_by"]) for one in marks] == [wanted[row[2]] for row in rows]
    with site.db() as db:
        assert db.scalar(select(func.count(Grade.id))) == 24


def test_of_graders_who_send_a_grade_for_one_answer_at_once_only_one_is_told_it_stands(
    site, teacher, exam
):
    graders, answer = add_graders(site, teacher, 3), teacher.scores(exam)[0]
    with ThreadPoolExecutor(3) as threads:
        replies = list(threads.map(post_grade, graders, [answer] * 3, range(3)))

    statuses = [reply.status_code for reply in replies]
    assert sorted(statuses) == [201, 409, 409]
    assert teacher.marks(exam)["s0", "Q1"] == (statuses.index(201), "human")


@on_one_database
def test_replacing_someone_elses_grade_takes_naming_it(teacher, grader, other, exam):
    answer, twin = (
        one for one in teacher.scores(exam) if one["prompt"] == "Q1" and "eat" in one["text"]
    )
    old = grader.grade(answer, 0)
    newer = grader.grade(answer, 1)
    assert newer["replaced"] == old["id"]

    assert f'"replaces": "{newer["id"]}"' in post_grade(other, answer, 2).json()["detail"]
    assert post_grade(other, twin, 2).status_code == 409
    assert post_grade(other, answer, 2, replaces=old["id"]).status_code == 409
    many = {"grades": [{"response": answer["id"], "points": 2}]}
    assert other.client.post(f"/exams/{exam['id']}/grades", json=many).status_code == 409
    assert teacher.marks(exam)["s1", "Q1"] == (1, "twin")

    other.grade(answer, 2, replaces=newer["id"])
    assert post_grade(grader, answer, 1).status_code == 409
    final = teacher.grade(answer, 0)
    outranked = post_grade(other, answer, 2, replaces=final["id"])
    assert outranked.status_code == 409
    assert "only an owner can change it" in outranked.json()["detail"]
    assert teacher.marks(exam)["s0", "Q1"] == (0, "human")


@on_one_database
def test_an_owner_who_was_served_an_answer_is_told_of_a_grade_given_since(teacher, grader, exam):
    card = teacher.get(f"/prompts/{exam['prompts'][0]['id']}/next")
    meanwhile = grader.grade(card, 1)

    assert post_grade(teacher, card, 2).status_code == 409
    assert teacher.grade(card, 2, replaces=meanwhile["id"])["replaced"] == meanwhile["id"]
