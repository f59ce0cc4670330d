"""How long a real server takes to give the next review answer, on an invented exam.

python -m benchmarks.review_latency [--students 10000] [--prompts 6] [--database-url URL]
"""

import argparse
import random
import tempfile
import time

import numpy as np

from tests.support.api import Api, long_csv
from tests.support.server import Server

LEVELS = 4
TAUGHT = 100
WARM_UP = 5


def invent(students, prompts):
    """Rows of student, prompt, answer, true points, and another system's points."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioubdfgklmnprst", k=rng.randint(3, 8))) for _ in range(600)]
    rows = []
    for student in range(students):
        ability = rng.gauss(0, 0.7)
        for prompt in range(prompts):
            skill = 1.5 + ability + rng.gauss(0, 0.7)
            points, seen = (
                min(max(round(s), 0), LEVELS - 1) for s in (skill, rng.gauss(skill, 0.5))
            )
            text = rng.choices(words[10 * seen : 10 * seen + 15], k=4) + rng.choices(words, k=14)
            rng.shuffle(text)
            rows.append((f"s{student}", f"Q{prompt + 1}", " ".join(text), points, seen))
    return rows


def measure(server, api, exam, truth, reviews):
    home, prompts = f"/exams/{exam['id']}", len(exam["prompts"])
    bands = [{"name": name, "min_points": prompts * at * 0.6} for at, name in enumerate("EDCBA")]
    api.put(f"{home}/overall", bands=bands)
    clock, processor = [], []
    for _ in range(WARM_UP + reviews):
        started, used = time.perf_counter(), server.cpu_seconds()
        card = api.get(f"{home}/review/next")
        clock.append(time.perf_counter() - started)
        processor.append(server.cpu_seconds() - used)
        api.grade(card, truth[card["student"], card["prompt"]])
    for name, times in (("clock", clock), ("server's processor", processor)):
        median, slow = np.percentile(times[WARM_UP:], [50, 95]) * 1000
        print(
            f"  {name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms, "
            f"first call {times[0] * 1000:.0f} ms"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=10_000)
    parser.add_argument("--prompts", type=int, default=6)
    parser.add_argument("--reviews", type=int, default=100)
    parser.add_argument("--database-url")
    options = parser.parse_args()
    rows = invent(options.students, options.prompts)
    truth = {row[:2]: row[3] for row in rows}
    graded = [
        (*row[:3], row[3] if at < TAUGHT * options.prompts else "", row[4])
        for at, row in enumerate(rows)
    ]
    data = long_csv(graded, ("student", "prompt", "answer", "score", "predicted"))
    cases = {
        "Another system's marks": {"predicted_column": "predicted", "scores_are_random": "true"},
        f"Our model, from {TAUGHT} grades a prompt": {},
    }
    with tempfile.TemporaryDirectory() as folder, Server(folder, options.database_url) as server:
        api = Api(server.account().client)
        for name, fields in cases.items():
            print(f"{name}, {options.students:,} students x {options.prompts} prompts:")
            exam = api.upload(data, levels="0,1,2,3", score_column="score", **fields)
            measure(server, api, exam, truth, options.reviews)


if __name__ == "__main__":
    main()
