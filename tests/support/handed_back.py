"""A small released exam whose students have their links."""

from tests.support.api import long_csv
from tests.support.forms import fields_of, text_of

ANSWERS = {
    "ann": ("the tilt of the axis", "it melts"),
    "ben": ("the tilt of the axis", "zz-ben it boils"),
    "cat": ("zz-cat the sun is nearer", "zz-cat it freezes"),
    "dan": ("it is the tilt of the axis", ""),
}


class HandedBack:
    """Another system gave every answer 1 of 2, so no mark here depends on the model."""

    def __init__(self, owner, visitor=None):
        self.owner, self.visitor = owner, visitor
        rows = [
            (key, key.title(), f"Q{n}", text, 1 if text else "")
            for key, texts in ANSWERS.items()
            for n, text in enumerate(texts, 1)
        ]
        file = long_csv(rows, ("student", "name", "prompt", "answer", "predicted"))
        self.exam = owner.upload(file, levels="0,1,2", predicted_column="predicted")
        self.home = f"/exams/{self.exam['id']}"
        self.ids = {(s["student"], s["prompt"]): s["id"] for s in owner.scores(self.exam)}
        owner.put(f"{self.home}/overall", bands=[{"name": "Pass", "min_points": 3}])
        self.release()
        self.links = self.make_links()

    def release(self):
        return self.owner.post(f"{self.home}/releases")

    def make_links(self, **fields):
        made = self.owner.post(f"{self.home}/student-links", **fields)["items"]
        return {one["student"]: one["url"] for one in made}

    def set(self, **terms):
        assert self.owner.client.patch(f"{self.home}/hand-back", json=terms).is_success

    def open(self, key):
        """The student's browser, and their page."""
        browser = self.visitor().browser
        return browser, browser.get(self.links[key])

    def ask(self, key, question, reason="I named the tilt."):
        browser, page = self.open(key)
        csrf = fields_of(page.text, "/sign-out")[1]["csrf"]
        sent = {"csrf": csrf, "answer": self.ids[key, question], "reason": reason}
        return browser.post(f"{page.url.path}/requests", data=sent)

    def requests(self, **params):
        return self.owner.items(f"{self.home}/regrade-requests", **params)

    def decide(self, points, by=None, **fields):
        """The newest request that is open."""
        path = f"/regrade-requests/{self.requests(state='open')[0]['id']}/decision"
        return (by or self.owner).post(path, points=points, **fields)

    def release_decisions(self):
        return self.owner.post(f"{self.home}/decisions/release")

    def released(self):
        scores = self.owner.scores(self.exam, release="latest")
        return {(one["student"], one["prompt"]): one for one in scores}

    def seen_by(self, key):
        return text_of(self.open(key)[1].text)
