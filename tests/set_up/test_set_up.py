import pytest

from app.accounts.models import Role
from tests.support.answers import nodes, texts
from tests.support.forms import send, text_of
from tests.support.site import on_one_database

pytestmark = on_one_database

ROWS = [(who, "Speed", text) for who, text in [("a", "15 m/s"), ("b", "12 m/s")]]
ROWS += [(who, "Gas", text) for who, text in [("a", "CO"), ("b", "Co")]]


@pytest.fixture
def exam(teacher):
    return teacher.upload(ROWS, levels="0,1")


def as_shown(person, exam):
    fields = {}
    for field in nodes(
        person.page(f"/exams/{exam['id']}/set-up"), "[form=set-up]:not([type=checkbox])"
    ):
        given = field.attributes
        fields.setdefault(given["name"], []).append(given.get("value") or field.text())
    return fields


def save(person, exam, fields, **changes):
    return person.submit(f"/exams/{exam['id']}/set-up", **fields | changes)


def references(person, exam):
    return [person.get(f"/prompts/{one['id']}")["reference"] for one in exam["prompts"]]


PASS = {"band_name": ["Pass"], "band_from": ["1"]}


def test_model_answers_and_grades_are_saved_together_or_not_at_all(teacher, exam):
    fields = as_shown(teacher, exam) | {"reference": ["", "CO\r\nmonoxide"], "then": "grade"}

    assert save(teacher, exam, fields, band_name=["Pass"]).status_code == 422
    assert references(teacher, exam) == ["", ""]

    assert save(teacher, exam, fields, **PASS).url.path == f"/exams/{exam['id']}/grade"
    assert references(teacher, exam) == ["", "CO\nmonoxide"]
    assert as_shown(teacher, exam)["band_name"][0] == "Pass"


def test_a_quantity_as_model_answer_opens_its_key_before_grading(teacher, exam):
    page = save(teacher, exam, as_shown(teacher, exam), reference=["15 m/s", ""], then="grade").text

    assert "A key can mark “Speed”" in text_of(page)
    assert len(nodes(page, ".key[open]")) == 1


def test_a_stale_tab_undoes_nothing(teacher, exam):
    stale = as_shown(teacher, exam)
    save(teacher, exam, stale, reference=["fast", ""], **PASS)

    assert save(teacher, exam, stale, reference=["", "CO"]).status_code == 200
    assert save(teacher, exam, stale, reference=["slow", ""]).status_code == 409
    assert save(teacher, exam, stale, band_name=["A"], band_from=["2"]).status_code == 409
    assert references(teacher, exam) == ["fast", "CO"]
    assert as_shown(teacher, exam)["band_name"][0] == "Pass"


def test_grades_change_under_a_check_only_when_that_is_accepted(teacher):
    exam = teacher.taught_exam(6)
    audit = teacher.post(f"/exams/{exam['id']}/audits", size=2, unit="response")
    fields = as_shown(teacher, exam)

    assert save(teacher, exam, fields, **PASS).status_code == 409
    assert save(teacher, exam, fields).status_code == 200
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "open"
    assert save(teacher, exam, fields, ends_checks="true", **PASS).status_code == 200
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "abandoned"


def test_a_grader_reads_the_set_up(site, teacher, exam):
    page = site.colleague(teacher, Role.GRADER).page(f"/exams/{exam['id']}/set-up")

    assert nodes(page, "textarea[disabled]")
    assert not nodes(page, "main form[method=post]")


def scale_form(teacher, prompt, points=(0, 1), **changes):
    page = teacher.browser.get(f"/prompts/{prompt['id']}/settings")
    blank = dict.fromkeys(("name", "description", "feedback"), [""] * len(points))
    return lambda: send(teacher.browser, page, "/scale", points=list(points), **blank | changes)


def test_no_stale_form_wipes_what_was_saved_since(site, teacher, exam):
    home, prompt = f"/exams/{exam['id']}", exam["prompts"][0]
    question, grader = f"/prompts/{prompt['id']}", site.colleague(teacher, Role.GRADER)
    for address, action, change in [
        (f"{question}/settings", "/settings", {"reference": "fast"}),
        (f"{question}/key", "/key", {"do": "save", "words": "fast"}),
        (f"{home}/overall", "/overall", PASS),
        (f"{home}/team", "/graders", {"graders": [grader.user.id]}),
    ]:
        page = teacher.browser.get(address)
        assert send(teacher.browser, page, action, **change).status_code == 200, address
        assert send(teacher.browser, page, action, **change).status_code == 409, address

    stale = scale_form(teacher, prompt)
    scale_form(teacher, prompt, feedback=["Look again", ""])()
    assert stale().status_code == 409
    assert "Look again" in teacher.page(f"{question}/settings")


def test_a_new_top_says_that_the_grades_stay_put(teacher, exam):
    first, second = exam["prompts"]
    assert not nodes(scale_form(teacher, first, (0, 1, 2))().text, ".pinned")
    save(teacher, exam, as_shown(teacher, exam), band_name=["A"], band_from=["5"])
    assert "Nobody can reach “A”" in text_of(teacher.page(f"/exams/{exam['id']}/set-up"))

    assert "out of 3, not 2" in texts(scale_form(teacher, first, (0, 1, 3))().text, ".pinned")[0]
    editor = teacher.browser.get(f"/prompts/{second['id']}/rubric")
    row = {"id": [""], "text": ["Says CO"], "points": ["4"], "feedback": [""], "fate": ["keep"]}
    assert "out of 4, not 1" in send(teacher.browser, editor, "/rubric", **row).text
    assert teacher.page(f"/exams/{exam['id']}/set-up/top") == "7"


def test_making_capitals_matter_says_which_marks_go(teacher, exam):
    teacher.grade(next(one for one in teacher.scores(exam) if one["text"] == "CO"), 1)
    path = f"/prompts/{exam['prompts'][1]['id']}/settings"

    page = teacher.submit(path, strategy="default", case_sensitive="true").text
    assert "1 answer lost the mark" in texts(page, ".pinned")[0]

    assert "1 answer took the mark" in teacher.submit(path, strategy="default").text
