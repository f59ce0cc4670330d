"""The whole job against a running server, with a graded file's scores playing the teacher.

python -m benchmarks.replay FILE [--command PATH_TO_MARKBOUND ...] [--database-url URL]

Several commands, such as two releases, take turns on the same file.
"""

import argparse
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.scored_rows import read_rows, scale_of, scores_of
from tests.support.api import Api, agreement
from tests.support.server import PASSWORD, Server

SECONDS_BEFORE_KILL = 0.5


def grade_until_killed(server, api, exam, truth, most):
    """Teach every prompt a little until the server dies; the cards whose grades it confirmed."""
    acknowledged = []
    killer = threading.Timer(SECONDS_BEFORE_KILL, server.kill)
    with suppress(httpx2.TransportError):
        for prompt in exam["prompts"] * most:
            acknowledged += api.work(f"/prompts/{prompt['id']}", truth, 1)
            if len(acknowledged) == 10 * len(exam["prompts"]):
                killer.start()
        raise RuntimeError("The grading ended before the kill: give it more grades.")
    killer.join()
    return acknowledged


def timed_teaching(api, prompt, truth, grades, queue=None):
    """The seconds from each grade to the next answer."""
    queue, seconds = queue or f"/prompts/{prompt['id']}/next", []
    card = api.get(queue)
    while card and len(seconds) < grades:
        started = time.perf_counter()
        api.grade(card, truth[card["student"], card["prompt"]])
        card = api.get(queue)
        seconds.append(time.perf_counter() - started)
    return seconds


def replay(server, file, grades, reviews, audited):
    truth = scores_of(read_rows(file))
    server.run("user", "add", "teacher@example.org", "--password-stdin", stdin=PASSWORD)
    api = Api(server.client(server.run("token", "create", "teacher@example.org").strip()))
    exam = api.upload(file.read_bytes(), levels=scale_of(truth))

    acknowledged = grade_until_killed(server, api, exam, truth, grades)
    server.start()
    by_hand = {s["id"]: s for s in api.scores(exam) if s["source"] == "human"}
    kept = [by_hand[card["id"]] for card in acknowledged if card["id"] in by_hand]
    lost = len(acknowledged) - round(agreement(kept, truth) * len(kept))
    print(f"kill -9 in mid-grading: {lost} of {len(acknowledged)} acknowledged grades lost")

    seconds = []
    for prompt in exam["prompts"]:
        given = sum(score["prompt"] == prompt["name"] for score in by_hand.values())
        seconds += timed_teaching(api, prompt, truth, grades - given)
    median, high = np.percentile(seconds, [50, 95]) * 1000
    print(f"grade to next answer: median {median:.1f} ms, p95 {high:.1f} ms")
    taught = api.scores(exam)
    given = sum(score["source"] == "human" for score in taught)
    print(f"{given} grades from the queue: {agreement(taught, truth):.4f} of {len(taught)} right")
    server.kill()
    server.start()
    same = api.scores(exam) == taught
    print(f"marks the same after another kill -9 and restart: {same}")

    api.put(f"/exams/{exam['id']}/review/budget", count=reviews)
    reviewed = api.work(f"/exams/{exam['id']}/review", truth)
    print(f"review of {len(reviewed)}: {agreement(api.scores(exam), truth):.4f} right")
    audit = api.audit(exam, truth, audited)
    true, bound = agreement(api.scores(exam), truth), audit["lower_bound"]
    print(
        f"audit of {audit['checked']}, {audit['wrong']} wrong: bound {bound:.4f}, true {true:.4f}"
    )
    return lost == 0 and same and true >= bound


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="long CSV: student, prompt, answer, score")
    parser.add_argument("--grades", type=int, default=50, help="for each prompt")
    parser.add_argument("--review", type=int, default=100)
    parser.add_argument("--audit", type=int, default=150)
    parser.add_argument(
        "--command", type=Path, nargs="+", default=[None], help="installed markbounds"
    )
    parser.add_argument("--database-url", help="an empty Postgres database, instead of SQLite")
    parser.add_argument("--encoder", default="default")
    args = parser.parse_args()
    sound = True
    for command in args.command:
        print(command or "This checkout")
        with (
            tempfile.TemporaryDirectory() as folder,
            Server(folder, args.database_url, args.encoder, command) as server,
        ):
            sound &= replay(server, args.file, args.grades, args.review, args.audit)
    raise SystemExit(0 if sound else 1)


if __name__ == "__main__":
    main()
