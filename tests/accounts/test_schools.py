from datetime import timedelta

from sqlalchemy import select

from app.accounts.claims import PERSONAL_TENANT, may_publish
from app.accounts.models import Credential, User
from app.db import connect
from app.migrate import migrate
from app.settings import Settings
from app.tables import now
from tests.accounts.school import OURS, THEIRS
from tests.support.forms import send
from tests.support.server import PASSWORD
from tests.support.site import on_one_database


def status_over_rest(person):
    return person.client.get("/courses").status_code


@on_one_database
def test_microsoft_opens_an_account_only_for_its_own_tenant_and_address(site, teacher, school):
    email, visitor = teacher.user.email, site.visitor()
    good = {"tid": OURS, "email": email, "xms_edov": True}
    for why, changes in {
        "typed in another tenant": {"tid": THEIRS, "xms_edov": False},
        "with a made-up claim": {"tid": THEIRS, "xms_edov": None, "email_verified": True},
        "a guest elsewhere": {"tid": THEIRS, "idp": "live.com"},
        "a personal account": {"tid": PERSONAL_TENANT},
        "an issuer that isn't its tenant": {"iss": school.issuer(THEIRS)},
        "the pattern itself": {"tid": "{tenantid}"},
        "another tenant's key": {"key": "second"},
    }.items():
        assert school.sign_on(visitor, "t", **good | changes).status_code == 403, why
    assert "xms_edov" in school.sign_on(visitor, "t", tid=OURS, email=email).text
    assert not visitor.is_signed_in()

    assert school.sign_on(visitor, "t", **good).url.path == "/account"
    same_subject = school.sign_on(site.visitor(), "t", **good | {"tid": THEIRS})
    assert "someone else’s sign-on" in same_subject.text

    site.settings.oidc_issuer = school.issuer("example.org")
    assert email in school.sign_on(site.visitor(), "t", tid=OURS).text
    assert school.sign_on(site.visitor(), "t", **good | {"tid": THEIRS}).status_code == 403


def test_a_provider_publishes_its_own_issuer_but_for_the_tenant():
    asked = "https://login.example/organizations/v2.0"
    assert may_publish(asked, "https://login.example/{tenantid}/v2.0")
    assert not may_publish(asked, "https://other.example/{tenantid}/v2.0")
    assert not may_publish(asked, "https://login.example/other/v2.0")


@on_one_database
def test_google_opens_an_account_only_for_an_address_that_it_manages(site, teacher, school):
    site.settings.oidc_issuer, site.settings.oidc_domains = school.url, ["example.org"]

    def status(email, **claims):
        return school.sign_on(
            site.visitor(), email, email=email, email_verified=True, **claims
        ).status_code

    assert [status(email) for email in ("new@example.org", teacher.user.email)] == [403, 403]
    assert status("new@example.org", hd="other.example") == 403
    assert status("new@example.org", hd="example.org", iss="elsewhere.example") == 403
    assert (
        status("new@example.org", hd="example.org", iss=school.url.removeprefix("http://")) == 200
    )
    assert status("new@example.org") == 200, "with or without the scheme, it is one identity"
    assert status(site.person("friend@gmail.com").user.email) == 200
    assert school.refresh_tokens, "it was asked for offline access"


def test_someone_removed_at_the_provider_loses_every_way_in(site, teacher, admin, school, sign_on):
    email = teacher.user.email

    def later():
        site.change(User, asked_at=now() - timedelta(minutes=16))
        return status_over_rest(teacher)

    sign_on(teacher, email)

    assert (status_over_rest(teacher), school.refreshes) == (200, 0)

    assert (later(), later(), status_over_rest(teacher), school.refreshes) == (200, 200, 200, 2)
    school.is_down = True
    assert later() == 200

    school.is_down, school.removed = False, {email}
    assert (later(), teacher.is_signed_in(), teacher.sign_in(email).status_code) == (
        401,
        False,
        403,
    )
    assert "no longer vouches" in admin.page(f"/admin/users/{teacher.user.id}")
    school.removed = set()
    sign_on(teacher, email)
    assert (later(), teacher.is_signed_in()) == (200, True)


@on_one_database
def test_without_a_refresh_token_a_sign_on_counts_for_two_weeks(
    site, teacher, school, sign_on, run
):
    school.gives_refresh_tokens = False
    sign_on(teacher, teacher.user.email)
    site.change(User, vouched_at=now() - timedelta(days=13))
    assert (status_over_rest(teacher), teacher.is_signed_in()) == (200, True)
    site.change(User, vouched_at=now() - timedelta(days=15))
    assert (status_over_rest(teacher), teacher.is_signed_in()) == (401, False)

    run("user", "recover", teacher.user.email, "--password-stdin")
    assert teacher.sign_in(teacher.user.email).url.path == "/"


@on_one_database
def test_passwords_are_turned_off_everywhere_and_lock_nobody_out(
    site, admin, teacher, sign_on, run
):
    email, visitor = teacher.user.email, site.visitor()
    invitation = admin.secret_from("/admin/invitations", email="new@example.org")
    make_reset = f"/admin/users/{teacher.user.id}/reset-link"
    reset = admin.secret_from(make_reset)
    assert admin.submit("/admin/sign-in/passwords", on=False).status_code == 409
    sign_on(admin, admin.user.email)
    admin.submit("/admin/sign-in/passwords", on=False)
    assert (admin.is_signed_in(), teacher.is_signed_in()) == (True, False)

    fields = {"email": email, "password": PASSWORD, "current": PASSWORD}
    for path in ("/sign-in", "/account/password", invitation, reset, make_reset):
        refused = admin.submit(path, **fields)
        assert refused.status_code == 403 and "Sign in with your school" in refused.text, path
    for path in ("/sign-in", "/account", "/account/two-step", invitation):
        assert 'type="password"' not in admin.page(path), path
    assert "reset link" not in admin.page(f"/admin/users/{teacher.user.id}")
    assert sign_on(visitor, "new@example.org").url.path == "/account"

    issuer = site.settings.oidc_issuer
    provider = {"MARKBOUND_OIDC_ISSUER": issuer, "MARKBOUND_OIDC_CLIENT_ID": "markbound"}
    added = run("user", "add", "late@example.org", password="", **provider)
    assert added.exit_code == 0 and "allow-passwords" in added.stderr
    site.settings.oidc_issuer = None
    assert teacher.sign_in(email).status_code == 200
    site.settings.oidc_issuer = issuer
    run("user", "allow-passwords")
    assert teacher.sign_in(email).status_code == 200


@on_one_database
def test_a_password_is_told_at_once_that_the_provider_has_dropped_it(
    site, teacher, school, sign_on
):
    sign_on(teacher, teacher.user.email)
    school.removed = {teacher.user.email}
    site.change(User, asked_at=now() - timedelta(days=1))

    assert "is closed until" in site.visitor().sign_in(teacher.user.email).text


@on_one_database
def test_a_failed_sign_on_offers_the_other_ways_in(site, teacher, school, sign_on):
    site.settings.oidc_domains = ["example.org"]
    assert "can’t be connected" in sign_on(teacher, "t.eacher@example.org").text
    assert teacher.user.email in teacher.page("/account")

    school.is_down = True
    page = sign_on(visitor := site.visitor(), teacher.user.email)
    assert page.status_code == 503 and "isn’t answering" in page.text
    back = send(visitor.browser, page, "/sign-in", email=teacher.user.email, password=PASSWORD)
    assert back.url.path == "/account"


@on_one_database
def test_the_admin_sees_whom_turning_passwords_off_would_lock_out(site, admin, teacher, sign_on):
    sign_on(admin, admin.user.email)
    assert teacher.user.email not in admin.page("/admin/sign-in")
    site.change(User, is_confirmed=User.is_admin)
    assert teacher.user.email in admin.page("/admin/sign-in")

    assert "its password" in sign_on(site.visitor(), teacher.user.email).text
    admin.submit("/admin/sign-in/passwords", on=False)
    refused = sign_on(site.visitor(), teacher.user.email).text
    assert "confirm your address" in refused and "its password" not in refused


def test_an_upgrade_starts_the_grace_and_ends_sign_ins_that_a_launch_may_have_made(tmp_path):
    engine = connect(Settings(database_url=None, data_dir=tmp_path).database)
    migrate(engine, "0010")
    with engine.begin() as old:
        old.exec_driver_sql("INSERT INTO courses (id, name) VALUES (1, 'Physics')")
        for number, issuer in enumerate(["https://id.example", "LTI https://lms.example"], 1):
            for row in (
                "users (id, email, is_confirmed, is_admin, is_active, own_course_id, created_at) "
                "VALUES (:n, :n, 1, 0, 1, 1, :at)",
                "identities (issuer, subject, user_id) VALUES (:issuer, 's', :n)",
                "credentials (kind, digest, user_id, label, created_at, expires_at, read_only) "
                "VALUES ('session', :n, :n, '', :at, :at, 0)",
            ):
                values = {"n": number, "issuer": issuer, "at": "2030-01-01 00:00:00"}
                old.exec_driver_sql(f"INSERT INTO {row}", values)
    migrate(engine)

    with engine.connect() as new:
        signed_on, launched = new.scalars(select(User.vouched_at).order_by(User.id))
        assert now() - signed_on < timedelta(hours=1) and launched is None
        assert new.scalars(select(Credential.user_id)).all() == [1]
    engine.dispose()
