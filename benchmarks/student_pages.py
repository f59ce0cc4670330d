"""A class opens its private links within a minute of a release, on a server that has just started.

python -m benchmarks.student_pages POWERGRADING_CSV
"""

import argparse
import random
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np

from benchmarks.scored_rows import read_rows
from tests.support.api import Api
from tests.support.every_page import ServerVisitor
from tests.support.server import Server

GRADED = 50


def visit(url, due):
    """Milliseconds from when the student arrives until their page has, the redirect included."""
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    time.sleep(max(0, due - time.perf_counter()))
    with browser.open(url) as page:
        assert b"Released" in page.read()
    return (time.perf_counter() - due) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="long CSV with prompt, answer and score")
    parser.add_argument("--students", type=int, default=1_000)
    parser.add_argument("--visits", type=int, default=1_000)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()

    answers, rng = defaultdict(list), random.Random(0)
    for row in read_rows(args.file):
        answers[row["prompt"]].append((row["answer"], row["score"]))
    rows = [
        (f"Student {student}", prompt, text, score if student < GRADED else "")
        for prompt, some in answers.items()
        for student, (text, score) in enumerate(rng.choices(some, k=args.students))
    ]
    levels = ",".join({score for some in answers.values() for _, score in some})
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        account = server.account()
        api = Api(account.client)
        exam = api.upload(rows, levels=levels, score_column="score")
        home = f"/exams/{exam['id']}"
        api.post(f"{home}/releases")
        teacher = ServerVisitor(server, account.email)
        for name, do in {
            "Links over REST": lambda: api.post(f"{home}/student-links"),
            "Slips": lambda: teacher.submit(f"{home}/student-links", shape="slips"),
            "Print all": lambda: teacher.page(f"{home}/sheets"),
        }.items():
            before = server.cpu_seconds()
            do()
            print(f"{name}: {server.cpu_seconds() - before:.2f} CPU seconds")
        links = rng.sample(api.post(f"{home}/student-links")["items"], args.visits)
        server.kill()
        server.start()
        before, start = server.cpu_seconds(), time.perf_counter() + 1
        arrivals = sorted(start + rng.uniform(0, args.seconds) for _ in links)
        with ThreadPoolExecutor(64) as students:
            times = list(students.map(visit, [link["url"] for link in links], arrivals))
        spent = (server.cpu_seconds() - before) / len(times) * 1000
    median, tail, most = np.percentile(times, [50, 95, 100])
    print(f"{len(times)} of {args.students} students, {len(answers)} questions, {args.seconds:g} s")
    print(f"median {median:.0f} ms, 95th percentile {tail:.0f} ms, slowest {most:.0f} ms")
    print(f"{spent:.1f} ms of the server's CPU for each")


if __name__ == "__main__":
    main()
