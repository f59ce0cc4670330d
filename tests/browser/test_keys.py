from playwright.sync_api import expect

from tests.support.axe import assert_accessible


def test_a_list_is_typed_previewed_widened_with_a_click_and_saved(page, api):
    texts = ["neon and argon", "neon, argen", "xenon and neon", "copper"]
    exam = api.upload([(f"s{n}", "Q", text) for n, text in enumerate(texts)], levels="0,1,2")
    path = f"/prompts/{exam['prompts'][0]['id']}"
    page.goto(path)
    page.get_by_role("link", name="Answer key").click()

    page.get_by_label("Some of a list").check()
    page.get_by_label("Accepted items").fill("argon\nneon")
    page.get_by_role("button", name="Accept “argen” as argon").click()
    expect(page.get_by_label("Accepted items")).to_have_value("argon, argen\nneon")
    page.get_by_role("button", name="Accept “xenon” as a new item").click()
    expect(page.get_by_text("3 of 4 written answers")).to_be_visible()
    page.get_by_label("No other word is right").check()
    expect(page.get_by_text("4 of 4 written answers")).to_be_visible()
    assert_accessible(page)
    assert {source for _, source in api.marks(exam).values()} == {"none"}

    page.get_by_role("button", name="Save the key").click()
    expect(page.get_by_text("The key was saved")).to_be_visible()
    assert [points for points, _ in api.marks(exam).values()] == [2, 2, 2, 0]
