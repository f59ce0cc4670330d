from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import select

from app.accounts import guesses, service
from app.accounts.models import Credential, Guesses, User
from app.db import writing
from app.tables import now
from tests.support.server import PASSWORD
from tests.support.site import on_one_database

NEW_PASSWORD = "a different password"


def test_the_first_visit_link_makes_one_admin(site):
    with site.db() as db, writing(db):
        first, second = (f"/setup/{service.new_setup_secret(db)}" for _ in range(2))
    visitor, late = site.visitor(), site.visitor()

    assert (
        visitor.submit("/setup/guess", email="a@example.org", password=PASSWORD).status_code == 403
    )
    assert visitor.submit(first, email="a@example.org", password="short").status_code == 422
    visitor.submit(first, email="a@example.org", password=PASSWORD)

    assert "a@example.org" in visitor.page("/admin")
    for link in (first, second):
        assert late.submit(link, email="b@example.org", password=PASSWORD).status_code == 403


@on_one_database
def test_sign_in_returns_only_to_this_site(site, teacher):
    visitor = site.visitor(follow_redirects=False)
    asked = visitor.browser.get("/courses?page=2").headers["Location"]
    assert asked == "/sign-in?next=%2Fcourses%3Fpage%3D2"
    for wanted, given in [
        ("/courses?page=2", "/courses?page=2"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("https://example.org", "/"),
    ]:
        sent = visitor.submit(
            "/sign-in", email=" Teacher@Example.org", password=PASSWORD, next=wanted
        )
        assert sent.headers["Location"] == given


@on_one_database
def test_a_second_tab_need_not_sign_in_again(site, teacher):
    assert 'href="/courses">Carry on' in teacher.page("/sign-in", next="/courses")
    site.change(Credential, expires_at=now())
    assert teacher.user.email not in teacher.page("/sign-in")


def test_sessions_are_hashed_and_end_when_idle_old_or_signed_out(site, teacher):
    secret = teacher.browser.cookies["markbound_session"]
    with site.db() as db:
        assert secret not in str(db.execute(select(Credential.__table__)).all())

    site.change(Credential, last_used_at=now() - timedelta(hours=11))
    assert teacher.is_signed_in()
    site.settings.session_idle_minutes = 10
    assert teacher.is_signed_in(), "the last visit counts as use"
    site.change(Credential, last_used_at=now() - timedelta(minutes=11))
    assert not teacher.is_signed_in()

    teacher.sign_in(teacher.user.email)
    copy = site.visitor(cookies=dict(teacher.browser.cookies))
    assert copy.is_signed_in()
    teacher.submit("/sign-out")
    assert not copy.is_signed_in()

    teacher.sign_in(teacher.user.email)
    site.change(Credential, expires_at=now())
    assert not teacher.is_signed_in()


def test_other_sessions_end_on_request_and_with_a_new_password(site, teacher):
    other, stranger = site.visitor(), site.person("stranger@example.org")
    other.sign_in(teacher.user.email)
    with site.db() as db:
        newest = max(db.scalars(select(Credential.id).filter_by(kind="session")))
    end = f"/account/sessions/{newest}/end"
    assert end in teacher.page("/account")
    stranger.submit(end)
    assert other.is_signed_in()
    teacher.submit(end)
    assert not other.is_signed_in()

    other.sign_in(teacher.user.email)
    teacher.submit("/account/sessions/end-others")
    assert not other.is_signed_in()

    other.sign_in(teacher.user.email)
    wrong = teacher.submit("/account/password", current="not it", password=NEW_PASSWORD)
    assert wrong.status_code == 422
    teacher.submit("/account/password", current=PASSWORD, password=NEW_PASSWORD)
    assert (teacher.is_signed_in(), other.is_signed_in(), stranger.is_signed_in()) == (
        True,
        False,
        True,
    )
    assert other.sign_in(teacher.user.email).status_code == 422
    assert other.sign_in(teacher.user.email, NEW_PASSWORD).status_code == 200
    assert [one.client.get("/courses").status_code for one in (teacher, stranger)] == [401, 200]


@on_one_database
def test_a_common_password_is_refused_but_one_in_use_still_works(site, teacher):
    site.change(User, password_hash=service.passwords.hash("password123"))
    assert teacher.sign_in(teacher.user.email, "password123").status_code == 200

    def change(password):
        return teacher.submit("/account/password", current="password123", password=password)

    for common in ("P@ssw0rd123", "qwertyuiop", "Markbound1", "Teacher@example.org", "a" * 1000):
        assert "easy to guess" in change(common).text, common
    assert change("k8dmq2zp").status_code == 200


def test_guessing_is_limited_across_replicas_without_locking_the_teacher_out(
    site, site_with, teacher, monkeypatch
):
    monkeypatch.setattr(guesses, "AT_ONE_PLACE", 2)
    monkeypatch.setattr(guesses, "FOR_AN_ACCOUNT", 3)
    monkeypatch.setattr(guesses, "FROM_AN_ADDRESS", 4)
    email, replica = teacher.user.email, site_with()

    def attempt(address, password, email=email, at=site):
        return at.visitor(client=(address, 1)).sign_in(email, password)

    with ThreadPoolExecutor(4) as pool:
        together = pool.map(lambda at: attempt("testclient", "wrong", at=at), [site, replica] * 2)
    assert sorted(response.status_code for response in together) == [422, 422, 429, 429]
    refused = attempt("testclient", PASSWORD)
    assert refused.status_code == 429
    assert 0 < int(refused.headers["Retry-After"]) <= 900

    assert attempt("192.0.2.1", PASSWORD).status_code == 200, "one place can't lock the account"
    assert attempt("192.0.2.2", "wrong").status_code == 422
    assert attempt("192.0.2.3", PASSWORD).status_code == 429
    sprayed = [attempt("testclient", "wrong", f"{n}@example.org").status_code for n in range(3)]
    assert sprayed == [422, 422, 429]

    teacher.submit("/sign-out")
    assert teacher.sign_in(email).status_code == 200, "a known browser meets neither limit"
    site.change(Guesses, expires_at=now())
    assert attempt("testclient", PASSWORD).status_code == 200
