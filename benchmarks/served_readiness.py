"""Grade from a real server's `review/next` until it says ready, and time each answer.

python -m benchmarks.served_readiness asap.csv [--questions 1,2] [--cuts 2,3,5]
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.scored_rows import read_rows, scale_of
from tests.support.api import Api
from tests.support.server import Server

BETWEEN_LOOKS = 10


def set_up(api, file, questions, students, cuts):
    """An exam whose students are answers paired at random, and its true marks."""
    scored, rng, rows = read_rows(file), random.Random(0), []
    for question in questions:
        drawn = rng.sample([row for row in scored if row["prompt"] == question], students)
        rows += [
            (f"s{at}", f"Q{question}", row["answer"], float(row["score"]))
            for at, row in enumerate(drawn)
        ]
    truth = {row[:2]: row[3] for row in rows}
    exam = api.upload([row[:3] for row in rows], levels=scale_of(truth))
    bands = [
        {"name": name, "min_points": cut} for name, cut in zip("FEDCBA", [0, *cuts], strict=False)
    ]
    api.put(f"/exams/{exam['id']}/overall", bands=bands)
    return exam, truth


def until_ready(server, api, home, truth):
    """The server's processor time for each grade that it took, in milliseconds."""
    times = []
    while not api.get(f"{home}/readiness")["ready"]:
        for _ in range(BETWEEN_LOOKS):
            before = server.cpu_seconds()
            api.work(f"{home}/review", truth, 1)
            times.append(server.cpu_seconds() - before)
    return np.array(times) * 1000


def report(api, home, truth, cuts, times):
    deserved, totals = {}, api.items(f"{home}/totals")
    for (student, _), points in truth.items():
        deserved[student] = deserved.get(student, 0) + points
    pairs = [(one["total"], deserved[one["student"]]) for one in totals]
    given, earned = np.searchsorted(cuts, pairs, side="right").T
    found = api.get(f"{home}/readiness")
    print(f"Ready after {len(times)} grades, {len(times) / len(truth):.0%} of the answers.")
    print(f"Wrong grades: {np.sum(given != earned)}, forecast {found['expected_wrong']}.")
    failed = np.sum((given == 0) & (earned > 0))
    print(f"Wrongly failed: {failed}, forecast {found['expected_wrongly_failed']}.")
    median, slow = np.percentile(times, [50, 95])
    print(f"A grade and the next answer: median {median:.0f} ms, 95th percentile {slow:.0f} ms.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--questions", default="1,2")
    parser.add_argument("--students", type=int, default=600)
    parser.add_argument("--cuts", default="2,3,5")
    args = parser.parse_args()
    cuts = [float(cut) for cut in args.cuts.split(",")]
    with tempfile.TemporaryDirectory() as folder, Server(folder, encoder="default") as server:
        api = Api(server.account().client)
        exam, truth = set_up(api, args.file, args.questions.split(","), args.students, cuts)
        home = f"/exams/{exam['id']}"
        report(api, home, truth, cuts, until_ready(server, api, home, truth))


if __name__ == "__main__":
    main()
