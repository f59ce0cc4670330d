"""The editor, and rubrics on the pages that list answers."""

from tests.support.answers import nodes, texts
from tests.support.forms import text_of
from tests.support.rubrics import RubricExam
from tests.support.site import on_one_database

pytestmark = on_one_database
TEXTS = ["red", "green", "blue"]


def save(teacher, quiz, html=None, **changes):
    """The editor's form as it stands in `html`, with `changes`."""
    html, fields = html or teacher.page(f"{quiz.prompt}/rubric"), {}
    for control in nodes(html, "form[action$=rubric] :is(input, textarea, select)"):
        chosen = control.css_first("[selected]") or control.css_first("option") or control
        if control.attributes.get("type") != "radio":
            value = chosen.attributes.get("value") or control.text()
            fields.setdefault(control.attributes["name"], []).append(value)
    return teacher.submit(f"{quiz.prompt}/rubric", **fields | changes)


def test_the_editor_asks_what_becomes_of_marks_by_levels(teacher):
    quiz = RubricExam(teacher, TEXTS, None)
    teacher.grade({"id": quiz.responses[0]}, 3)
    asked = save(teacher, quiz, text=["Why", "How", ""], points=["1,5", "½", "1"]).text
    assert "given out of 3" in text_of(asked)
    assert teacher.get(f"{quiz.prompt}/rubric")["items"] == []
    assert "out of 2" in text_of(save(teacher, quiz, asked, bare="scale").text)
    assert quiz.points()[0] == 2


def test_the_editor_asks_before_ticks_go_and_refuses_a_stale_form(teacher):
    quiz = RubricExam(teacher, TEXTS)
    quiz.tick(0, 1, 2)
    stale = teacher.page(f"{quiz.prompt}/rubric")
    asked = save(teacher, quiz, fate=["keep", *quiz.ids(0), "remove"]).text
    assert ("can’t be undone" in asked, quiz.points()[0]) == (True, 2)
    save(teacher, quiz, asked)
    assert (quiz.scores()[0]["items"], quiz.points()[0]) == (quiz.ids(0), 1)
    assert save(teacher, quiz, stale).status_code == 409


def test_the_editor_asks_before_it_ends_a_check(teacher):
    quiz = RubricExam(teacher, 20)
    quiz.work(8)
    audit = teacher.post(f"{quiz.home}/audits", size=2, unit="response")
    asked = save(teacher, quiz, points=["2", "1", "1"]).text
    assert "This ends the checks" in asked
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "open"
    save(teacher, quiz, asked)
    assert teacher.get(f"/audits/{audit['id']}")["status"] != "open"


def test_the_class_page_leads_to_who_missed_an_item_and_search_ticks_it(teacher):
    quiz = RubricExam(teacher, TEXTS)
    for student, ticks in enumerate([(0, 1), (1,), (2,)]):
        quiz.tick(student, *ticks)
    link = nodes(teacher.page(f"{quiz.home}/insights"), ".item-shares a")[0]
    assert link.text() == "2 missed it"
    found = teacher.page(link.attributes["href"])
    assert texts(found) == ["green", "blue"]

    ticked = [box.attributes["value"] for box in nodes(found, "[name=ticked]")]
    teacher.submit(f"{quiz.home}/answers", ticked=ticked, item=quiz.ids(0))
    assert [one["items"] for one in quiz.scores()] == [*[quiz.ids(0, 1)] * 2, quiz.ids(0, 2)]
    button = nodes(teacher.page(f"{quiz.home}/answers"), ".item-buttons button")[1]
    teacher.submit(f"{quiz.home}/answers", mark=button.attributes["value"])
    assert quiz.points() == [1, 2, 2]


def test_a_slip_takes_the_other_answers_ticks(teacher):
    quiz = RubricExam(teacher, ["photosynthesis makes food", "photosynthesis makes foods"])
    quiz.tick(0, 0, 2)
    quiz.tick(1)
    button = nodes(teacher.page(f"{quiz.home}/slips"), "[name=mark]")[1]
    teacher.submit(f"{quiz.home}/slips", mark=button.attributes["value"])
    assert [one["items"] for one in quiz.scores()] == [quiz.ids(0, 2)] * 2


def test_a_student_is_told_what_they_met_and_missed(site, teacher):
    quiz = RubricExam(teacher, ["red"])
    quiz.tick(0, 0, 1)
    teacher.post(f"{quiz.home}/releases")
    link = teacher.post(f"{quiz.home}/student-links")["items"][0]["url"]
    quiz.put([quiz.items[0] | {"text": "Reworded"}, *quiz.items[1:]])
    said = text_of(site.visitor().page(link))
    assert "Met Names photosynthesis" in said
    assert "Missed Says that oxygen is given offSee page 2." in said
    assert "See page 0" not in said


def test_numbers_that_are_no_points_are_refused(teacher):
    quiz = RubricExam(teacher, TEXTS)
    for typed in ("-" + "9" * 19, "one", "1e9"):
        assert save(teacher, quiz, points=["1", typed, "1"]).status_code == 422
        card = {"response_id": quiz.responses[0], "adjustment": typed, "reason": "Why"}
        assert teacher.submit(f"{quiz.prompt}/teach", **card).status_code == 422


def test_the_questions_page_says_where_grades_went_when_an_item_is_added(teacher):
    quiz = RubricExam(teacher, 5)
    quiz.work(2)
    quiz.put([*quiz.items, {"text": "Gives an example", "points": 1}])

    assert "2 graded answers wait to be judged" in teacher.page(quiz.prompt)


def test_a_new_item_leads_to_the_quick_pass_and_mark_all_keeps_the_other_ticks(teacher):
    quiz = RubricExam(teacher, TEXTS)
    quiz.tick(0, 0, 2)
    quiz.tick(1)
    quiz.put([*quiz.items, {"text": "Gives an example", "points": 1}])

    (step,) = nodes(teacher.page(quiz.home), ".next .primary")
    assert step.attributes["href"] == f"{quiz.prompt}/teach"
    page = teacher.page(f"{quiz.prompt}/groups")
    assert "wherever it is met: 4 Gives an example" in text_of(page)
    ticked = {
        line.css_first(".written").text(): [
            box.attributes["aria-label"] for box in line.css("[checked]")
        ]
        for line in nodes(page, ".line")
    }
    met = [quiz.items[at]["text"] for at in (0, 2)]
    assert ticked == {"red": met, "green": ["None of the items"], "blue": []}
