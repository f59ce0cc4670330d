"""The whole path, against Open edX's own LTI code."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from tests.accounts.provider import UV
from tests.support.api import Api, long_csv
from tests.support.axe import assert_accessible
from tests.support.browser import sign_in
from tests.support.cluster import wait_for
from tests.support.linked_class import HEADER, OUT_OF, answers_of
from tests.support.server import START_SECONDS, free_port

SCRIPT = Path(__file__).parents[1] / "lti" / "open_edx.py"
PACKAGES = ["--from", "lti-consumer-xblock==11.4.4", "--with", "cryptography"]
PYTHON = [UV, "tool", "run", "--python", sys.executable, *PACKAGES, "python"]
SUBMITTED = [*range(4), *range(108, 116)]
"""From both pages of the roster."""


class OpenEdx:
    def __init__(self, port):
        self.url = f"http://localhost:{port}"

    def state(self):
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/state", trust_env=False).json()

    def open_as(self, context, who):
        """From a frame in the course's page, to the window that opens."""
        page = context.new_page()
        page.goto(f"{self.url}/as/{who}")
        with context.expect_page() as opened:
            page.frame_locator("iframe").get_by_role("link", name="Open in a new window").click()
        return opened.value


@pytest.fixture
def edx(server, tmp_path):
    port = free_port()
    command = [*PYTHON, SCRIPT, str(port), server.url, tmp_path / "edx.sqlite3"]
    environment = {**os.environ, "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}"}
    with subprocess.Popen(command, env=environment, start_new_session=True) as process:
        try:
            platform = OpenEdx(port)
            assert wait_for(lambda: process.poll() or platform.state(), START_SECONDS, 0.2)
            assert process.poll() is None, "Open edX stopped."
            yield platform
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def register(page, edx):
    told = edx.state()
    page.goto("/admin/platforms")
    assert_accessible(page)
    for label, value in {
        "Name": "Open edX",
        "Issuer": edx.url,
        "Client id": told["client_id"],
        "Deployment ids": told["deployment_id"],
        "Authentication address": told["oidc_callback"],
        "Access token address": told["token_url"],
        "Public keys’ address": told["keyset_url"],
    }.items():
        page.get_by_label(label).fill(value)
    page.get_by_role("button", name="Register the platform").click()
    expect(page.get_by_text("The platform is registered.")).to_be_visible()


def press(page, name):
    expect(page.get_by_role("button", name=name)).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name=name).click()


def test_from_registration_to_the_gradebook_on_open_edx(chromium, server, edx):
    account = server.account(admin=True)
    api, rows = Api(account.client), long_csv(answers_of([*SUBMITTED, 500]), HEADER)
    exam = api.upload(rows, "Forces", levels="0,1,2,3", score_column="score")
    home = f"/exams/{exam['id']}"
    api.post(f"{home}/releases")

    with chromium.new_context(base_url=server.url) as teacher:
        sign_in(page := teacher.new_page(), account.email)
        register(page, edx)
        page = edx.open_as(teacher, "teacher")
        press(page, "Use my account")
        page.get_by_label("Course in Markbound").select_option(exam["course"])
        press(page, "Link the course")
        expect(page.get_by_role("button", name="Link the exam")).to_be_visible()
        assert_accessible(page)

    with chromium.new_context(base_url=server.url) as teacher:
        (page := teacher.new_page()).goto(f"{edx.url}/studio")
        frame = page.frame_locator("iframe")
        frame.get_by_label("Exam").select_option(label="Forces")
        frame.get_by_role("button", name="Add to the course").click()
        assert wait_for(
            lambda: page.wait_for_timeout(50) or edx.state()["deep_linking_content_items"], 20
        )
        assert teacher.cookies(server.url) == []

        page = edx.open_as(teacher, "teacher")
        expect(page).to_have_url(server.url + home)
        page.goto(f"{home}/lms/roster")
        for words in ("Whose answers are these? (1)", "Handed in nothing (108)", "Matched (12)"):
            expect(page.get_by_text(words)).to_be_visible()
        assert_accessible(page)
        assert edx.state()["roster_pages"][:2] == ["1", "2"]
        page.goto(f"{home}/results?release=1")
        page.get_by_role("link", name="Send to the LMS").click()
        press(page, "Make a column")
        press(page, "Send the scores")
        expect(page.get_by_text("12 scores are in the gradebook")).to_be_visible(timeout=120_000)

    released = {one["student"]: one["total"] for one in api.items(f"{home}/totals", release=1)}
    shares = {f"s{n}": released[f"s{n}"] / OUT_OF for n in SUBMITTED}
    assert edx.state()["gradebook"] == pytest.approx(shares)

    with chromium.new_context(base_url=server.url) as student:
        page = edx.open_as(student, "s111")
        expect(page.get_by_text("Q1 answer of pupil 111.")).to_be_visible()
        page.get_by_text("Ask for another look", exact=True).first.click()
        page.get_by_label("Why do you think").first.fill("I named the force.")
        page.get_by_role("button", name="Send the request").first.click()
        expect(page.get_by_text("Waiting for a person")).to_be_visible()
        page.goto(home)
        expect(page).to_have_url(re.compile("/sign-in"))
        expect(edx.open_as(student, "s50").get_by_text("No answers of yours")).to_be_visible()
