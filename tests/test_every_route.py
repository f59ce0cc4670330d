"""Every route of the app, as every kind of caller, against the table in `route_rules`."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from starlette.routing import compile_path

from app.accounts import credentials
from app.accounts.models import Role
from app.handback.auth import STUDENT_COOKIE
from app.marks.models import Offer
from app.tables import now
from app.web.addresses import API_PREFIX
from app.web.csrf import SESSION_COOKIE
from tests.support.furnished import filled, furnish_accounts, furnish_course
from tests.support.route_rules import OK, PEOPLE, RULES, STUDENT, STUDENTS
from tests.support.site import on_one_database
from tests.support.teams import add_graders

NAME = re.compile(r"\{(\w+)\}")


def rule_of(calls, row):
    rule = dict(zip(PEOPLE, row, strict=True)) | dict.fromkeys(STUDENTS, row[0])
    return rule | {"student": OK} if calls is STUDENT else rule


CALLS = [(call, rule_of(calls, row)) for calls, row in RULES for call in calls]


def without_rule(app):
    paths = [
        (call.method, NAME.sub("1", call.address).replace("@", API_PREFIX).partition("?")[0])
        for call, _ in CALLS
    ]
    routes = []
    for route in iter_route_contexts(app.routes):
        # A mount has no methods. HEAD is the same endpoint as GET.
        pattern = compile_path(route.path if route.methods else route.path + "/{rest:path}")[0]
        methods = {method.replace("HEAD", "GET") for method in route.methods or ["GET"]}
        routes += [(method, route.path, pattern) for method in methods]
    # As in the app, a request goes to the first route that matches it.
    reached = {
        next((one[:2] for one in routes if one[0] == method and one[2].match(path)), None)
        for method, path in paths
    }
    return [route[:2] for route in routes if route[:2] not in reached]


def takes_token(call):
    return call.address.startswith(("@", "/metrics"))


class Walk:
    """Makes each request of the same install: whatever one changes is put back afterwards."""

    def __init__(self, site, client, database, saved):
        self.client, self.database, self.saved = client, database, saved
        admin, owner = site.person("admin@example.org", True), site.person("teacher@example.org")
        outsider, viewer = site.person("outsider@example.org"), site.colleague(owner, Role.VIEWER)
        grader, (member,) = site.colleague(owner, Role.GRADER), add_graders(site, owner, 1)
        strangers = [site.colleague(outsider, Role.GRADER), *add_graders(site, outsider, 1)]
        self.ids = furnish_course(site, owner, grader, member)
        self.foreign = furnish_course(site, outsider, *strangers)
        # Old claims keep no answer from anyone, and hide no marks.
        site.change(Offer, offered_at=now() - timedelta(hours=1))
        self.ids |= furnish_accounts(site, owner, admin, f"/exams/{self.ids['exam']}")
        other_course = owner.post("/courses", name="Other")["id"]
        self.tokens = {
            "read-only": owner.secret_from("/account/tokens", label="Reads", read_only=True),
            "elsewhere": owner.secret_from("/account/tokens", label="Tied", course=other_course),
        }
        self.user_ids, self.browsers = {}, {}
        people = (site.visitor(), outsider, admin, viewer, grader, owner)
        for who, person in zip(PEOPLE, people, strict=False):
            csrf = person.csrf()
            self.browsers[who] = (person.browser.cookies[SESSION_COOKIE], csrf)
            if who != "anonymous":
                self.user_ids[who] = person.user.id
                self.tokens[who] = person.client.headers["Authorization"].split()[1]
        self.links = {"student": self.ids["link_secret"], "classmate": self.ids["classmate_secret"]}
        self.tokens |= self.links
        self.browsers |= dict.fromkeys(STUDENTS, self.browsers["anonymous"])
        database.backup(saved)

    def ids_for(self, who, ids):
        """Of what everyone has their own, those who have none name the owner's."""
        return {
            name: one.get(self.user_ids.get(who), next(iter(one.values())))
            if isinstance(one, dict)
            else one
            for name, one in ids.items()
        }

    def ask(self, call, who, ids=None, csrf=None, by_token=None):
        """The status, whether the database changed, and the start of the reply."""
        ids, headers = self.ids_for(who, ids or self.ids), {}
        fields = filled(call.fields, ids)
        if takes_token(call) if by_token is None else by_token:
            headers = {"Authorization": f"Bearer {self.tokens.get(who, 'none')}"}
            cookie, own_csrf = self.browsers["anonymous"]
        else:
            cookie, own_csrf = self.browsers[who]
        headers["Cookie"] = f"{SESSION_COOKIE}={cookie}"
        if who in self.links and not by_token:
            headers["Cookie"] += f"; {STUDENT_COOKIE}={self.links[who]}"
        if not takes_token(call):
            fields["csrf"] = own_csrf if csrf is None else csrf
        if "file" in fields:
            body = {"files": {"file": ("file.csv", fields.pop("file"))}, "data": fields}
        else:
            body = {"json" if takes_token(call) else "data": fields}
        before = self._changes()
        self.client.cookies.clear()
        reply = self.client.request(
            call.method,
            filled(call.address, ids).replace("@", API_PREFIX),
            headers=headers,
            **({} if call.method in ("GET", "DELETE") else body),
        )
        if changed := self._changes() != before:
            self.saved.backup(self.database)
        to_sign_in = reply.headers.get("Location", "").startswith("/sign-in?next=")
        words = " ".join(reply.text.rpartition("<main")[2][:400].split())
        return 401 if to_sign_in else reply.status_code, changed, words

    def _changes(self):
        return self.database.execute("PRAGMA data_version").fetchone()


@pytest.fixture
def walk(site, monkeypatch):
    # Or every request would be a change.
    monkeypatch.setattr(credentials, "note_use", lambda db, credential: None)
    with (
        TestClient(site.app, follow_redirects=False) as client,
        closing(sqlite3.connect(site.settings.database.database)) as database,
        closing(sqlite3.connect(":memory:")) as saved,
    ):
        database.execute("PRAGMA synchronous=OFF")
        yield Walk(site, client, database, saved)


def attempts(walk, call, rule):
    """What is tried, its outcome, and the statuses that are right; OK for any success."""
    for who in rule if takes_token(call) else walk.browsers:
        status = rule[who] or call.ends_in
        if who == "read-only" and call.method != "GET":
            status = 403
        yield f"as {who}", walk.ask(call, who), {status}
    insider = next(who for who in ("owner", "admin", "student") if rule[who] is OK)
    if rule["anonymous"] is not OK:
        outcome = walk.ask(call, insider, by_token=not takes_token(call))
        yield "with a cookie for a token, or a token for a cookie", outcome, {rule["anonymous"]}
    if not takes_token(call) and call.method != "GET":
        for csrf in ("", walk.browsers["outsider"][1]):
            yield "without the page's CSRF token", walk.ask(call, insider, csrf=csrf), {403}
    if call.address.startswith("@"):
        odd = f"{call.address}{'&' if '?' in call.address else '?'}unheard_of=1"
        outcome = walk.ask(replace(call, address=odd), insider)
        yield "with an unknown query parameter", outcome, {422}
        if call.method not in ("GET", "DELETE"):
            outcome = walk.ask(replace(call, fields={**call.fields, "unheard_of": "1"}), insider)
            yield "with an unknown field", outcome, {422}
    # The first id in the path has been tried by the outsider.
    in_path, named = NAME.findall(call.address), NAME.findall(f"{call.address} {call.fields}")
    for name in walk.foreign.keys() & set(named) - set(in_path[:1]):
        outcome = walk.ask(call, insider, walk.ids | {name: walk.foreign[name]})
        # Removing a comment that the question doesn't have is no error, but must change nothing.
        right = {200, 204} if name in ("comment", "reply") else {404, 409, 422}
        yield f"with another course's {name}", outcome, right


@on_one_database
def test_every_route_has_a_rule_and_keeps_to_it(site, walk):
    assert without_rule(site.app) == [], "Add these to tests/support/route_rules.py."

    faults = [
        f"{call.method} {call.address} {tried}: {status}, {changed=}, not {right}. {words}"
        for call, rule in CALLS
        for tried, (status, changed, words), right in attempts(walk, call, rule)
        if (status >= 400 if right == {OK} else status not in right or changed)
    ]
    assert not faults, "\n".join(faults)

    site.app.delete("/exams/{exam_id}")(lambda exam_id: None)
    assert without_rule(site.app) == [("DELETE", "/exams/{exam_id}")]
