"""The home page, an exam's page and a student's."""

from playwright.sync_api import expect

from tests.support.axe import assert_accessible

ROWS = [("a", "Q", "the sun", 1), ("b", "Q", "the sun", "")]


def test_a_regrade_a_comment_and_the_printed_sheet(page, api):
    exam = api.upload(ROWS, levels="0,1,2", score_column="score")
    (student,) = api.items(f"/exams/{exam['id']}/students/lookup", student="a")
    page.goto(f"/students/{student['id']}")
    page.locator("summary", has_text="Comment").click()
    page.keyboard.type("Good thinking")
    page.get_by_role("button", name="Save the comment").click()
    expect(page.locator("#announcer")).to_have_text("Comment saved.")
    page.locator("summary", has_text="Regrade").click()
    page.get_by_label("New mark").select_option("2")
    page.get_by_label("Reason").fill("Appeal upheld")
    assert_accessible(page)
    page.get_by_role("button", name="Change the mark").click()
    expect(page.locator(".history")).to_contain_text("Appeal upheld")
    expect(page.get_by_label("Reason")).to_have_value("")
    assert [score["points"] for score in api.scores(exam)] == [2, 1]

    page.get_by_role("link", name="Printable sheet").click()
    expect(page.get_by_text("Good thinking")).to_be_visible()
    assert_accessible(page)
    page.emulate_media(media="print")
    expect(page.locator(".figure")).to_have_text("2 out of 2")
    expect(page.get_by_role("button")).to_have_count(0)


def test_home_shows_each_exams_next_step(page, api):
    api.upload(ROWS, levels="0,1,2")
    page.goto("/")
    expect(page.get_by_text("0 of 2 answers marked")).to_be_visible()
    expect(page.get_by_text("Next: Mark every answer")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Quiz", exact=True).click()
    page.get_by_role("link", name="Set up", exact=True).click()
    page.get_by_label("Name of the exam").fill("Unit 2")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator(".exam-name")).to_have_text("Unit 2")
    assert_accessible(page)
    page.goto("/students/999999")
    expect(page.get_by_role("heading", name="Not found")).to_be_visible()
    assert_accessible(page)
