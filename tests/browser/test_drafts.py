"""Nothing that was typed is lost to a reload, or to the saving of another form."""

from playwright.sync_api import expect

from tests.support.axe import assert_accessible
from tests.support.browser import sign_in, watched_page

ROWS = [
    ("a", "Speed", "15 m/s"),
    ("b", "Speed", "12 m/s"),
    ("a", "Why", "tilt"),
    ("b", "Why", "sun"),
]


def test_the_set_up_page_keeps_each_editors_typing(page, api):
    exam = api.upload(ROWS, levels="0,1")
    page.goto(f"/exams/{exam['id']}/set-up")
    speed, why = (page.get_by_role("region", name=name) for name in ("Speed", "Why"))
    speed.get_by_label("Model answers").fill("15 m/s")
    page.get_by_label("Name of grade 1").fill("Pass")
    page.get_by_label("Lowest total of grade 1").fill("2")
    speed.locator(".scale summary").click()
    speed.get_by_role("button", name="Add a level").click()
    speed.get_by_label("Points").last.fill("2")
    why.locator(".rubric summary").click()
    why.get_by_role("textbox", name="Item 1").fill("Names the tilt")
    why.get_by_role("button", name="Add an item").click()
    why.get_by_role("textbox", name="Item 4").fill("Says why")

    page.reload()
    expect(speed.get_by_label("Model answers")).to_have_value("15 m/s")
    expect(speed.get_by_label("Points").last).to_have_value("2")
    why.locator(".rubric summary").click()
    expect(why.get_by_role("textbox", name="Item 4")).to_have_value("Says why")
    expect(why.get_by_role("textbox", name="Item 1")).to_have_value("Names the tilt")
    assert_accessible(page)

    page.get_by_role("button", name="Save and start grading").click()
    expect(speed.get_by_text("a Save button of their own")).to_be_visible()
    speed.get_by_role("button", name="Save the scale").click()
    why.get_by_role("button", name="Save the rubric").click()
    expect(page.locator("#top")).to_have_text("4")
    page.get_by_role("button", name="Save and start grading").click()
    speed.get_by_role("button", name="Save the key").click()
    expect(speed.get_by_text("The key was saved")).to_be_visible()
    expect(page.locator(".restored")).to_have_count(0)
    page.get_by_role("button", name="Save and start grading").click()
    page.wait_for_url("**/grade")

    assert api.marks(exam)["a", "Speed"] == (2, "key")
    assert api.get(f"/exams/{exam['id']}/overall")["bands"][0]["name"] == "Pass"


def test_saving_one_form_keeps_the_others_until_they_are_discarded(page, api):
    page.goto(f"/exams/{api.upload(ROWS)['id']}/team")
    percent = page.get_by_label("Percentage of hand-graded")
    percent.fill("25")
    page.get_by_role("button", name="Save the graders of Speed").click()
    expect(page.get_by_text("graders were saved")).to_be_visible()
    expect(percent).to_have_value("25")

    page.get_by_role("button", name="Discard the changes").click()
    expect(percent).to_have_value("0")


def test_mark_all_keeps_its_marks_through_a_new_sign_in(page, api, account):
    exam = api.upload(ROWS, levels="0,1")
    path = f"/prompts/{exam['prompts'][1]['id']}/groups"
    page.goto(path)
    expect(page.locator(".line input:focus")).to_have_count(1)
    page.keyboard.press("1")
    page.context.clear_cookies()
    sign_in(page, account.email)
    page.goto(path)

    expect(page.locator(".line [data-points='1']:checked")).to_have_count(1)
    expect(page.locator(".line.open")).to_have_count(1)


def test_reuse_follows_the_exam_that_is_chosen(page, api):
    first, _, new = (api.upload(ROWS, name) for name in ("First", "Second", "New"))
    page.goto(f"/exams/{new['id']}/copy")
    expect(page.get_by_text("found in “Second”")).to_be_visible()

    page.get_by_label("Earlier exam").select_option(first["id"])

    expect(page.locator("#matches [name=source]")).to_have_value(first["id"])


def test_times_are_the_readers_own(chromium, server, account, api):
    home = f"/exams/{api.upload(ROWS)['id']}"
    with watched_page(chromium, server, timezone_id="Asia/Tokyo") as page:
        sign_in(page, account.email)
        expect(page.locator("time").first).to_contain_text("GMT+9")
        page.goto(f"{home}/hand-back")
        page.get_by_label("Take requests until").fill("2099-03-01T09:00")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("now follow that")).to_be_visible()
        expect(page.get_by_label("Take requests until")).to_have_value("2099-03-01T09:00")

    assert api.get(f"{home}/hand-back")["requests_until"].startswith("2099-03-01T00:00")
