"""How many under-marked students who don't ask are put right by the follow-up queue, and by review.

python -m benchmarks.follow_up ASAP_CSV
"""

import argparse
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.scored_rows import read_rows, scale_of, scores_of
from tests.support.api import Api
from tests.support.server import Server


def release_and_uphold(api, rows, taught, rng):
    """Half of the under-marked students ask. It gives the exam's address and its wrong marks."""
    truth = scores_of(rows)
    answers = [(row["student"], row["prompt"], row["answer"]) for row in rows]
    exam = api.upload(answers, levels=scale_of(truth))
    home = f"/exams/{exam['id']}"
    api.teach(exam, truth, taught)
    api.post(f"{home}/releases")
    scores = {one["id"]: one for one in api.scores(exam)}
    deserved = {id: truth[one["student"], one["prompt"]] for id, one in scores.items()}
    owed = {id: deserved[id] - one["points"] for id, one in scores.items()}
    low = [id for id, points in owed.items() if points > 0]
    for id in rng.sample(low, len(low) // 2):
        asked = api.post(f"/responses/{id}/regrade-requests", reason="It deserves more.")
        api.post(f"/regrade-requests/{asked['id']}/decision", points=deserved[id])
        owed[id] = 0
    return home, deserved, owed


def work(api, queue, grading, deserved, owed, most):
    """For each grade, the points that its student was owed. The grades are then undone."""
    found, grades = [], []
    while len(found) < most and (card := api.get(f"{queue}/next")):
        grades.append(api.post(f"/responses/{card['id']}/{grading}", points=deserved[card["id"]]))
        found.append(owed[card["id"]])
    for grade in grades:
        api.post(f"/grades/{grade['id']}/undo")
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="long CSV with student, prompt, answer and score")
    parser.add_argument("--answers", type=int, default=400, help="for each question")
    parser.add_argument("--taught", type=int, default=60, help="grades before the release")
    parser.add_argument("--grades", type=int, default=25, help="the most in each queue")
    parser.add_argument("--questions", type=int, help="only the first few")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--encoder", default="default")
    args = parser.parse_args()

    by_prompt, rng, totals = defaultdict(list), random.Random(args.seed), []
    for row in read_rows(args.file):
        by_prompt[row["prompt"]].append(row)
    print("question, silent, grades; too low and too high found by follow-up; the same by review")
    with tempfile.TemporaryDirectory() as folder, Server(folder, encoder=args.encoder) as server:
        api = Api(server.account().client)
        for prompt, rows in list(by_prompt.items())[: args.questions]:
            some = rng.sample(rows, min(args.answers, len(rows)))
            home, deserved, owed = release_and_uphold(api, some, args.taught, rng)
            ours = work(api, f"{home}/follow-up", "follow-up", deserved, owed, args.grades)
            review = work(api, f"{home}/review", "grades", deserved, owed, len(ours))
            counts = [np.sum(sign * found > 0) for found in (ours, review) for sign in (1, -1)]
            totals.append([sum(points > 0 for points in owed.values()), len(ours), *counts])
            print(f"{prompt:>8}", *(f"{count:5}" for count in totals[-1]), flush=True)
    silent, grades, *counts = np.sum(totals, axis=0)
    print(f"{'all':>8}", *(f"{count:5}" for count in (silent, grades, *counts)))
    for name, (low, high) in (("follow-up", counts[:2]), ("review", counts[2:])):
        print(f"{name}: for each grade, {low / grades:.2f} raised and {high / grades:.2f} lowered")


if __name__ == "__main__":
    main()
