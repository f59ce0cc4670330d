from playwright.sync_api import expect

from tests.formats.exports import EXPORTS, GAS
from tests.formats.files import as_csv
from tests.support.axe import assert_accessible

CANVAS = EXPORTS["canvas_classic"].rows
GRADEBOOK = [["Student", "ID", "Section", "Quiz (2)"], ["A", 65, "7a", 1], ["B", 66, "7a", "EX"]]


def choose_file(page, label, rows):
    file = {"name": "Quiz.csv", "mimeType": "text/csv", "buffer": as_csv(rows)}
    page.get_by_label(label, exact=True).set_input_files(file)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_from_an_lms_export_to_its_gradebook(page, api):
    page.goto("/uploads/new")
    choose_file(page, "File", CANVAS)
    press(page, "Preview")
    page.get_by_label("The latest").check()
    press(page, "Continue")
    expect(page.get_by_role("checkbox", name=GAS)).not_to_be_checked()
    page.get_by_label("Points for every question").fill("0-3")
    page.get_by_label("Attempt that counts").select_option("earliest")
    press(page, "Create the exam")
    expect(page.get_by_role("status")).to_contain_text("Nothing is saved yet")
    expect(page.get_by_text("Not sure")).to_be_visible()
    assert_accessible(page)
    press(page, "Create the exam")
    home = "/exams/" + page.url.split("/")[-2]
    expect(page.get_by_role("link", name="Hand back", exact=True)).to_be_visible()
    for score in api.items(f"{home}/scores")[:2]:
        api.grade(score, 3)

    page.goto(f"{home}/results")
    page.locator(".menu summary").click()
    page.get_by_role("link", name="Add late answers").click()
    choose_file(page, "File", CANVAS)
    press(page, "Preview")
    page.get_by_label("Attempt that counts").select_option("latest")
    press(page, "Update the preview")
    expect(page.get_by_text("0 new answers, 2 changed, 6 the same")).to_be_visible()
    press(page, "Merge into the exam")

    page.goto(f"{home}/releases")
    page.get_by_label("I accept the risk").check()
    press(page, "Release the marks")
    assert_accessible(page)
    page.get_by_role("link", name="Fill in a gradebook").click()
    choose_file(page, "Gradebook export", GRADEBOOK)
    press(page, "Continue")
    page.get_by_label("Item that takes the marks").select_option(label="Quiz")
    press(page, "Preview")
    assert_accessible(page)
    for include, value in (("total", 5), ("written", 4)):
        page.locator("[name=include]").select_option(include)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download for Canvas").click()

        assert download.value.path().read_text().splitlines()[1:] == [f"A,65,7a,{value}"]
