from playwright.sync_api import expect

from tests.support.axe import assert_accessible
from tests.support.browser import press_and_wait
from tests.support.marked_exam import MarkedExam


def test_from_the_rule_through_review_to_a_report(page, api):
    marked = MarkedExam(students=40).upload(api)

    page.goto(f"{marked.home}/overall")
    page.get_by_label("Name of grade 4").fill("Top")
    page.get_by_label("Lowest total of grade 4").fill("6")
    page.keyboard.press("Tab")
    expect(page.get_by_text("not saved yet")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Save the rule").click()
    expect(page.get_by_label("Name of grade 1")).to_have_value("Top")

    page.goto(f"{marked.home}/plan")
    page.locator("[name=unit]").select_option("minutes")
    page.locator("[name=amount]").fill("30")
    expect(page.locator(".figure")).to_contain_text("after 90 answers")
    assert_accessible(page)
    page.locator("[name=amount]").fill("1")
    page.get_by_role("button", name="Start reviewing").click()
    expect(page.get_by_text("0 reviewed, 3 left")).to_be_visible()
    expect(page.locator(".why")).to_have_count(0)
    press_and_wait(page, "1")
    expect(page.locator(".why")).to_contain_text("could move its student from")

    page.goto(f"{marked.home}/check")
    page.get_by_label("What to prove").select_option("student")
    page.get_by_label("Students to check").fill("2")
    page.get_by_role("button", name="Start the check").click()
    expect(page.locator("#queue")).to_be_visible()
    api.work(f"/audits/{api.items(f'{marked.home}/audits')[0]['id']}", marked.truth)
    page.reload()
    page.get_by_role("link", name="Read the report").click()
    expect(page.locator(".sentence")).to_contain_text("students have the overall grade")
    assert_accessible(page)
