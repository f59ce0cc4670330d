from playwright.sync_api import expect

from app.tables import now
from tests.accounts.phone import code_at
from tests.support.axe import assert_accessible
from tests.support.browser import sign_in, watched_page
from tests.support.server import PASSWORD

COURSE = "<i>Biology</i> {{ 7 * 7 }}"


def test_a_teacher_invites_a_grader_who_makes_a_token(page, chromium, server, account):
    grader = f"grader-of-{account.email}"
    page.get_by_role("link", name="Courses").click()
    page.get_by_label("Name").fill(COURSE)
    page.get_by_role("button", name="Create the course").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(COURSE)
    page.get_by_label("Email address").fill(grader)
    page.get_by_role("button", name="Add", exact=True).click()
    link = page.locator(".secret code").inner_text()

    with watched_page(chromium, server, viewport={"width": 360, "height": 700}) as phone:
        phone.goto(link)
        assert_accessible(phone)
        phone.get_by_label("Choose a password").fill(PASSWORD)
        phone.get_by_role("button", name="Create my account").click()
        expect(phone.get_by_text("Your account is ready")).to_be_visible()
        phone.goto("/account")
        phone.get_by_label("What is it for?").fill("Gradebook")
        phone.locator("[name=read_only]").select_option(label="Only read")
        phone.locator("[name=course]").select_option(label=COURSE)
        phone.get_by_role("button", name="Create a token").click()
        client = server.client(phone.locator(".secret code").inner_text())
        assert_accessible(phone)
        assert phone.evaluate("document.documentElement.scrollWidth") <= 360
    (course,) = client.get("/courses").json()["items"]
    assert (course["name"], course["role"]) == (COURSE, "viewer")

    page.reload()
    expect(page.get_by_label(f"Role of {grader}", exact=True)).to_have_value("grader")
    assert_accessible(page)


def test_an_admin_resets_a_password_and_reads_the_record(chromium, server, account):
    with watched_page(chromium, server) as page:
        sign_in(page, server.account(admin=True).email)
        page.get_by_role("link", name="Admin").click()
        page.get_by_role("searchbox").fill(account.email)
        page.get_by_role("button", name="Find").click()
        page.wait_for_url("**/admin?search=*")
        assert_accessible(page)
        page.get_by_role("link", name=account.email).click()
        page.get_by_role("button", name="Make a reset link").click()
        link = page.locator(".secret code").inner_text()
        assert_accessible(page)

        page.get_by_role("link", name="Record").click()
        expect(page.get_by_text(f"Reset link made: {account.email}")).to_be_visible()
        assert_accessible(page)

        page.goto(link)
        expect(page.get_by_text("Show that it’s you")).to_be_visible()
        sign_in(page, account.email)
        page.goto(link)
        page.get_by_label("New password").fill("a different password")
        page.get_by_role("button", name="Save and sign in").click()
        expect(page.get_by_text("Your new password is saved")).to_be_visible()


def test_a_teacher_sets_up_a_phone_and_signs_in_with_a_recovery_code(page, account):
    page.get_by_role("link", name="Account").click()
    page.get_by_role("link", name="Set it up").click()
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_label("Code from the app").fill(code_at(page.inner_text(".scan code"), now()))
    page.get_by_role("button", name="Turn it on").click()
    codes = page.locator(".secret code").inner_text().splitlines()
    assert_accessible(page)
    page.get_by_role("link", name="I have saved them").click()
    expect(page.get_by_text("10 recovery codes left")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Email address").fill(account.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Code").fill(codes[0])
    assert_accessible(page)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Recovery codes left: 9")).to_be_visible()
