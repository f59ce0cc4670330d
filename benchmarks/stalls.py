"""Another teacher's grades, on a real server, while one user does something slow.

    python -m benchmarks.stalls ASAP_CSV [--database sqlite] [--cases late big] [--scale 0.1]

The other teacher has a course of their own, and grades ten times a second. Each time runs from the
grade's POST until the next answer has arrived. Linux only.
"""

import argparse
import random
import re
import signal
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from threading import Event

import httpx2

from benchmarks.big_upload import made_up_file
from benchmarks.scored_rows import read_rows
from tests.support.api import Api, body, long_csv
from tests.support.postgres import Postgres
from tests.support.server import PASSWORD, Server

MOST_MILLISECONDS, PAUSE_SECONDS = 500, 0.1
OWN_QUESTIONS, OWN_ANSWERS, OWN_GRADES = 20, 200, 100
ASAP = {"levels": "0,1,2,3", "score_column": "score"}


class Trial:
    def __init__(self, server, rows, scale):
        self.server, self.rows, self.scale, self.worst = server, rows, scale, 0
        self.email, client = server.account()
        self.user, self.other = Api(client), Api(server.account().client)
        own = [
            (n % OWN_ANSWERS, f"Q{n // OWN_ANSWERS}", row["answer"])
            for n, row in enumerate(rows[: OWN_QUESTIONS * OWN_ANSWERS])
        ]
        prompts = self.other.upload(own, levels="0,1")["prompts"]
        self.queues = cycle(
            f"/prompts/{prompt['id']}/next" for prompt in prompts for _ in range(OWN_GRADES)
        )
        self.card = self.other.get(next(self.queues))

    def sized(self, count):
        return round(count * self.scale)

    def question(self, answers, graded):
        """An exam of one question, each of whose answers joins halves of two real ones."""
        rng, real = random.Random(0), [row for row in self.rows if row["prompt"] == "1"]
        rows = []
        for n in range(self.sized(answers)):
            one, other = rng.sample(real, 2)
            text = (
                one["answer"][: len(one["answer"]) // 2]
                + other["answer"][len(other["answer"]) // 2 :]
            )
            rows.append((n, "Q", text, one["score"] if n < self.sized(graded) else ""))
        return long_csv(rows)

    def restart(self, *, encoder="none", options=()):
        self.server.kill()
        self.server.environment["MARKBOUND_ENCODER"], self.server.options = encoder, options
        self.server.start()
        self.grade()

    def grade(self):
        started = time.monotonic()
        self.other.grade(self.card, len(self.card["text"]) % 2)
        self.card = self.other.get(next(self.queues))
        return (time.monotonic() - started) * 1000

    def outdate(self, exam):
        """One more grade for each question, so that no stored marks are current."""
        scores = self.user.scores(exam, limit=10_000)
        ungraded = {one["prompt"]: one for one in scores if one["source"] == "model"}
        for answer in ungraded.values():
            self.user.grade(answer, 0)

    def page(self, path):
        with httpx2.Client(base_url=self.server.url, timeout=300, trust_env=False) as browser:
            csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/sign-in").text)[1]
            browser.post("/sign-in", data={"csrf": csrf, "email": self.email, "password": PASSWORD})
            browser.get(path).raise_for_status()

    @contextmanager
    def stall(self, name):
        over = Event()

        def grade_on():
            times = [self.grade()]
            while not over.wait(PAUSE_SECONDS):
                times.append(self.grade())
            return times

        with ThreadPoolExecutor(1) as thread:
            started, used, grading = (
                time.monotonic(),
                self.server.cpu_seconds(),
                thread.submit(grade_on),
            )
            try:
                yield
            finally:
                over.set()
            seconds, used = time.monotonic() - started, self.server.cpu_seconds() - used
        times = grading.result()
        self.worst = max(self.worst, *times)
        print(
            f"  {name:<46}{seconds:6.1f} s, {used:5.1f} of CPU. Of {len(times):3} grades: "
            f"median {statistics.median(times):3.0f} ms, worst {max(times):4.0f} ms",
            flush=True,
        )


def at_once(count, call):
    with ThreadPoolExecutor(count) as threads:
        list(threads.map(call, range(count)))


def release(trial):
    """With the cases that need the same exam."""
    user, rng = trial.user, random.Random(0)
    some = rng.sample(trial.rows, trial.sized(len(trial.rows)))
    rows = [
        (row["student"], row["prompt"], row["answer"], row["score"] * (n < trial.sized(3_000)))
        for n, row in enumerate(some)
    ]
    exam = user.upload(rows, **ASAP)
    home = f"/exams/{exam['id']}"
    trial.outdate(exam)
    trial.restart()
    with trial.stall(f"A cold release of {len(rows):,} answers"):
        user.post(f"{home}/releases")
    path = f"/prompts/{exam['prompts'][0]['id']}/predictions"
    for size in (1, 100):
        with trial.stall(f"60 calls at once, each for {size} predictions"):
            texts = [f"{row['answer']} really" for row in some[:size]]
            at_once(60, lambda _, texts=texts: user.post(path, texts=texts))
    with trial.stall("6 exports at once"):
        kinds = ["marks.csv", "marks.xlsx", "scores?limit=10000"]
        at_once(6, lambda n: user.client.get(f"{home}/{kinds[n % 3]}").raise_for_status())
    with trial.stall("A forecast, and the start of a check"):
        user.get(f"{home}/readiness")
        audit = user.post(f"{home}/audits", size=100, unit="response")
    user.post(f"/audits/{audit['id']}/abandon")
    student = user.get(f"{home}/totals", release=1, limit=1)["items"][0]
    with trial.stall("Erasing one student"):
        body(user.client.delete(f"/students/{student['id']}", params={"end_freeze": True}))


def cold(trial):
    exam = trial.user.upload(trial.question(5_000, 300), **ASAP)
    trial.outdate(exam)
    trial.restart()
    with trial.stall(f"6 requests for a cold question of {trial.sized(5_000):,}"):
        at_once(6, lambda _: trial.user.get(f"/exams/{exam['id']}/scores", limit=1))


def questions(trial):
    count, rng = trial.sized(2_000), random.Random(0)
    rows = [
        (student, f"Q{n}", rng.choice(trial.rows)["answer"], rng.randrange(2))
        for student in range(5)
        for n in range(count)
    ]
    header = ("student", "prompt", "answer", "predicted")
    with trial.stall(f"{count:,} questions, another system's marks"):
        trial.user.scores(trial.user.upload(long_csv(rows, header), predicted_column="predicted"))
    with trial.stall(f"{count:,} questions, no marks, first scores"):
        trial.user.scores(trial.user.upload([row[:3] for row in rows]))


def late(trial):
    exam, file = (
        trial.user.upload(made_up_file(trial.sized(5_000))),
        made_up_file(trial.sized(200_000)),
    )
    with trial.stall(f"A late upload of {trial.sized(195_000):,} answers"):
        merged = body(trial.user.client.post(f"/exams/{exam['id']}/uploads", files={"file": file}))
    assert merged["added"] == trial.sized(195_000), merged


def big(trial):
    file = trial.question(50_000, 30_000)
    with trial.stall(f"Import of {trial.sized(50_000):,} answers, {trial.sized(30_000):,} grades"):
        exam = trial.user.upload(file, **ASAP)
    prompt = f"/prompts/{exam['prompts'][0]['id']}"
    trial.user.grade(trial.user.get(f"{prompt}/next"), 0)
    trial.restart()
    with trial.stall("Their cold fit"):
        trial.user.get(f"/exams/{exam['id']}/scores", limit=1)
    with trial.stall("Their learning curve"):
        trial.page(f"{prompt}/curve")


def no_worker(trial):
    """Only on Postgres. It needs the default encoder, for there to be work that waits."""
    if not trial.server.settings.database_url:
        return
    trial.restart(encoder="default")
    rows = [
        (n, "Q", row["answer"], row["score"] * (n < 20)) for n, row in enumerate(trial.rows[:400])
    ]
    exam = trial.user.upload(rows[:100], **ASAP)
    home = f"/exams/{exam['id']}"
    trial.user.post(f"{home}/releases")
    trial.restart(encoder="default", options=["--no-jobs"])
    with trial.stall("No worker: a late upload, then marks and a grade"):
        merged = trial.user.client.post(f"{home}/uploads", files={"file": long_csv(rows)})
        assert merged.status_code == 202, merged.text
        assert len(trial.user.scores(exam, release="latest")) == 100
        trial.user.grade(trial.user.get(f"/prompts/{exam['prompts'][0]['id']}/next"), 0)


CASES = {case.__name__: case for case in (release, cold, questions, late, big, no_worker)}


def measure(database, rows, args):
    print(database, flush=True)
    with ExitStack() as stack:
        url = None
        if database == "postgres":
            url = stack.enter_context(stack.enter_context(Postgres.started(fsync=True)).database())
        server = stack.enter_context(
            Server(stack.enter_context(tempfile.TemporaryDirectory()), url)
        )
        trial = Trial(server, rows, args.scale)
        for name in (name for name in CASES if name in args.cases):
            CASES[name](trial)
    return trial.worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="ASAP as a long CSV")
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="by default both")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--scale", type=float, default=1, help="of every size")
    args = parser.parse_args()
    # Or the slow user's threads here would hold up the other teacher's.
    sys.setswitchinterval(0.0002)
    # So that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    rows, databases = (
        list(read_rows(args.file)),
        [args.database or "sqlite", args.database or "postgres"],
    )
    worst = max(measure(database, rows, args) for database in dict.fromkeys(databases))
    print(
        f"Every grade under {MOST_MILLISECONDS} ms: {'yes' if worst < MOST_MILLISECONDS else 'NO'}"
    )
    return 0 if worst < MOST_MILLISECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
