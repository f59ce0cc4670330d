"""A mark is the one that somebody chose, and an undo leaves things as they were."""

from tests.support.answers import marks, nodes, prompt_path, screenful, texts, tick_all
from tests.support.site import on_one_database

pytestmark = on_one_database


def send(teacher, exam, student, text, preview="", **more):
    item = {"student": student, "prompt": "Q", "text": text, **more}
    return teacher.post(f"/exams/{exam['id']}/responses{preview}", items=[item])


def student_id(teacher, exam, key):
    return teacher.items(f"/exams/{exam['id']}/students/lookup", student=key)[0]["id"]


def test_a_refused_grade_is_not_stored(site, teacher, quiz):
    exam, grader = quiz("red"), site.colleague(teacher, "grader")
    grade = teacher.grade(teacher.scores(exam)[0], 1)

    assert "kept the mark that an owner gave" in tick_all(grader, exam, 0)
    teacher.post(f"/grades/{grade['id']}/undo")

    assert marks(teacher, exam) == [(None, "none")]


def test_imported_grades_are_the_owners(site, teacher, quiz):
    exam, grader = quiz(("red", 1)), site.colleague(teacher, "grader")
    path = f"/responses/{teacher.scores(exam)[0]['id']}"

    assert (
        grader.client.post(f"{path}/regrades", json={"points": 0, "reason": "No"}).status_code
        == 403
    )
    assert grader.client.post(f"{path}/grades", json={"points": 0}).status_code == 409


def test_undoing_a_screenful_shows_it_as_it_was_left_and_spares_other_work(teacher):
    rows = [("a", "Q", "one"), ("b", "Q", "two"), ("a", "R", "three"), ("b", "R", "four")]
    exam = teacher.upload(rows, levels="0,1")
    path = f"{prompt_path(exam)}/groups"
    fields = screenful(teacher.page(path), {"one": 1, "two": "l"})
    teacher.submit(path, **fields)
    tick_all(teacher, exam, 0, q="three")

    grade_id = nodes(teacher.page(f"{prompt_path(exam, 1)}/groups"), "#undo")[0].attributes["value"]
    again = teacher.submit(f"/exams/{exam['id']}/groups/undo", grade_id=grade_id).text

    assert "1 answer to “Q” is ungraded again" in again
    assert screenful(again) == fields
    by_hand = [cell for cell, (_, source) in teacher.marks(exam).items() if source == "human"]
    assert by_hand == [("a", "R")]


def test_a_mark_and_comment_follow_the_words_through_uploads(teacher, quiz):
    exam = quiz("the moon", "the sun")
    response = f"/responses/{teacher.scores(exam)[0]['id']}"
    teacher.post(f"{response}/regrades", points=1, reason="Fine")
    teacher.put(f"{response}/comment", comment="Good")

    def after(text):
        file = ("late.csv", f"student,prompt,answer\ns0,Q,{text}\n".encode())
        preview = teacher.submit(f"/exams/{exam['id']}/uploads", files={"file": file}).text
        send(teacher, exam, "s0", text)
        score = teacher.scores(exam)[-1]
        return (score["source"], score["comment"]), " ".join(texts(preview, ".note"))

    kept, told = after("The Moon")
    assert kept == ("human", "Good") and "keep or get back the mark and notes" in told
    lost, told = after("the wind")
    assert lost == ("none", "") and "comment or flag stays with the old answer" in told
    restored, told = after("the moon")
    assert restored == ("human", "Good") and "keep or get back the mark and notes" in told


def test_grades_uploaded_during_a_check_are_applied_when_it_ends(teacher, quiz):
    exam = quiz(("red", 1), ("dark red", 1), ("blue", 0), "reddish", "bluish", "green")
    audit = teacher.post(f"/exams/{exam['id']}/audits", size=1)
    card = teacher.get(f"/audits/{audit['id']}/next")
    for number, text in enumerate(["reddish", "bluish", "green"], 3):
        assert send(teacher, exam, f"s{number}", text, score=1)["grades_held"] == 1
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "open"

    teacher.grade(card, 0)

    given = {score["id"]: (score["points"], score["source"]) for score in teacher.scores(exam)[3:]}
    assert given.pop(card["id"]) == (0, "human")
    assert list(given.values()) == [(1, "human")] * 2


def test_reuse_asks_what_becomes_of_marks_on_another_scale(teacher, quiz):
    earlier, exam = quiz(("blue", 0), levels="0,1,2"), quiz(("red", 1))
    levels = [{"points": 0}, {"points": 1, "feedback": "Well done"}]
    teacher.put(f"{prompt_path(exam)}/scale", levels=levels)
    path = f"/exams/{exam['id']}/copy"
    fields = {"source": earlier["id"], "prompt": exam["prompts"][0]["id"]}
    fields["earlier"] = earlier["prompts"][0]["id"]

    assert teacher.client.post(path, json={"source": earlier["id"]}).status_code == 409
    asked = teacher.submit(path, **fields).text
    assert len(teacher.get(prompt_path(exam))["levels"]) == 2
    choice = next(one for one in nodes(asked, "option") if one.text() == "Give 2 of 2")
    teacher.submit(path, **fields, carry=choice.attributes["value"])

    assert [(one["points"], one["feedback"]) for one in teacher.scores(exam)] == [(2, "Well done")]


def test_a_blank_answer_earns_no_penalty(teacher, quiz):
    exam = quiz("", ("red", 0))
    levels = [{"points": level} for level in (-1, 0, 1)]

    teacher.put(f"{prompt_path(exam)}/scale", levels=levels, carry=[{"old": 0, "new": 0}])

    assert (
        marks(teacher, exam)[0]
        == marks(teacher, quiz("", "red", levels="-1,0,1"))[0]
        == (0, "rule")
    )


def test_erasure_leaves_a_twins_grade_and_difference_as_they_were(site, teacher, quiz):
    exam, grader = quiz("red", "Red", "blue"), site.colleague(teacher, "grader")
    home = f"/exams/{exam['id']}"
    grader.work(prompt_path(exam), {("s0", "Q"): 1, ("s2", "Q"): 0})
    teacher.put(f"{home}/second-marking", percent=100)
    teacher.work(f"{home}/second", {("s0", "Q"): 0, ("s2", "Q"): 0})

    assert teacher.client.delete(f"/students/{student_id(teacher, exam, 's0')}").is_success

    (difference,) = teacher.items(f"{home}/differences")
    assert (difference["text"], difference["first"], difference["second"]) == ("Red", 1, 0)
    given = teacher.items(f"{home}/record/marks")[0]
    assert (given["points"], given["given_by"], given["purpose"]) == (1, grader.user.email, "teach")


def test_a_second_mark_can_be_undone_only_while_it_is_blind(site, teacher, quiz):
    exam, grader = quiz(("red", 1)), site.colleague(teacher, "grader")
    home = f"/exams/{exam['id']}"
    teacher.put(f"{home}/second-marking", percent=100)
    grader.post(f"/grades/{grader.grade(grader.get(f'{home}/second/next'), 1)['id']}/undo")
    second = grader.grade(grader.get(f"{home}/second/next"), 0)

    grader.page(f"{home}/results")

    assert grader.client.post(f"/grades/{second['id']}/undo").status_code == 409
    assert teacher.get(f"{home}/agreement")["overall"]["graders"]["exact"] == 0


def test_a_students_sheet_has_the_released_mark(teacher, quiz):
    exam = quiz(("red", 1))
    sheet, response = f"/students/{student_id(teacher, exam, 's0')}/sheet", teacher.scores(exam)[0]
    teacher.post(f"/exams/{exam['id']}/releases")
    released = teacher.page(sheet)

    teacher.post(f"/responses/{response['id']}/regrades", points=0, reason="Copied")
    teacher.put(f"/responses/{response['id']}/comment", comment="See me")

    assert teacher.page(sheet) == released
    teacher.post(f"/exams/{exam['id']}/releases")
    assert "See me" in teacher.page(sheet)
