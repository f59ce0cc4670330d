"""A rubric question, by keyboard alone and on a phone."""

from playwright.sync_api import expect

from tests.support.axe import assert_accessible
from tests.support.browser import LOOK_MS, press_and_wait, sign_in, watched_page
from tests.support.rubrics import RubricExam

TEXTS = ["red", "green", "blue", "pink", "grey"]


def shown(page, quiz):
    return quiz.responses.index(page.locator(".card").get_attribute("data-response"))


def fill_in(page, first, *others):
    page.keyboard.type(first)
    for typed in others:
        page.keyboard.press("Tab")
        page.keyboard.type(typed)


def test_writing_a_rubric_grading_and_a_quick_pass_by_keyboard(page, api):
    quiz = RubricExam(api, TEXTS, None)
    page.goto(f"{quiz.prompt}/rubric")
    page.get_by_role("textbox", name="Item 1").focus()
    fill_in(page, "Says why", "2", "", "", "Wrong unit", "-0.5")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The rubric was saved")).to_be_focused()
    assert_accessible(page)
    quiz.items = api.get(f"{quiz.prompt}/rubric")["items"]

    page.goto(f"{quiz.prompt}/teach")
    first = shown(page, quiz)
    assert_accessible(page)
    press_and_wait(page, ["1", "2", "Enter"])
    second = shown(page, quiz)
    page.wait_for_timeout(LOOK_MS)
    page.keyboard.type("1p")
    expect(page.get_by_label("Points to add")).to_be_focused()
    fill_in(page, "-1,25", "Late")
    expect(page.locator("#save-ticks")).to_contain_text("Save 0.75 of 2")
    press_and_wait(page, ["Enter"])
    assert [quiz.points()[one] for one in (first, second)] == [1.5, 0.75]

    quiz.put([*quiz.items, {"text": "Gives an example", "points": 1}])
    page.goto(f"{quiz.prompt}/teach")
    expect(page.get_by_role("heading", name="Quick pass")).to_be_visible()
    for _ in range(2):
        press_and_wait(page, ["3", "Enter"])
    assert [quiz.points()[one] for one in (first, second)] == [2.5, 1.75]


def test_mark_all_by_keyboard(page, api):
    quiz = RubricExam(api, TEXTS[:3])
    page.goto(f"{quiz.prompt}/groups")
    lines = [line.get_attribute("data-response") for line in page.locator(".line").all()]
    assert_accessible(page)
    page.locator(".line [type=checkbox]").first.focus()
    page.keyboard.type("2n13")
    for line, keys in ((1, "l2"), (2, "1l")):
        page.locator(".line").nth(line).locator("[type=checkbox]").first.focus()
        page.keyboard.type(keys)
    expect(page.locator(".line .sum")).to_have_text(["2 of 3", "1 of 3", ""])
    page.wait_for_timeout(2 * LOOK_MS)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Some answers are still waiting")).to_be_visible()
    items = {one["id"]: one["items"] for one in quiz.scores()}
    assert [items[one] for one in lines] == [quiz.ids(0, 2), quiz.ids(1), None]


def test_grading_on_a_phone(chromium, server, account, api):
    quiz = RubricExam(api, TEXTS)
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    with watched_page(chromium, server, **phone) as page:
        sign_in(page, account.email)
        page.goto(f"{quiz.prompt}/teach")
        first = shown(page, quiz)
        page.get_by_text("Names photosynthesis").tap()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.wait_for_timeout(LOOK_MS)
        page.get_by_role("button", name="Save 1 of 3").tap()
        expect(page.locator("#feedback")).to_have_text("You gave 1 to the last answer.")
    assert quiz.scores()[first]["items"] == quiz.ids(0)
