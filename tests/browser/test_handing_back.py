"""From a student's link on a phone, through the inbox, to their new mark."""

from playwright.sync_api import expect

from tests.support.axe import assert_accessible
from tests.support.browser import press_and_wait, watched_page
from tests.support.handed_back import HandedBack

PHONE = {"width": 360, "height": 740}


def assert_fits(page):
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_student_asks_the_teacher_upholds_and_the_student_sees(chromium, server, page, api):
    quiz = HandedBack(api)
    page.set_viewport_size(PHONE)
    with watched_page(chromium, server, viewport=PHONE) as phone:
        referrers = []
        phone.on("request", lambda sent: referrers.append(sent.headers.get("referer", "")))
        phone.goto(quiz.links["ann"])
        expect(phone.locator(".overall")).to_have_text("2 out of 4 Grade: Below Pass")
        phone.get_by_text("Ask for another look", exact=True).first.click()
        phone.get_by_label("Why do you think").first.fill("I named the tilt.")
        assert_fits(phone)
        phone.get_by_role("button", name="Send the request").click()
        expect(phone.get_by_text("Waiting for a person")).to_be_visible()

        page.goto(f"{quiz.home}/hand-back")
        expect(page.locator(".tabs")).to_contain_text("1 request")
        page.get_by_role("link", name="Open the inbox").click()
        expect(page.get_by_text("I named the tilt.")).to_be_visible()
        assert_fits(page)
        page.keyboard.press("r")
        page.keyboard.type("So you did: 2 points.")
        page.keyboard.press("Escape")
        press_and_wait(page, "2")
        page.get_by_role("link", name="Look at similar answers").click()
        expect(page.get_by_text("it is the tilt of the axis")).to_be_visible()
        assert_fits(page)
        page.get_by_role("link", name="Hand back", exact=True).click()
        page.get_by_role("link", name="Students’ pages").click()
        expect(page.get_by_role("button", name="Release the decisions")).to_be_visible()
        assert_fits(page)
        page.get_by_role("button", name="Release the decisions").click()
        expect(page.get_by_text("went out as release 2")).to_be_visible()
        page.get_by_role("button", name="Print links").click()
        expect(page.locator(".slips svg")).to_have_count(4)
        assert_fits(page)

        phone.reload()
        expect(phone.locator(".overall")).to_have_text("3 out of 4 Grade: Pass")
        expect(phone.get_by_text("went up from 1 to 2")).to_be_visible()
        expect(phone.get_by_text("So you did: 2 points.")).to_be_visible()
        assert_fits(phone)
    secret = quiz.links["ann"].rpartition("/")[2]
    assert secret not in "".join(referrers) + server.log.read_text()
