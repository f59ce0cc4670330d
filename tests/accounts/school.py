"""A stand-in on loopback that signs on as Microsoft Entra ID or Google does."""

import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import httpx2
from joserfc import jwt

from tests.support.platform import key_named

OURS, THEIRS = (f"{digit * 8}-0000-4000-8000-{digit * 12}" for digit in "ab")


class School(ThreadingHTTPServer):
    """At its root it is Google, and at `/TENANT/v2.0` Microsoft."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.codes, self.refresh_tokens, self.refreshes = {}, {}, 0
        self.removed, self.is_down, self.gives_refresh_tokens = set(), False, True

    @classmethod
    @contextmanager
    def running(cls):
        with cls() as school:
            threading.Thread(target=school.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield school
            finally:
                school.shutdown()

    def issuer(self, tenant):
        return f"{self.url}/{tenant}/v2.0"

    def sign_on(self, visitor, subject, key="first", **claims):
        sent = visitor.browser.get("/sso/start?next=/account", follow_redirects=False)
        asked, code, at = (
            httpx2.URL(sent.headers["Location"]).params,
            secrets.token_hex(),
            time.time(),
        )
        claims = {
            "iss": self.issuer(claims["tid"]) if "tid" in claims else self.url,
            **{"aud": "markbound", "sub": subject, "nonce": asked["nonce"]},
            **{"iat": int(at), "exp": int(at) + 60, **claims},
        }
        self.codes[code] = {
            "id_token": jwt.encode({"alg": "RS256", "kid": key}, claims, key_named(key))
        }
        is_offline = "offline_access" in asked["scope"] or asked.get("access_type") == "offline"
        if is_offline and self.gives_refresh_tokens:
            self.codes[code]["refresh_token"] = self.refresh_token(subject)
        return visitor.browser.get("/sso/callback", params={"code": code, "state": asked["state"]})

    def refresh_token(self, subject):
        self.refresh_tokens[token := secrets.token_hex()] = subject
        return token

    def configuration(self, tenant):
        ends = {
            "authorization_endpoint": "authorize",
            "token_endpoint": "token",
            "jwks_uri": "keys",
        }
        common = {name: f"{self.url}/{end}" for name, end in ends.items()}
        if tenant is None:
            return {**common, "issuer": self.url}
        issuer = self.issuer("{tenantid}" if tenant == "organizations" else OURS)
        scopes = ["openid", "email", "offline_access"]
        return {**common, "issuer": issuer, "scopes_supported": scopes}

    def token(self, form):
        if form["grant_type"] == "authorization_code":
            return self.codes.pop(form["code"])
        self.refreshes += 1
        subject = self.refresh_tokens.pop(form["refresh_token"], None)
        if subject is None or subject in self.removed:
            return None
        return {"refresh_token": self.refresh_token(subject)}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/keys":
            theirs = {**key_named("second").as_dict(), "issuer": self.server.issuer(THEIRS)}
            return self.reply(200, {"keys": [key_named("first").as_dict(), theirs]})
        tenant = self.path.split("/")[1] if "/v2.0/" in self.path else None
        return self.reply(200, self.server.configuration(tenant))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.server.is_down:
            self.reply(503, {})
        elif token := self.server.token(form):
            self.reply(200, {"access_token": "a", "token_type": "Bearer", **token})
        else:
            self.reply(400, {"error": "invalid_grant"})

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_arguments):
        pass
