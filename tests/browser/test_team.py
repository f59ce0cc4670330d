from playwright.sync_api import expect

from tests.support.api import Api
from tests.support.axe import assert_accessible
from tests.support.browser import press_and_wait


def test_from_assigning_a_question_to_settling_a_difference(page, api, server):
    texts = ["The ice takes heat from the drink.", "Cold flows out of the ice.", "It melts."]
    exam = api.upload([(f"s{n}", "Q1", text) for n, text in enumerate(texts)], levels="0,1,2")
    home, colleague = f"/exams/{exam['id']}", server.account()
    api.post(f"/courses/{exam['course']}/members", email=colleague.email, role="grader")
    for answer in api.scores(exam):
        Api(colleague.client).grade(answer, 1)

    page.goto(home)
    page.locator(".menu summary").click()
    page.get_by_role("link", name="Team").click()
    page.get_by_label(colleague.email).check()
    page.get_by_role("button", name="Save the graders").click()
    expect(page.get_by_text("graders were saved")).to_be_visible()
    page.get_by_label("Percentage").fill("50")
    page.get_by_role("button", name="Save second marking").click()
    page.get_by_role("link", name="Give 2 second marks").click()
    press_and_wait(page, "2")
    page.get_by_role("button", name="Stop for now").click()
    page.get_by_role("heading", name="Agreement").scroll_into_view_if_needed()
    page.mouse.wheel(0, 1000)
    expect(page.get_by_role("region", name="Agreement by question")).to_contain_text("0%")
    assert_accessible(page)

    page.get_by_role("link", name="Settle 1 difference").click()
    page.get_by_role("button", name="2 points").click()
    expect(page.get_by_role("heading", name="No differences")).to_be_visible()
    assert sorted(score["points"] for score in api.scores(exam)) == [1, 1, 2]
