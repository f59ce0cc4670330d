from playwright.sync_api import expect

WIDTH = 360


def test_a_phone_shows_whole_addresses_and_every_column_of_changes(page, api):
    exam = api.upload([("a", "Why the seasons change", "tilt", 0)], score_column="score")
    home = f"/exams/{exam['id']}"
    api.post(f"{home}/releases")
    api.grade(api.scores(exam)[0], 1)
    page.set_viewport_size({"width": WIDTH, "height": 900})

    page.goto(f"{home}/record/marks")
    assert page.locator("td.address").bounding_box()["width"] > 0.75 * WIDTH

    page.goto(f"{home}/releases/live/changes")
    expect(page.get_by_role("cell", name="0 → 1").first).to_be_in_viewport(ratio=1)
