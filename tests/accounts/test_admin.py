from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import update

from app.accounts.models import Credential
from app.db import writing
from app.tables import now
from tests.support.forms import text_of
from tests.support.server import PASSWORD
from tests.support.site import on_one_database

NEW_PASSWORD = "a different password"


def page_of(person):
    return f"/admin/users/{person.user.id}"


@on_one_database
def test_only_admins_get_in(site, teacher):
    for path in ("/admin", page_of(teacher), "/admin/record", "/admin/record.csv"):
        assert teacher.browser.get(path).status_code == 403
        assert site.visitor().browser.get(path).url.path == "/sign-in"
    for path in (
        "/admin/invitations",
        "/admin/invitations/1/withdraw",
        "/admin/courses/1/owner",
        f"{page_of(teacher)}/make-admin",
        f"{page_of(teacher)}/reset-link",
    ):
        assert teacher.submit(path, email="friend@example.org").status_code == 403


@on_one_database
def test_an_admins_invitation_makes_a_confirmed_account(site_with):
    site = site_with(public_url="http://marks.example.org/")
    admin, visitor = site.person("admin@example.org", admin=True), site.visitor()
    assert admin.submit("/admin/invitations", email=admin.user.email).status_code == 409

    link = admin.secret_from("/admin/invitations", email="new@example.org")
    assert link.startswith("http://marks.example.org/invitations/")
    visitor.submit(link.removeprefix("http://marks.example.org"), password=PASSWORD)

    assert visitor.browser.get("/admin").status_code == 403
    listed = admin.page("/admin", search="NEW@")
    assert "new@example.org" in listed
    assert "unconfirmed" not in listed


def test_a_reset_link_works_once_expires_and_ends_other_sessions(site, admin, teacher):
    replaced, link = (admin.secret_from(f"{page_of(teacher)}/reset-link") for _ in "12")
    visitor = site.visitor()
    visitor.sign_in(teacher.user.email)
    visitor.submit("/sign-out")
    assert visitor.browser.get(replaced).status_code == 403
    assert visitor.submit(link, password="short").status_code == 422
    assert teacher.is_signed_in()

    visitor.submit(link, password=NEW_PASSWORD)
    assert (visitor.is_signed_in(), teacher.is_signed_in()) == (True, False)
    assert teacher.sign_in(teacher.user.email).status_code == 422
    assert teacher.client.get("/courses").status_code == 401

    late = admin.secret_from(f"{page_of(teacher)}/reset-link")
    assert visitor.submit(link, password=PASSWORD).status_code == 403
    with site.db() as db, writing(db):
        db.execute(update(Credential).filter_by(kind="reset").values(expires_at=now()))
    assert visitor.submit(late, password=PASSWORD).status_code == 403


@on_one_database
def test_a_reset_link_opens_nothing_for_the_admin_who_made_it(site, admin, teacher):
    link = admin.secret_from(f"{page_of(teacher)}/reset-link")
    for other in (admin, site.visitor()):
        assert "in a browser where" in other.submit(link, password=NEW_PASSWORD).text
    assert teacher.is_signed_in()
    assert site.visitor().sign_in(teacher.user.email, NEW_PASSWORD).status_code == 422
    assert teacher.submit(link, password=NEW_PASSWORD).status_code == 200


@on_one_database
def test_a_teacher_at_a_new_computer_is_told_each_way_in(site, admin, teacher, run, sign_on):
    email, laptop, make = teacher.user.email, site.visitor(), f"{page_of(teacher)}/reset-link"
    site.visitor(headers={"User-Agent": "iPhone Safari"}).sign_in(email)
    link = admin.secret_from(make)
    for page in (admin.page(page_of(teacher)), laptop.browser.get(link).text):
        assert "Safari on iPhone" in page and f"markbound user reset-link {email}" in page

    printed = run("user", "reset-link", email, MARKBOUND_PUBLIC_URL="http://testserver").stdout
    assert laptop.submit(printed.strip(), password=NEW_PASSWORD).url.path == "/"
    assert site.visitor().submit(printed.strip(), password=PASSWORD).status_code == 403

    link, another = admin.secret_from(make), site.visitor()
    assert "/sso/start?next=%2Freset%2F" in another.browser.get(link).text
    sign_on(another, email)
    assert "New password" in another.page(link)


@on_one_database
def test_an_address_stays_text_in_the_command_to_copy(site, admin):
    page = admin.page(page_of(site.person("$(name)@example.org")))
    assert "reset-link '$(name)@example.org'" in text_of(page)


def test_the_last_admin_stays_even_if_two_step_down_at_once(admin, teacher):
    for change in ("remove-admin", "deactivate"):
        assert admin.submit(f"{page_of(admin)}/{change}").status_code == 409
    admin.submit(f"{page_of(teacher)}/make-admin")
    with ThreadPoolExecutor(2) as pool:
        tried = pool.map(lambda one: one.submit(f"{page_of(one)}/remove-admin"), [admin, teacher])
    assert sorted(response.status_code for response in tried) == [200, 409]


@on_one_database
def test_a_former_admins_links_stop_working(site, admin):
    other = site.person("other@example.org", admin=True)
    links = [
        other.secret_from(f"{page_of(admin)}/reset-link"),
        other.secret_from("/admin/invitations", email="new@example.org"),
    ]
    admin.submit(f"{page_of(other)}/remove-admin")
    assert [admin.submit(link, password=PASSWORD).status_code for link in links] == [403, 403]


def test_deactivating_ends_all_access_and_lets_a_course_be_handed_over(site, admin, teacher):
    course, heir = f"/courses/{teacher.user.own_course_id}", site.person("heir@example.org")
    link = teacher.secret_from(f"{course}/members", email="new@example.org", role="owner")
    assert admin.submit(f"/admin{course}/owner", email=admin.user.email).status_code == 422

    admin.submit(f"{page_of(teacher)}/deactivate")
    assert not teacher.is_signed_in()
    assert teacher.sign_in(teacher.user.email).status_code == 403
    assert site.visitor().browser.get(link).status_code == 403
    assert f"/admin{course}/owner" in admin.page(page_of(teacher))
    admin.submit(f"/admin{course}/owner", email=heir.user.email)
    assert heir.get(course)["role"] == "owner"

    admin.submit(f"{page_of(teacher)}/reactivate")
    assert teacher.sign_in(teacher.user.email).status_code == 200
    assert teacher.client.get(course).status_code == 401
