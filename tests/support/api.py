"""A teacher's usual calls, over any HTTP client that holds a token. The benchmarks use it too."""

import csv
import io
import time


def long_csv(rows, header=("student", "prompt", "answer", "score")):
    text = io.StringIO()
    csv.writer(text).writerows([header[: len(rows[0])], *rows])
    return text.getvalue().encode()


def body(response):
    assert response.is_success, (response.status_code, response.text)
    return None if response.status_code == 204 else response.json()


class Api:
    def __init__(self, client):
        self.client = client

    def get(self, path, **params):
        return body(self.client.get(path, params=params or None))

    def post(self, path, **fields):
        return body(self.client.post(path, json=fields))

    def put(self, path, **fields):
        return body(self.client.put(path, json=fields))

    def upload(self, data, name="Quiz", **fields):
        """`data` is a file's bytes, or the rows of a long file. Waits until the exam is ready."""
        file = ("answers.csv", data if isinstance(data, bytes) else long_csv(data))
        exam = body(self.client.post("/exams", files={"file": file}, data={"name": name, **fields}))
        while exam["status"] == "preparing":
            time.sleep(0.2)
            exam = self.get(f"/exams/{exam['id']}")
        assert exam["status"] == "ready", exam
        return exam

    def grade(self, response, points, **fields):
        """In place of `points`, a list has the ids of the rubric items to tick."""
        mark = {"items" if isinstance(points, list) else "points": points}
        return self.post(f"/responses/{response['id']}/grades", **mark, **fields)

    def work(self, queue, truth, most=10**6):
        """Grade from `queue`/next by `truth[student, prompt]`, and return the cards served."""
        cards = []
        while len(cards) < most and (card := self.get(f"{queue}/next")):
            self.grade(card, truth[card["student"], card["prompt"]])
            cards.append(card)
        return cards

    def teach(self, exam, truth, each):
        for prompt in exam["prompts"]:
            self.work(f"/prompts/{prompt['id']}", truth, each)

    def audit(self, exam, truth, size, unit="response", **fields):
        audit = self.post(f"/exams/{exam['id']}/audits", size=size, unit=unit, **fields)
        self.work(f"/audits/{audit['id']}", truth)
        return self.get(f"/audits/{audit['id']}")

    def items(self, path, **params):
        page = self.get(path, **params)
        items = page["items"]
        while page["next"]:
            page = self.get(page["next"])
            items += page["items"]
        return items

    def scores(self, exam, **params):
        return self.items(f"/exams/{exam['id']}/scores", **params)

    def marks(self, exam):
        """(points, source) by (student, prompt)."""
        return {(s["student"], s["prompt"]): (s["points"], s["source"]) for s in self.scores(exam)}


def agreement(scores, truth):
    return sum(s["points"] == truth[s["student"], s["prompt"]] for s in scores) / len(scores)
