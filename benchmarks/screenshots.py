"""Takes the guide's path through the made-up demo exam in Chromium, and saves its pictures.

python -m benchmarks.screenshots FOLDER [--every-page]
"""

import argparse
import re
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from app.scoring.text.twins import twin_key
from app.uploads.demo import demo_rows
from tests.support.api import Api, long_csv
from tests.support.browser import launched_chromium, press_and_wait, sign_in, watched_page
from tests.support.every_page import ServerVisitor, furnish_pages, is_whole_page, visit
from tests.support.server import Server
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH

DESKTOP, PHONE = {"width": 1100, "height": 740}, {"width": 390, "height": 800}
DESERVED = {twin_key(text): points for _, _, text, points in demo_rows()}


def follow_the_guide(page, api, folder):
    def picture(name):
        visit(page, page.url)
        page.screenshot(path=folder / f"{name}.png")

    page.get_by_role("button", name="Try the demo exam").click()
    page.get_by_role("link", name="Continue").click()
    for _ in range(6):
        press_and_wait(page, str(DESERVED[twin_key(page.locator(".answer").inner_text())]))
    picture("queue")
    exam = api.get(f"/exams/{api.items('/exams')[0]['id']}")
    home = f"/exams/{exam['id']}"
    api.teach(exam, DEMO_TRUTH, 12)
    for name, path in (("overview", home), ("set-up", f"{home}/set-up")):
        page.goto(path)
        picture(name)
    while not api.get(f"{home}/readiness")["ready"]:
        api.work(f"{home}/review", DEMO_TRUTH, 5)
    unit = "student" if api.get(f"{home}/overall")["bands"] else "response"
    api.audit(exam, DEMO_TRUTH, api.get(f"{home}/audit-sizes", unit=unit)["proposed"], unit)
    page.goto(f"{home}/results")
    picture("results")
    page.get_by_role("link", name="Release the marks").click()
    page.get_by_role("button", name="Release the marks").click()
    expect(page.get_by_role("heading", name="Release 1")).to_be_visible()

    page.goto("/uploads/new")
    file = {"name": "Science quiz.csv", "mimeType": "text/csv", "buffer": long_csv(DEMO_ANSWERS)}
    page.get_by_label("File").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    page.wait_for_url(re.compile(r"/uploads/\d+"))
    picture("preview")


def every_page(page, stranger, server, account, folder):
    admin = ServerVisitor(server, account.email)
    _, addresses = furnish_pages(Api(account.client), admin)
    for number, (_, path, signed_in) in enumerate(addresses):
        if not signed_in or is_whole_page(admin.browser.get(path)):
            tab = page if signed_in else stranger
            visit(tab, path)
            for name, size in (("phone", PHONE), ("desktop", DESKTOP)):
                tab.set_viewport_size(size)
                tab.screenshot(path=folder / f"{name}-{number:02}.png", full_page=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every-page", action="store_true", help="at two widths, instead")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as data,
        Server(data, encoder="none" if args.every_page else "default") as server,
        launched_chromium() as chromium,
        watched_page(chromium, server, viewport=DESKTOP) as page,
        watched_page(chromium, server, viewport=DESKTOP) as stranger,
    ):
        account = server.account(admin=args.every_page)
        sign_in(page, account.email)
        if args.every_page:
            every_page(page, stranger, server, account, args.folder)
        else:
            follow_the_guide(page, Api(account.client), args.folder)


if __name__ == "__main__":
    main()
