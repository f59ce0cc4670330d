import pytest

from app.lti import exchange, launches, platforms, services
from tests.support.linked_class import LinkedClass
from tests.support.platform import Platform


@pytest.fixture
def unregistered(site, monkeypatch):
    monkeypatch.setattr(services, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(exchange, "BETWEEN_TRIES_SECONDS", 0)
    monkeypatch.setattr(platforms, "TIMEOUT_SECONDS", 5)
    monkeypatch.setattr(launches, "_fetched", {})
    visitor = site.visitor()
    with Platform.running(lambda: visitor.browser.get("/lti/jwks").json()) as platform:
        yield platform


@pytest.fixture
def platform(unregistered, admin):
    assert admin.submit("/admin/platforms", **unregistered.details()).is_success
    return unregistered


@pytest.fixture
def linked(platform, teacher):
    return LinkedClass(platform, teacher, teacher)
