"""The application in this process, and people who use it."""

import re

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from app.accounts import credentials, service
from app.accounts.models import CredentialKind, Membership
from app.db import writing
from app.jobs import JOBS, Workplace
from app.main import create_app
from app.uploads.demo import demo_rows
from tests.support.api import Api
from tests.support.server import PASSWORD

DEMO_TRUTH = {(student, question): points for student, question, _, points in demo_rows()}
DEMO_ANSWERS = [row[:3] for row in demo_rows()]

on_one_database = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
"""For tests of what no database affects."""


def token_client(app, token):
    return TestClient(app, "http://testserver/api/v1", headers={"Authorization": f"Bearer {token}"})


class Site:
    """It is its own job queue, and runs each job at once."""

    def __init__(self, settings):
        self.settings = settings
        self.app = create_app(settings, jobs=self)
        self.db = self.app.state.sessions

    def start(self, job, row_id):
        Workplace(self.settings, self.db).start(job, row_id)

    def start_due(self, job):
        with self.db() as db:
            row_ids = JOBS[job].due(db, self.settings)
        for row_id in row_ids:
            self.start(job, row_id)

    def close(self):
        self.app.state.engine.dispose()

    def visitor(self, **client_options):
        return Visitor(self.app, **client_options)

    def change(self, table, **values):
        """Set columns in every row, as to make time pass."""
        with self.db() as db, writing(db):
            db.execute(update(table).values(**values))

    def person(self, email, admin=False):
        with self.db() as db, writing(db):
            user = service.add_user(db, email, PASSWORD, admin=admin)
            token = credentials.issue(db, CredentialKind.TOKEN, user.id)
        return Person(self.app, user, token)

    def colleague(self, owner, role):
        """A new member of `owner`'s course."""
        person = self.person(f"{role}-{owner.user.id}@example.org")
        with self.db() as db, writing(db):
            course_id = owner.user.own_course_id
            db.add(Membership(user_id=person.user.id, course_id=course_id, role=role))
        return person


class Visitor:
    """Uses the pages as a browser without scripts would."""

    def __init__(self, app, **client_options):
        self.browser = TestClient(app, **client_options)

    def csrf(self):
        page = self.browser.get("/sign-in").text
        if 'name="csrf"' not in page:
            # Passwords are off, so that page has no form.
            page = self.browser.get("/account").text
        return re.search(r'name="csrf" value="(\w+)"', page)[1]

    def page(self, path, **params):
        response = self.browser.get(path, params=params or None)
        assert response.status_code == 200, (response.status_code, response.text)
        return response.text

    def submit(self, path, files=None, **fields):
        return self.browser.post(path, data={"csrf": self.csrf(), **fields}, files=files)

    def sign_in(self, email, password=PASSWORD):
        return self.submit("/sign-in", email=email, password=password)

    def is_signed_in(self):
        return self.browser.get("/account", follow_redirects=False).status_code == 200

    def secret_from(self, path, **fields):
        """The link or token that submitting a form shows once."""
        response = self.submit(path, **fields)
        assert response.status_code == 200, (response.status_code, response.text)
        return re.search(r"<code>(.+)</code>", response.text)[1]


class Person(Visitor, Api):
    """Signed in on the pages, and holding a token for the API."""

    def __init__(self, app, user, token):
        Visitor.__init__(self, app)
        Api.__init__(self, token_client(app, token))
        self.user = user
        self.sign_in(user.email)

    def taught_exam(self, each=12):
        """The demo's answers, with `each` grades a question."""
        exam = self.upload(DEMO_ANSWERS, levels="0,1,2")
        self.teach(exam, DEMO_TRUTH, each)
        return exam
