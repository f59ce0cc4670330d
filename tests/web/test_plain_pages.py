"""What every page of an exam owes a teacher: a way on, and plain words."""

import re

from app.accounts.models import Role
from app.web.pages import templates
from tests.support.answers import nodes, texts
from tests.support.forms import send
from tests.support.site import on_one_database

pytestmark = on_one_database

TABS = ["Overview", "Set up", "Grade", "Check", "Hand back"]
JARGON = re.compile(r"\b(freezes?|frozen|strateg(y|ies)|plans?|slips?)\b", re.IGNORECASE)


def test_the_tabs_lead_to_every_part_without_jargon(teacher):
    exam = teacher.taught_exam(6)
    home = f"/exams/{exam['id']}"
    waiting, seen = {home}, set()
    while waiting:
        seen.add(path := waiting.pop())
        page = teacher.page(path)
        assert texts(page, ".tabs > a") == TABS
        assert len(nodes(page, ".tabs [aria-current]")) == 1, path
        assert not JARGON.search(nodes(page, "main")[0].text()), path
        waiting |= {one.attributes["href"] for one in nodes(page, ".tabs a, .views a")} - seen

    parts = "set-up overall plan copy answers slips results releases hand-back team record reader"
    assert {f"{home}/{part}" for part in parts.split()} <= seen


def test_a_page_that_is_refused_keeps_the_tabs_for_members_alone(site, teacher):
    exam = teacher.taught_exam(6)
    home = f"/exams/{exam['id']}"
    teacher.post(f"{home}/audits", size=2, unit="response")

    hidden = teacher.browser.get(f"{home}/results")
    assert (hidden.status_code, texts(hidden.text, ".tabs > a")) == (409, TABS)
    assert "Go to the check" in hidden.text

    refused = site.colleague(teacher, Role.VIEWER).browser.get(f"{home}/copy")
    assert (refused.status_code, texts(refused.text, ".tabs > a")) == (403, TABS)
    assert exam["name"] not in site.person("other@example.org").browser.get(f"{home}/copy").text


def test_an_error_page_promises_a_visitor_no_exams(site, teacher):
    assert "your exams" not in site.visitor().browser.get("/nothing").text
    assert "Back to your exams" in teacher.browser.get("/exams/999").text


def test_a_field_is_refused_in_plain_words(teacher):
    assert "Please fill in “name”." in teacher.submit("/courses", name="  ").text
    assert "room for 200 characters" in teacher.submit("/courses", name="x" * 201).text


def test_sentences_on_neighbouring_lines_stay_apart(settings):
    lines = "{% if true %}One.{% endif %}\n  {% if true %}Two.{% endif %}"

    assert templates.from_string(lines).render().split() == ["One.", "Two."]


def test_a_pasted_class_goes_from_its_preview_to_the_set_up(teacher):
    preview = teacher.submit("/uploads/pasted", answers="Ann: ice\nBen: fog", shape="named")

    assert send(teacher.browser, preview, "/save").url.path.endswith("/set-up")
    scores = teacher.scores(teacher.items("/exams")[0])
    assert [(one["student"], one["text"]) for one in scores] == [("Ann", "ice"), ("Ben", "fog")]
