"""How long each page of a big exam takes, on its first visit and on later ones.

python -m benchmarks.page_speed POWERGRADING_CSV
"""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.scored_rows import read_rows
from tests.support.api import Api
from tests.support.every_page import ServerVisitor
from tests.support.server import Server
from tests.support.sized_exam import exam_pages

VISITS = 4


def milliseconds(teacher, path):
    started = time.perf_counter()
    teacher.page(path)
    return (time.perf_counter() - started) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="long CSV with prompt, answer and score")
    parser.add_argument("--students", type=int, default=5_000)
    parser.add_argument("--graded", type=int, default=200, help="for each question")
    parser.add_argument("--encoder", default="default")
    args = parser.parse_args()
    answers = defaultdict(list)
    for row in read_rows(args.file):
        answers[row["prompt"]].append((row["answer"], float(row["score"])))
    with tempfile.TemporaryDirectory() as folder, Server(folder, encoder=args.encoder) as server:
        account = server.account()
        pages = exam_pages(Api(account.client), args.students, list(answers.values()), args.graded)
        teacher = ServerVisitor(server, account.email)
        times = {
            route: [milliseconds(teacher, path) for _ in range(VISITS)]
            for route, path in pages.items()
        }
    print(f"{args.students} students x {len(answers)} questions: first visit, slowest later one")
    for route, (first, *later) in sorted(times.items(), key=lambda item: -item[1][0]):
        print(f"{first:6.0f} ms {max(later):6.0f} ms  {route}")


if __name__ == "__main__":
    main()
