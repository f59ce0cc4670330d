"""An authenticator app. It works its codes out from RFC 6238, and the server shares its clock."""

import base64
import hmac
import random
import re
from datetime import UTC, datetime, timedelta

from app.accounts import second_step
from tests.support.server import PASSWORD


def code_at(key, time):
    step = int(time.timestamp()) // 30
    digest = hmac.digest(base64.b32decode(key.replace(" ", "")), step.to_bytes(8), "sha1")
    number = int.from_bytes(digest[digest[-1] % 16 :][:4]) % 2**31
    return f"{number % 10**6:06}"


def recovery_codes(html):
    return re.findall(r"(?:[A-Z2-7]{4}-){3}[A-Z2-7]{4}", html)


class Phone:
    def __init__(self, monkeypatch):
        monkeypatch.setattr(second_step, "now", lambda: self.time)
        monkeypatch.setattr(second_step.pyotp, "random_base32", self.seeded_key)
        self.time, self.random = datetime(2030, 1, 1, tzinfo=UTC), random.Random(0)

    def seeded_key(self):
        return base64.b32encode(self.random.randbytes(20)).decode()

    def scan(self, html):
        self.key = re.search(r"<code>([A-Z2-7 ]+)</code>", html)[1]

    def code(self, seconds_off=0):
        return code_at(self.key, self.time + timedelta(seconds=seconds_off))

    def next_code(self):
        self.time += timedelta(minutes=5)
        return self.code()

    def set_up(self, person, current=PASSWORD):
        """The recovery codes."""
        self.scan(person.page("/account/two-step"))
        shown = person.submit("/account/two-step", code=self.code(), current=current)
        assert shown.status_code == 200, shown.text
        return recovery_codes(shown.text)
