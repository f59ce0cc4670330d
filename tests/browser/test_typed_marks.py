"""Keys mean points, on the card and in Mark all."""

import pytest
from playwright.sync_api import expect

from tests.support.answers import marks, prompt_path
from tests.support.browser import LOOK_MS


def upload(api, levels):
    rows = [(f"s{number}", "Q", text) for number, text in enumerate(["sun", "moon", "Moon"])]
    return api.upload(rows, levels=levels)


@pytest.mark.parametrize(
    ("levels", "ticked"),
    [
        ("0,0.5,1,1.5,2", {"2": "2", "1": "1", "1,5": "1.5", ".5": "0.5", "1.7": "0.5"}),
        ("0,1,2,3,4,5,6,7,8,9,10", {"1": "1", "10": "10", "7": "7", "12": "7"}),
        ("0,1,2", {"2": "2", "1.5": "2", "0": "0"}),
    ],
)
def test_mark_all_ticks_the_points_typed_or_nothing(page, api, levels, ticked):
    page.goto(f"{prompt_path(upload(api, levels))}/groups")
    line = page.locator(".line").first
    for keys in ("0", ""):  # A line's first mark moves the focus on.
        line.locator("select, input").first.focus()
        page.keyboard.type(keys)
        page.keyboard.press("Escape")

    for typed, points in ticked.items():
        page.keyboard.type(typed)
        expect(line.locator(":checked")).to_have_attribute("data-points", points)
        if typed in ("1.7", "12", "1.5"):
            expect(page.get_by_text(f"No level is worth {typed}.")).to_be_visible()
        page.keyboard.press("Escape")


@pytest.mark.parametrize("delay", [0, 450])
def test_the_card_says_what_it_saved_of_a_number_that_is_no_level(page, api, delay):
    exam = upload(api, "0,1,2")
    page.goto(f"{prompt_path(exam)}/teach")
    page.wait_for_timeout(LOOK_MS)

    page.keyboard.type("1.5", delay=delay)

    expect(page.get_by_role("button", name="Undo the last grade (1)")).to_be_visible()
    expect(page.locator("#feedback")).to_contain_text(
        "1 was saved before you typed the rest of 1.5"
    )
    assert [points for points, source in marks(api, exam) if source == "human"] == [1]
