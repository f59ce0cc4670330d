from playwright.sync_api import expect

from tests.support.axe import assert_accessible


def test_changing_the_rubric_midway_asks_what_becomes_of_the_marks(page, api):
    rows = [("a", "Q", "red", 0), ("b", "Q", "green", 1), ("c", "Q", "blue", 2)]
    exam = api.upload(rows, score_column="score")
    prompt = exam["prompts"][0]["id"]
    page.goto(f"/prompts/{prompt}/settings")

    page.get_by_label("Feedback for the student").last.fill("Well done.")
    page.get_by_role("button", name="Save the scale").click()
    expect(page.get_by_text("The scale was saved")).to_be_visible()

    page.get_by_label("Points").last.fill("4")
    page.get_by_role("button", name="Add a level").click()
    page.keyboard.type("2,5")
    page.get_by_role("button", name="Save the scale").click()
    page.get_by_label("Answers with 1 point").select_option(label="Mark them again")
    assert_accessible(page)
    page.get_by_role("button", name="Change the scale").click()
    expect(page.get_by_text("0, 1, 2.5, 4 points")).to_be_visible()

    levels = api.get(f"/prompts/{prompt}")["levels"]
    assert [level["points"] for level in levels] == [0, 1, 2.5, 4]
    assert [(s["points"], s["feedback"]) for s in api.scores(exam)] == [
        (0, ""),
        (None, ""),
        (4, "Well done."),
    ]
    assert api.get(f"/prompts/{prompt}/next")["student"] == "b"
