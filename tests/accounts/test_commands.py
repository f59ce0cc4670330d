import subprocess
import sys

from app.accounts import guesses
from app.accounts.models import User
from tests.support.site import on_one_database, token_client

EMAIL = "teacher@example.org"


def test_adding_an_account_and_its_tokens(site, run):
    assert run("user", "add", EMAIL, "--admin", "--password-stdin").exit_code == 0
    assert run("user", "list").stdout == f"{EMAIL}\tadmin\n"
    assert site.visitor().sign_in(EMAIL).status_code == 200
    for options, status in [((), 201), (("--read-only",), 403), (("--course", "1"), 403)]:
        (token,) = run("token", "create", EMAIL, *options).stdout.splitlines()
        client = token_client(site.app, token)
        assert client.get("/courses/1").status_code == 200
        assert client.post("/courses", json={"name": "Biology"}).status_code == status


@on_one_database
def test_refusals_are_plain_and_leave_standard_output_empty(teacher, run):
    for result, words in [
        (run("user", "add", EMAIL, "--password-stdin"), "already has an account"),
        (run("user", "add", "nobody", "--password-stdin"), "email address"),
        (
            run("user", "add", "new@example.org", "--password-stdin", password=""),
            "A password needs",
        ),
        (run("user", "add", "a@b.org", "--password-stdin", password="iloveyou"), "is common"),
        (run("token", "create", "new@example.org"), "has no account"),
        (run("token", "create", EMAIL, "--days", "0"), "A token lasts"),
        (run("user", "list", MARKBOUND_PUBLIC_URL="example.org"), "MARKBOUND_PUBLIC_URL"),
        (run("user", "list", MARKBOUND_OIDC_CLIENT_ID="x"), "MARKBOUND_OIDC_ISSUER"),
    ]:
        assert (result.exit_code, result.stdout) == (1, "")
        assert words in result.stderr


def test_a_locked_out_admin_gets_back_in(site, teacher, run, monkeypatch):
    monkeypatch.setattr(guesses, "AT_ONE_PLACE", 1)
    visitor = site.visitor()
    assert [visitor.sign_in(EMAIL, "forgotten").status_code for _ in "12"] == [422, 429]
    site.change(User, is_active=False)

    run("user", "recover", EMAIL, "--admin", "--password-stdin", password="a different password")

    visitor.sign_in(EMAIL, "a different password")
    assert "Accounts" in visitor.page("/admin")
    assert not teacher.is_signed_in()


def test_the_commands_import_nothing_heavy():
    code = "import sys, app.accounts.command; print({'sqlalchemy', 'fastapi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
