from playwright.sync_api import expect

from tests.support.answers import marks, prompt_path
from tests.support.axe import assert_accessible

ENDS_BELOW_THE_WINDOW = "line => line.getBoundingClientRect().bottom > innerHeight + 1"
SCREEN_MS = 600
"""A screenful can't be confirmed as soon as it appears."""


def upload(api, answers, name="Quiz", levels="0,1"):
    rows = [(f"s{number}", "Seasons", *answer) for number, answer in enumerate(answers)]
    return api.upload(rows, name, levels=levels, score_column="score")


def press_and_load(page, key):
    page.wait_for_timeout(SCREEN_MS)
    with page.expect_navigation():
        page.keyboard.press(key)


def test_mark_all_by_keyboard(page, api):
    answers = ["the axis tilts", "the axis tilts.", "so the axis tilts", "clouds", "magic"]
    exam = upload(api, [(text, "") for text in answers], levels="0,1,2")
    api.client.patch(prompt_path(exam), json={"reference": "axis tilts"})
    page.goto(f"/exams/{exam['id']}/groups")
    expect(page.locator(".group").first.locator(".line")).to_have_count(3)
    assert page.locator(".written mark").count()
    assert_accessible(page)
    first_wrong, second_wrong = page.locator(".written").all_inner_texts()[3:]

    # One key marks the group, and moves on to what has no mark.
    page.keyboard.press("1")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is saved yet: 2 answers have no mark")).to_be_visible()
    # Moving stops at the last answer, however many headings lie between.
    for key in [*"0jjjjjjj", "l", "k", "ArrowRight"]:
        page.keyboard.press(key)
    press_and_load(page, "Enter")

    expect(page.get_by_role("heading", name="Some answers are still waiting")).to_be_visible()
    by_hand = {s["text"]: s["points"] for s in api.scores(exam) if s["source"] == "human"}
    assert by_hand == dict.fromkeys([*answers[:3], first_wrong], 1)

    press_and_load(page, "u")
    expect(page.locator(".line [data-points='1']:checked")).to_have_count(4)
    expect(page.locator(".line:has([data-key=l]:checked)")).to_contain_text(second_wrong)
    assert marks(api, exam) == [(None, "none")] * 5


def test_enter_scrolls_to_what_is_unseen_on_a_long_scale(page, api):
    levels = ",".join(map(str, range(12)))
    answers = [(f"answer {number}\nand\nmore", "") for number in range(8)]
    exam = upload(api, answers, levels=levels)
    page.set_viewport_size({"width": 390, "height": 560})
    page.goto(f"{prompt_path(exam)}/groups")
    page.get_by_label("All under").select_option(label="10")
    expect(page.locator(".line").last).not_to_be_in_viewport()
    page.wait_for_timeout(SCREEN_MS)

    while page.locator(".line").last.evaluate(ENDS_BELOW_THE_WINDOW):
        page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is saved yet. Read the rest")).to_be_in_viewport()
    assert marks(api, exam) == [(None, "none")] * 8

    press_and_load(page, "Enter")
    assert marks(api, exam) == [(10, "human")] * 8


def test_search_slips_insights_and_next_year(page, api):
    answers = [
        ("the sun is closer", 1),
        ("The sun is closer.", ""),
        ("sun is near", ""),
        ("tilt", 1),
    ]
    exam = upload(api, answers, "Last year")
    page.goto(f"/exams/{exam['id']}/answers?prompt={exam['prompts'][0]['id']}&q=")
    expect(page.get_by_label("Words")).to_be_focused()
    page.get_by_label("Source").select_option(label="No mark yet")
    page.get_by_label("Words").fill("SUN")
    page.keyboard.press("Enter")
    expect(page.locator(".written mark")).to_have_text(["sun", "sun"])
    page.get_by_label("Tick all on this page").check()
    page.get_by_label("Give the ticked").select_option(label="0 points")
    page.get_by_role("button", name="Mark them").click()
    expect(page.get_by_role("status")).to_have_text("Marked 2 answers.")
    page.get_by_role("link", name="clear the search").click()
    in_place = page.get_by_role("group", name="tilt").get_by_role("button", name="Give 0 points")
    in_place.press("Enter")
    expect(in_place).to_have_attribute("aria-pressed", "true")
    expect(in_place).to_be_focused()
    assert_accessible(page)
    page.get_by_role("button", name="Undo").click()
    expect(in_place).to_have_attribute("aria-pressed", "false")

    page.get_by_role("link", name="Uneven marks").click()
    expect(page.get_by_role("heading", name="1 pair of uneven marks")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Both marks are right").click()
    expect(page.get_by_role("heading", name="No uneven marks found")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Change to 0 points").click()
    expect(page.get_by_role("heading", name="No uneven marks found")).to_be_visible()
    assert [points for points, _ in marks(api, exam)] == [0, 0, 0, 1]

    page.get_by_role("link", name="Misunderstandings").click()
    expect(page.locator(".mistakes li")).to_contain_text("the sun is closer")
    assert_accessible(page)

    new = upload(api, [("Tilt", "")], "This year")
    page.get_by_role("link", name="Set up").click()
    page.get_by_role("link", name="Reuse", exact=True).click()
    page.get_by_role("button", name="Copy to it").click()
    expect(page.get_by_text("4 graded answers would mark 1 of")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Reuse these questions").click()
    expect(page.get_by_role("status")).to_contain_text("marked 1 answer at once")
    assert marks(api, new) == [(1, "twin")]
    page.goto(f"/exams/{new['id']}/groups")
    expect(page.get_by_role("heading", name="Every answer is marked")).to_be_visible()
    assert_accessible(page)
