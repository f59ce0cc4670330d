"""A client that knows an exam only through its feed, and people who keep changing that exam."""

import random

from tests.support.api import body, long_csv
from tests.support.rubrics import ITEMS, answers

PROMPTS, TEXTS = ("Levels", "Keyed", "Ticked"), [*answers(40), ""]


class Follower:
    def __init__(self, exam):
        self.feed, self.cursor, self.marks = f"/exams/{exam['id']}/feed", None, {}

    def read_page(self, api, limit=1000):
        page = api.get(self.feed, limit=limit, **({"after": self.cursor} if self.cursor else {}))
        self.marks |= {item["id"]: item for item in page["items"]}
        for response in page["removed"]:
            self.marks.pop(response, None)
        self.cursor = page["cursor"]
        return page

    def catch_up(self, api, limit=1000):
        """The ids of the responses that were sent, and of those that were removed."""
        pages = [self.read_page(api, limit)]
        while pages[-1]["next"]:
            pages.append(self.read_page(api, limit))
        sent = [item["id"] for page in pages for item in page["items"]]
        return sent, [one for page in pages for one in page["removed"]]


def as_in_feed(scores):
    return {one["id"]: {k: v for k, v in one.items() if k != "confidence"} for one in scores}


def busy_exam(api, students):
    rng = random.Random(0)
    rows = [(f"s{n}", prompt, rng.choice(TEXTS)) for n in range(students) for prompt in PROMPTS]
    exam = api.upload(rows, levels="0,1,2,3")
    api.put(f"/prompts/{exam['prompts'][2]['id']}/rubric", items=ITEMS)
    return exam


class Meddler:
    """Each method is one thing that can move a mark, and gives the server's reply."""

    ACTIONS = (
        *["grade"] * 8,
        *("regrade", "undo", "comment", "merge_file", "merge_file", "add_response"),
        *("set_key", "set_scale", "set_rubric", "erase"),
    )

    def __init__(self, api, exam, seed):
        self.api, self.client, self.exam, self.rng = api, api.client, exam, random.Random(seed)
        self.home, self.grades = f"/exams/{exam['id']}", []
        self.prompts = {one["name"]: f"/prompts/{one['id']}" for one in exam["prompts"]}

    def some_score(self):
        prompt = self.rng.choice(self.exam["prompts"])["id"]
        return self.rng.choice(self.api.scores(self.exam, prompt=prompt))

    def mark_for(self, score):
        if score["prompt"] != "Ticked":
            return {"points": self.rng.randrange(3)}
        items = self.api.get(f"{self.prompts['Ticked']}/rubric")["items"]
        return {"items": [one["id"] for one in items if self.rng.random() < 0.5]}

    def grade(self):
        score = self.some_score()
        reply = self.client.post(f"/responses/{score['id']}/grades", json=self.mark_for(score))
        self.grades += [body(reply)["id"]] if reply.is_success else []
        return reply

    def regrade(self):
        score = self.some_score()
        sent = {"reason": "Why", **self.mark_for(score)}
        return self.client.post(f"/responses/{score['id']}/regrades", json=sent)

    def undo(self):
        return (
            self.client.post(f"/grades/{self.grades.pop()}/undo") if self.grades else self.grade()
        )

    def comment(self):
        sent = {"comment": self.rng.choice(["Good", "See me", None])}
        return self.client.put(f"/responses/{self.some_score()['id']}/comment", json=sent)

    def merge_file(self):
        students = {self.some_score()["student"], f"late{self.rng.randrange(10**6)}"}
        rows = [(one, q, self.rng.choice(TEXTS)) for one in sorted(students) for q in PROMPTS]
        return self.client.post(f"{self.home}/uploads", files={"file": ("a.csv", long_csv(rows))})

    def add_response(self):
        score, text = self.some_score(), f"{self.rng.choice(TEXTS)} {self.rng.randrange(100)}"
        item = {"student": score["student"], "prompt": score["prompt"], "text": text}
        return self.client.post(f"{self.home}/responses", json={"items": [item]})

    def set_key(self):
        sent = {"kind": "words", "accepted": self.rng.sample(TEXTS[:-1], 8)}
        return self.client.put(f"{self.prompts['Keyed']}/key", json=sent)

    def set_scale(self):
        levels = [{"points": n, "feedback": self.rng.choice("ab")} for n in range(4)]
        sent = {"levels": levels, "carry": [{"old": 2, "new": self.rng.choice([1, 2, None])}]}
        return self.client.put(f"{self.prompts['Levels']}/scale", json=sent)

    def set_rubric(self):
        items = [{**one, "points": self.rng.choice([1, 2])} for one in ITEMS]
        return self.client.put(f"{self.prompts['Ticked']}/rubric", json={"items": items})

    def erase(self):
        found = self.api.get(f"{self.home}/students/lookup", student=self.some_score()["student"])
        return self.client.delete(f"/students/{found['items'][0]['id']}")
