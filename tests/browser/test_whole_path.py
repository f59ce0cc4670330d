import csv
import io
import re

from playwright.sync_api import expect

from app.scoring.text.twins import twin_key
from app.uploads.demo import demo_rows
from tests.support.api import Api, long_csv
from tests.support.browser import press_and_wait, watched_page
from tests.support.server import PASSWORD, Server
from tests.support.site import DEMO_TRUTH

ROWS = [row for row in demo_rows() if row[1] != "Cold glass"]
DESERVED = {twin_key(text): points for _, _, text, points in ROWS}


def grade_shown(page, most):
    for _ in range(most):
        if not page.locator(".answer").count():
            return
        press_and_wait(page, str(DESERVED[twin_key(page.locator(".answer").inner_text())]))


def test_from_first_visit_to_checked_marks(chromium, settings):
    with (
        Server(settings.data_dir, settings.database_url) as server,
        watched_page(chromium, server) as page,
    ):
        page.goto(server.setup_link())
        page.get_by_label("Email address").fill("admin@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create the account").click()

        page.get_by_role("link", name="Upload answers").click()
        upload = {"name": "Quiz.csv", "mimeType": "text/csv"}
        page.get_by_label("File").set_input_files({**upload, "buffer": b'student,Q\ns1,"open\n'})
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_role("alert")).to_contain_text("Line 2")
        answers = long_csv([row[:3] for row in ROWS])
        page.get_by_label("File").set_input_files({**upload, "buffer": answers})
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_text("240 answers from 120 students")).to_be_visible()
        page.locator("[name=scale]").first.fill("0, 1, 2")
        page.get_by_role("button", name="Create the exam").click()
        page.get_by_role("button", name="Save and start grading").click()

        page.get_by_role("link", name="Continue").click()
        first = page.locator(".answer").inner_text()
        press_and_wait(page, "0")
        assert page.locator(".answer").inner_text() != first
        press_and_wait(page, "u")
        assert page.locator(".answer").inner_text() == first
        grade_shown(page, 20)
        expect(page.locator(".readiness")).to_contain_text("more answers")

        # The rest by REST, since a card takes a third of a second here.
        api = Api(server.client(server.run("token", "create", "admin@example.org").strip()))
        home = f"/exams/{api.items('/exams')[0]['id']}"
        while not api.get(f"{home}/readiness")["ready"]:
            api.work(f"{home}/review", DEMO_TRUTH, 5)
        page.reload()
        expect(page.locator(".verdict")).to_contain_text("Ready:")

        page.get_by_role("link", name="Continue").click()
        page.locator("[name=size]").fill("12")
        page.get_by_role("button", name="Start the check").click()
        expect(page.get_by_text("0 of 12 answers graded")).to_be_visible()
        grade_shown(page, 12)
        sentence = page.locator("p.sentence").inner_text()
        assert re.match(r"With 95% confidence, at least \d+% of these marks", sentence)

        page.get_by_role("link", name="Hand back", exact=True).click()
        expect(page.locator("p.sentence")).to_have_text(sentence)
        with page.expect_download() as download:
            page.locator("a[href*='/marks.csv']").click()
        marks = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))

    assert len(marks) == 240
    assert {mark["source"] for mark in marks} >= {"human", "twin", "model"}
    right = [float(m["points"]) == DEMO_TRUTH[m["student"], m["question"]] for m in marks]
    assert all(ok for ok, mark in zip(right, marks, strict=True) if mark["source"] != "model")
    assert sum(right) / len(right) > 0.75


def test_an_empty_install_offers_a_made_up_demo(page):
    expect(page.get_by_text("made up")).to_be_visible()
    page.get_by_role("button", name="Try the demo exam").click()
    page.get_by_role("link", name="Continue").click()
    expect(page.locator(".question")).to_have_text("Why is summer warmer than winter?")


def test_the_api_docs_need_no_other_host(page):
    page.goto("/docs")
    expect(page.get_by_text("/api/v1/exams/{exam_id}/scores").first).to_be_visible()
