"""Follows only the feed of a busy exam, and compares the marks at the end.

Teachers grade, undo, merge files, change keys, scales and rubrics, and erase students, all at once.
On Postgres they and the followers use two replicas.
"""

import random
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import typer

from tests.support.api import Api
from tests.support.following import Follower, Meddler, as_in_feed, busy_exam
from tests.support.postgres import Postgres
from tests.support.server import Server


def meddle(meddler, stop):
    replies = Counter()
    while not stop.is_set():
        # Someone else may have just erased or replaced what was picked.
        with suppress(IndexError):
            replies[getattr(meddler, meddler.rng.choice(Meddler.ACTIONS))().status_code] += 1
    return replies


def follow(follower, replicas, limit, stop):
    rng, pages = random.Random(limit), 0
    while not stop.wait(0.05):
        follower.read_page(rng.choice(replicas), limit)
        pages += 1
    return pages


def main(seconds: int = 30, students: int = 200, teachers: int = 3, postgres: bool = False):
    with ExitStack() as stack:
        folder, url = stack.enter_context(tempfile.TemporaryDirectory()), None
        if postgres:
            url = stack.enter_context(stack.enter_context(Postgres.started()).database())
        servers = [stack.enter_context(Server(folder, url)) for _ in range(2 if postgres else 1)]
        token = servers[0].account().client.headers["Authorization"].split()[1]
        replicas = [Api(server.client(token)) for server in servers]
        exam, stop = busy_exam(replicas[0], students), threading.Event()
        followers = {limit: Follower(exam) for limit in (7, 100, 1000)}
        with ThreadPoolExecutor(teachers + len(followers)) as pool:
            meddlers = [Meddler(replicas[n % len(replicas)], exam, n) for n in range(teachers)]
            changes = [pool.submit(meddle, one, stop) for one in meddlers]
            pages = [pool.submit(follow, one, replicas, n, stop) for n, one in followers.items()]
            time.sleep(seconds)
            stop.set()
        for line in (line for one in servers for line in one.log.read_text().splitlines()):
            if '"ERROR"' in line or '"status": 500' in line:
                print(line)
        replies = sum((one.result() for one in changes), Counter())
        print(f"Changes by status: {dict(sorted(replies.items()))}")
        marks, wrong = as_in_feed(replicas[-1].scores(exam)), 0
        for (limit, follower), read in zip(followers.items(), pages, strict=True):
            follower.catch_up(replicas[0])
            ids = marks.keys() | follower.marks.keys()
            wrong += (own := sum(marks.get(one) != follower.marks.get(one) for one in ids))
            print(f"{read.result()} pages of up to {limit}: {own} of {len(marks)} marks differ")
    raise typer.Exit(bool(wrong or max(replies) >= 500))


if __name__ == "__main__":
    typer.run(main)
