"""From a grade's POST to the next answer, retraining included, against a running server.

python -m benchmarks.teach_latency ASAP_CSV [--answers 2000 20000] [--items 8]
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.replay import timed_teaching
from benchmarks.scored_rows import read_rows, scale_of
from tests.support.api import Api
from tests.support.server import PASSWORD, Server

TIMED = 100


def on_the_page(server, email, prompt, points_by_id):
    def field(html, name):
        return re.search(rf'name="{name}" value="(\w+)"', html)[1]

    path, seconds = f"/prompts/{prompt['id']}/teach", []
    with httpx2.Client(base_url=server.url, timeout=300, trust_env=False) as browser:
        csrf = field(browser.get("/sign-in").text, "csrf")
        browser.post("/sign-in", data={"csrf": csrf, "email": email, "password": PASSWORD})
        html = browser.get(path).text
        for _ in range(TIMED):
            shown = field(html, "response_id")
            form = {
                "csrf": field(html, "csrf"),
                "response_id": shown,
                "items" if isinstance(points_by_id[shown], list) else "points": points_by_id[shown],
            }
            started = time.perf_counter()
            reply = browser.post(path, data=form, headers={"HX-Request": "true"})
            seconds.append(time.perf_counter() - started)
            html = reply.raise_for_status().text
    return seconds


def made_up_readings(truth):
    """Four in five are right. Each has a confidence, and some of six items."""
    rng, scale = np.random.default_rng(0), sorted(set(truth.values()))
    return [
        {
            "student": student,
            "points": points if rng.random() < 0.8 else rng.choice(scale),
            "confidence": round(rng.uniform(0.5, 1), 2),
            "items": [item for item in "ABCDEF" if rng.random() < (points + 1) / (scale[-1] + 2)],
        }
        for (student, _), points in truth.items()
    ]


def by_rubric(api, prompt, answers, count):
    """Gives the prompt an item for each of the commonest long words. Returns who wrote which."""
    written = Counter(word for *_, text in answers for word in set(re.findall(r"\w{6,}", text)))
    words = [{"text": word, "points": 1} for word, _ in written.most_common(count)]
    items = api.put(f"/prompts/{prompt['id']}/rubric", items=words)["items"]
    return {
        (student, name): [item["id"] for item in items if item["text"] in text]
        for student, name, text in answers
    }


def measure(rows, grades, encoder, readings, items):
    """All of `rows` as one prompt. The timed grades are the hundreds either side of `grades`."""
    answers = [(str(number), "Q", row["answer"]) for number, row in enumerate(rows)]
    truth = {(str(number), "Q"): float(row["score"]) for number, row in enumerate(rows)}
    with tempfile.TemporaryDirectory() as folder, Server(folder, encoder=encoder) as server:
        account = server.account()
        api = Api(account.client)
        exam = api.upload(answers, levels=scale_of(truth))
        (prompt,) = exam["prompts"]
        if readings:
            api.put(f"/prompts/{prompt['id']}/readings", reader="R", items=made_up_readings(truth))
        if items:
            truth = by_rubric(api, prompt, answers, items)
        api.teach(exam, truth, grades - TIMED)
        points_by_id = {s["id"]: truth[s["student"], "Q"] for s in api.scores(exam)}
        timings = {
            "REST": timed_teaching(api, prompt, truth, TIMED),
            "page": on_the_page(server, account.email, prompt, points_by_id),
        }
        if items:
            review = f"/exams/{exam['id']}/review/next"
            timings["review"] = timed_teaching(api, prompt, truth, TIMED, review)
        for way, seconds in timings.items():
            median, high = np.percentile(seconds, [50, 95]) * 1000
            print(f"{len(rows)} answers, {way}: median {median:.0f} ms, p95 {high:.0f} ms")
        print(f"{len(rows)} answers: server peak {server.peak_megabytes():.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="long CSV with prompt, answer and score")
    parser.add_argument("--answers", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--grades", type=int, default=300)
    parser.add_argument("--encoder", default="default")
    parser.add_argument("--readings", action="store_true", help="give each a made-up reading")
    parser.add_argument("--items", type=int, default=0, help="mark by a rubric of so many")
    args = parser.parse_args()
    rows = sorted(read_rows(args.file), key=lambda row: row["prompt"])
    for count in args.answers:
        measure(rows[:count], args.grades, args.encoder, args.readings, args.items)


if __name__ == "__main__":
    main()
