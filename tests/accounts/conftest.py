import pytest
from typer import Typer
from typer.testing import CliRunner

from app.accounts import claims
from app.accounts.command import tokens, users
from tests.accounts.phone import Phone
from tests.accounts.school import OURS, School
from tests.support.server import PASSWORD

cli = Typer()
cli.add_typer(users, name="user")
cli.add_typer(tokens, name="token")


@pytest.fixture
def run(settings):
    environment = {
        "MARKBOUND_DATA_DIR": str(settings.data_dir),
        "DATABASE_URL": settings.database_url,
    }

    def run(*arguments, password=PASSWORD, **more):
        return CliRunner().invoke(
            cli, arguments, f"{password}\n", {**environment, **more}, catch_exceptions=False
        )

    return run


@pytest.fixture
def school(site, monkeypatch):
    """Set up as Microsoft, for several tenants."""
    with School.running() as school:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(claims, "GOOGLE", school.url)
        site.settings.oidc_issuer = school.issuer("organizations")
        site.settings.oidc_client_id = "markbound"
        yield school


@pytest.fixture
def sign_on(school):
    """As someone whose address our own tenant has verified."""
    return lambda visitor, email: school.sign_on(
        visitor, email, tid=OURS, email=email, xms_edov=True
    )


@pytest.fixture
def phone(monkeypatch):
    return Phone(monkeypatch)
