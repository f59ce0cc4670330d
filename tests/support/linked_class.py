"""A class on the stand-in platform, with a hand-marked exam that its teacher has linked."""

import random
from collections import Counter

from tests.support.api import long_csv
from tests.support.cluster import wait_for
from tests.support.forms import send, text_of
from tests.support.platform import TEACHER

HEADER = ("student", "email", "name", "prompt", "answer", "score")
OUT_OF = 6


def marks_of(number):
    return {"Q1": number % 4, "Q2": number // 4 % 4}


def answers_of(numbers):
    return [
        (
            f"s{n}",
            f"s{n}@example.org",
            f"Pupil {n}",
            prompt,
            f"{prompt} answer of pupil {n}.",
            points,
        )
        for n in numbers
        for prompt, points in marks_of(n).items()
    ]


class LinkedClass:
    """Student n is `s{n}` in the exam, and `u{n}` on the platform."""

    def __init__(self, platform, teacher, api, size=4, more_rows=(), changes=()):
        self.platform, self.teacher, self.api, self.size = platform, teacher, api, size
        for n in range(size):
            platform.enrol(f"u{n}", email=f"S{n}@example.org", name=f"Pupil {n}")
        platform.enrol("t", TEACHER)
        rows = long_csv([*answers_of(range(size)), *more_rows], HEADER)
        self.exam = api.upload(rows, levels="0,1,2,3", score_column="score")
        self.home, browser = f"/exams/{self.exam['id']}", teacher.browser
        page = send(browser, platform.launch(browser, "t", changes), "/connect")
        page = send(browser, page, "/course", course=self.exam["course"])
        self.activity = page.url.path
        assert send(browser, page, "/exam").url.path == self.home

    def release(self):
        self.api.post(f"{self.home}/releases")
        return self

    def read_again(self):
        assert self.teacher.submit(f"{self.activity}/read").is_success
        return self.page()

    def page(self, part=""):
        return self.teacher.browser.get(f"{self.home}/lms{part}")

    def words(self, part=""):
        return text_of(self.page(part).text)

    def send(self, **changes):
        return send(self.teacher.browser, self.page(), "/send", **changes)

    def regrade(self, number, points):
        answer = next(one for one in self.api.scores(self.exam) if one["student"] == f"s{number}")
        self.api.post(f"/responses/{answer['id']}/regrades", points=points, reason="Appeal")

    def right_scores(self):
        """Worked out from the marks that were uploaded, not from anything that the service says."""
        factor = self.platform.maximum / OUT_OF
        return {f"u{n}": round(sum(marks_of(n).values()) * factor, 2) for n in range(self.size)}

    def is_idle(self):
        return "/progress" not in self.page().text


def pass_back_through_faults(server, linked, periods, kills, seconds, refused=0.1):
    """Send the release while one call in every so many meets each fault, and kill the server.

    The share `refused` of the students have their first score refused outright.
    """
    platform, rng, met = linked.platform, random.Random(0), Counter()

    to_refuse = set(rng.sample(sorted(linked.right_scores()), round(refused * linked.size)))

    def fault(_what, subject):
        call = met.total() + 1
        chosen = next((kind for kind, period in periods.items() if call % period == 0), None)
        if subject in to_refuse:
            to_refuse.remove(subject)
            chosen = 422
        met[chosen] += 1
        return chosen

    assert wait_for(linked.is_idle)
    platform.fault = fault
    assert linked.send().is_success
    killed_at = []
    for kill in range(1, kills + 1):
        share = linked.size * kill / (kills + 1)
        assert wait_for(lambda share=share: len(platform.grades) >= share, seconds, every=0.001)
        server.kill()
        killed_at.append(len(platform.grades))
        server.start()
    assert wait_for(linked.is_idle, seconds, every=0.5)
    return met, killed_at
