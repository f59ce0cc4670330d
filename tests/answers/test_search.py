from sqlalchemy import update

from app.accounts.models import Role
from app.db import writing
from app.exams.models import Response
from tests.support.answers import marks, nodes, texts


def ticked(html):
    return [box.attributes["value"] for box in nodes(html, "[name=ticked]")]


def test_each_filter_narrows_the_list(site, teacher, quiz):
    exam = quiz(
        ("Große ÄPFEL", 1), "große äpfel", ("100% <b>pear</b>", 0), ("plum", 0), "äpfel, big"
    )
    path = f"/exams/{exam['id']}/answers"
    with site.db() as db, writing(db):
        db.execute(update(Response).where(Response.text == "plum").values(flag="Copied?"))

    def found(**filters):
        return texts(teacher.page(path, **filters))

    assert len(found(prompt="", q="", level="", source="", confidence="")) == 5
    assert found(q="äpfel GROSSE") == ["Große ÄPFEL", "große äpfel"]
    assert found(q='"äpfel große"') == []
    assert found(q="%") == ["100% <b>pear</b>"]
    assert found(q="große", distinct=1) == ["Große ÄPFEL"]
    assert found(level=0, source="human") == ["100% <b>pear</b>", "plum"]
    assert found(source="twin") == ["große äpfel"]
    assert found(confidence=1) == ["äpfel, big"]
    assert found(confidence=0.1) == []
    assert texts(teacher.page(path, flagged=1), ".flag-note") == ["Flagged Copied?"]
    assert texts(teacher.page(path, q="plum"), ".hit small bdi") == []
    assert texts(teacher.page(path, q="plum", names=1), ".hit small bdi") == ["s3"]


def test_pages_run_on_from_one_question_to_the_next(teacher):
    rows = [(f"s{n}", question, f"{question}{n}") for question in "QR" for n in range(30)]
    path = f"/exams/{teacher.upload(rows)['id']}/answers"

    assert texts(teacher.page(path)) + texts(teacher.page(path, page=2)) == [r[2] for r in rows]


def test_bulk_marking_reaches_twins_and_is_undone_as_one(teacher, quiz):
    exam = quiz("red", "Red", "dark red", "blue")
    path = f"/exams/{exam['id']}/answers"
    seen = ticked(teacher.page(path, q="red", distinct=1))

    page = teacher.submit(path, ticked=seen, points="1").text

    assert "Marked 2 answers, and 1 more with the same text." in page
    assert marks(teacher, exam)[:3] == [(1, "human"), (1, "twin"), (1, "human")]
    assert "2 answers had changed" in teacher.submit(path, ticked=seen, points="0").text
    assert marks(teacher, exam)[0] == (1, "human")
    assert teacher.submit(path, ticked=ticked(page), points="7").status_code == 422
    teacher.submit(path, undo=nodes(page, "[name=undo]")[0].attributes["value"])
    assert marks(teacher, exam)[:3] == [(None, "none")] * 3


def test_twins_with_grades_of_their_own_are_mentioned(teacher, quiz):
    path = f"/exams/{quiz(('red', 0), ('Red', 1), ('RED', 0))['id']}/answers"

    page = teacher.submit(
        path, ticked=ticked(teacher.page(path, distinct=1))[1], points="0", apart=1
    ).text

    assert "Marked 1 answer." in page
    page = teacher.submit(path, ticked=ticked(page)[0], points="1").text
    assert "Marked 1 answer, and 1 more with the same text. 1 other with the same text kept" in page


def test_a_grader_is_told_when_the_owners_mark_stands(site, teacher, quiz):
    exam, grader = quiz("red"), site.colleague(teacher, Role.GRADER)
    path = f"/exams/{exam['id']}/answers"
    teacher.grade(teacher.scores(exam)[0], 1)

    page = grader.submit(path, ticked=ticked(grader.page(path)), points="0").text

    assert "1 answer kept the mark that an owner gave" in page


def test_bulk_grades_and_undo_over_rest(site, teacher, quiz):
    exam, other = quiz("red", "blue"), quiz("green")
    ids = [score["id"] for score in teacher.scores(exam) + teacher.scores(other)]

    def send(*pairs, **fields):
        grades = [{"response": ids[at], "points": points} for at, points in pairs]
        return teacher.client.post(f"/exams/{exam['id']}/grades", json={"grades": grades, **fields})

    refused = [send((0, 1), second) for second in [(1, 5), (0, 0), (2, 1)]]
    assert [reply.status_code for reply in refused] == [422, 422, 404]
    assert marks(teacher, exam) == [(None, "none")] * 2

    undo = f"/grades/{send((0, 1), (1, 0)).json()['items'][1]['id']}/undo"
    assert send((0, 0), only_ungraded=True).status_code == 409
    assert site.colleague(teacher, Role.GRADER).client.post(undo).status_code == 403
    assert marks(teacher, exam) == [(1, "human"), (0, "human")]
    assert [teacher.post(undo)["changed"] for _ in range(2)] == [ids[:2], []]
    assert marks(teacher, exam) == [(None, "none")] * 2


def test_either_apostrophe_finds_and_highlights_both(teacher, quiz):
    exam = quiz("It can't melt", "ice can’t", "it can")

    for typed in ("can’t", "can't"):
        page = teacher.page(f"/exams/{exam['id']}/answers", q=typed)
        assert texts(page, ".written mark") == ["can't", "can’t"]
