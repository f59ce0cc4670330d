"""A stand-in for a learning platform, on loopback, that can be made to throttle, hang and refuse.

Its gradebook has Moodle's habits: a query on the column's address, a refusal of any score that is
not a second newer than the last, and a silent cap.
"""

import json
import secrets
import threading
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import httpx2
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

SPEC = "https://purl.imsglobal.org/spec"
CLAIM = f"{SPEC}/lti/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
TEACHER, STUDENT = [f"{ROLE}#Instructor"], [f"{ROLE}#Learner"]
ASSISTANT = [*TEACHER, f"{ROLE}/Instructor#TeachingAssistant"]
GRADEBOOK, ROSTER = f"{SPEC}/lti-ags/claim/endpoint", f"{SPEC}/lti-nrps/claim/namesroleservice"
NEEDS = {
    "roster": f"{SPEC}/lti-nrps/scope/contextmembership.readonly",
    "column": f"{SPEC}/lti-ags/scope/lineitem",
    "results": f"{SPEC}/lti-ags/scope/result.readonly",
    "scores": f"{SPEC}/lti-ags/scope/score",
}
PAGE = 50


@cache
def key_named(name):
    return RSAKey.generate_key(2048, {"kid": name})


class Platform(ThreadingHTTPServer):
    def __init__(self, tool_keys):
        """`tool_keys` fetches the tool's key set."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.tool_keys = f"http://127.0.0.1:{self.server_port}", tool_keys
        self.key, self.issuer = key_named("first"), self.url
        self.people, self.maximum, self.tokens = {}, 100, {}
        self.grades, self.stamps, self.overridden, self.posted = {}, {}, set(), []
        self.registered = None
        self.fault = lambda what, subject: None
        """Gives a status, "throttle", "hang", "hang after" or None for each call."""
        self.hang_seconds = 0.5

    @classmethod
    @contextmanager
    def running(cls, tool_keys):
        with cls(tool_keys) as platform:
            threading.Thread(target=platform.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield platform
            finally:
                platform.shutdown()

    def details(self, **changes):
        """For the admin's form."""
        return {
            "name": "School LMS",
            "issuer": self.issuer,
            "client_id": "client",
            "deployments": "d1",
            **{f"{name}_url": f"{self.url}/{name}" for name in ("auth", "token", "keys")},
            **changes,
        }

    def enrol(self, subject, roles=STUDENT, **about):
        self.people[subject] = {"user_id": subject, "roles": roles, **about}

    def login(self, browser):
        """What the tool asks of the platform."""
        asked = {"iss": self.issuer, "client_id": "client", "login_hint": "x"}
        window = {"Sec-Fetch-Dest": "document"}
        sent = browser.get("/lti/login", params=asked, headers=window, follow_redirects=False)
        return httpx2.URL(sent.headers["Location"]).params

    def signed_launch(self, browser, subject, changes=(), key=None):
        """The form that the platform would have the browser post."""
        asked, person, at = self.login(browser), self.people[subject], int(time.time())
        column = f"{self.url}/column?type_id=1"
        claims = {
            **{"iss": self.issuer, "aud": "client", "iat": at, "exp": at + 60, "sub": subject},
            **{"nonce": asked["nonce"], "email": person.get("email"), "name": person.get("name")},
            f"{CLAIM}message_type": "LtiResourceLinkRequest",
            f"{CLAIM}version": "1.3.0",
            f"{CLAIM}deployment_id": "d1",
            f"{CLAIM}roles": person["roles"],
            f"{CLAIM}context": {"id": "c1", "title": "Physics 7"},
            f"{CLAIM}resource_link": {"id": "r1", "title": "Written test"},
            GRADEBOOK: {"scope": list(NEEDS.values()), "lineitem": column},
            ROSTER: {"context_memberships_url": f"{self.url}/roster"},
            **dict(changes),
        }
        key = key or self.key
        token = jwt.encode({"alg": "RS256", "kid": key.kid}, claims, key)
        return {"state": asked["state"], "id_token": token}

    def launch(self, browser, subject, changes=(), key=None):
        return browser.post("/lti/launch", data=self.signed_launch(browser, subject, changes, key))

    def from_tool(self, token):
        return jwt.decode(token, KeySet.import_key_set(self.tool_keys()), ["RS256"]).claims

    def on_keys(self, _query, _body):
        return 200, {"keys": [self.key.as_dict(private=False)]}

    def on_offer(self, _query, _body):
        names = {"authorization_endpoint": "auth", "token_endpoint": "token", "jwks_uri": "keys"}
        names["registration_endpoint"] = "register"
        return 200, {"issuer": self.issuer, **{k: f"{self.url}/{v}" for k, v in names.items()}}

    def on_register(self, _query, body):
        self.registered = json.loads(body)
        return 200, {
            "client_id": "client",
            f"{SPEC}/lti-tool-configuration": {"deployment_id": "d1"},
        }

    def on_token(self, _query, body):
        form = dict(parse_qsl(body.decode()))
        claims = self.from_tool(form["client_assertion"])
        if (claims["sub"], claims["aud"]) != ("client", f"{self.url}/token"):
            return 400, {}
        self.tokens[token := secrets.token_hex()] = form["scope"].split()
        return 200, {"access_token": token}

    def _page(self, path, query, items):
        start = int(query.get("from", 0))
        following = f'<{self.url}/{path}?type_id=1&from={start + PAGE}>; rel="next"'
        return items[start : start + PAGE], {"Link": following} if items[start + PAGE :] else {}

    def on_roster(self, query, _body):
        members, headers = self._page("roster", query, list(self.people.values()))
        return 200, {"members": members}, headers

    def on_column(self, _query, _body):
        return 200, {"id": f"{self.url}/column", "label": "Test", "scoreMaximum": self.maximum}

    def on_results(self, query, _body):
        results = [
            {"userId": subject, "resultScore": grade, "resultMaximum": self.maximum}
            for subject, grade in list(self.grades.items())
        ]
        return 200, *self._page("column/results", query, results)

    def on_scores(self, query, body):
        score = json.loads(body)
        subject, stamp = (
            score["userId"],
            int(datetime.fromisoformat(score["timestamp"]).timestamp()),
        )
        if query != {"type_id": "1"} or score["gradingProgress"] != "FullyGraded":
            return 400, {}
        if stamp <= self.stamps.get(subject, 0):
            return 409, {}
        self.stamps[subject] = stamp
        self.posted.append(subject)
        if subject not in self.overridden:
            self.grades[subject] = min(score["scoreGiven"], score["scoreMaximum"])
        return 200, {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *_said):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        platform, url = self.server, httpx2.URL(self.path)
        what = url.path.rpartition("/")[2]
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionAbortedError("The sender was killed.")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if what in NEEDS and NEEDS[what] not in platform.tokens.get(token, ()):
            return self.reply(401, {})
        fault = platform.fault(what, json.loads(body)["userId"] if what == "scores" else None)
        if fault == "throttle":
            return self.reply(403, "403 Forbidden (Rate Limit Exceeded)")
        if isinstance(fault, int):
            return self.reply(fault, {}, {"Retry-After": "0"})
        reply = fault == "hang" or getattr(platform, f"on_{what}")(dict(url.params), body)
        if fault:
            self.close_connection = True
            return time.sleep(platform.hang_seconds)
        return self.reply(*reply)

    do_POST = do_GET

    def reply(self, status, content, headers=()):
        data = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(data)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)
