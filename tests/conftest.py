"""Every test that uses `settings` runs on SQLite and on a real Postgres."""

import gc
import os
import shutil
from contextlib import ExitStack, closing

# As the command line does, and before NumPy loads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pytest
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher
from sqlalchemy import event

from app.accounts import service as accounts
from app.audits import service as audits
from app.db import connect
from app.exams.models import Exam, Prompt
from app.migrate import migrate
from app.settings import Settings
from tests.support.lock_guard import slow_work_under_lock
from tests.support.postgres import Postgres
from tests.support.site import Site


def pytest_collection_finish():
    # As the server does. Searching all that is imported for garbage took a fifth of the time.
    gc.set_threshold(10_000, 10, 10)
    gc.freeze()


@event.listens_for(Exam, "before_insert")
@event.listens_for(Prompt, "before_insert")
def _same_queues_in_every_run(mapper, connection, row):
    row.seed = row.seed or 1


@pytest.fixture(autouse=True)
def _same_samples_in_every_run(monkeypatch):
    chance = np.random.default_rng(1)
    monkeypatch.setattr(audits, "unforeseeable", lambda: chance)


@pytest.fixture(scope="session")
def postgres():
    with Postgres.started() as server:
        yield server


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    settings = Settings(database_url=None, data_dir=tmp_path_factory.mktemp("migrated"))
    engine = connect(settings.database)
    migrate(engine)
    engine.dispose()
    return settings.data_dir


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path, migrated_sqlite):
    """Of a migrated, empty install."""
    data_dir = tmp_path / "data"
    if request.param == "sqlite":
        shutil.copytree(migrated_sqlite, data_dir)
        yield Settings(database_url=None, data_dir=data_dir, encoder="none")
    else:
        with request.getfixturevalue("postgres").database() as url:
            yield Settings(database_url=url, data_dir=data_dir, encoder="none")


@pytest.fixture
def under_lock():
    """Fails any test of a site that fits, embeds or forecasts while it holds the write lock."""
    with slow_work_under_lock() as cases:
        yield cases
    assert not [stack for stack, was_forced in cases if not was_forced]


@pytest.fixture
def site_with(settings, monkeypatch, under_lock):
    """Makes a site with some settings changed. Several share a database, as replicas do."""
    quick = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=64)])
    monkeypatch.setattr(accounts, "passwords", quick)
    with ExitStack() as sites:
        yield lambda **changes: sites.enter_context(
            closing(Site(Settings(**{**dict(settings), **changes}) if changes else settings))
        )


@pytest.fixture
def site(site_with):
    return site_with()


@pytest.fixture
def admin(site):
    return site.person("admin@example.org", admin=True)


@pytest.fixture
def teacher(site):
    return site.person("teacher@example.org")
