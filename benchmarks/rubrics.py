"""How many of the machine's ticks are right, and its totals beside those taught by points.

    python -m benchmarks.rubrics asap ASAP_CSV TICKS_CSV RUBRICS_JSON
    python -m benchmarks.rubrics raters CSV

Each item is worth a point. The teacher grades what the queue asks for, and the rest is measured.
"""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from app.scoring.learner.hints import Hints
from app.scoring.learner.queue import next_rows
from app.scoring.learner.ticks import Ticker
from app.scoring.tally import Tally
from benchmarks.classes import DEFAULT_CACHE, Cache, Class, Embedder, Grades, Runs, print_table
from benchmarks.scored_rows import read_rows

app = typer.Typer(help=__doc__)
HEADER = ("Prompt", "Grades", "Ticks right", "With each item’s commoner value", "Totals right")
HEADER += ("Taught by points", "Mean confidence")


def classes_of(name, ticks_by_text, hints, cap, runs, embed):
    """A class for each run, with its rubric and its ticks. The runs differ in the queue's draws."""
    texts, ticks = list(ticks_by_text), np.array(list(ticks_by_text.values()), np.int64)
    tally = Tally((1,) * ticks.shape[1], 0, 0, cap)
    totals = tally.total(ticks.sum(axis=1))
    deserved = np.eye(cap + 1, dtype=np.int64)[totals]
    first = Class(name, texts, hints, tally.totals(), totals, deserved, embed, 0)
    for seed in range(runs):
        answers = replace(first, seed=seed)
        vars(answers)["pool"] = first.pool
        yield answers, tally, ticks


def taught_by_ticks(answers, tally, ticks, stops):
    rows, available = np.empty(0, np.int64), answers.counts > 0
    for grades in range(max(stops) + 1):
        ticker = Ticker(answers.fit(rows), rows, ticks[rows], tally, tally.totals())
        if grades in stops:
            yield ticker
        rng = np.random.default_rng([answers.seed, grades])
        rows = np.append(rows, next_rows(ticker, available, 1, rng))


def report(classes, grades):
    found = defaultdict(list)
    for answers, tally, ticks in classes:
        stops = answers.stops(grades)
        both = taught_by_ticks(answers, tally, ticks, stops), answers.teach(stops)
        for stop, ticker, by_points in zip(grades.split(","), *both, strict=True):
            ticked, commoner = ticker.predict(), ticks[ticker.rows].mean(axis=0) > 0.5
            figures = [
                np.delete(ticked.ticks == ticks, ticker.rows, axis=0).mean(),
                np.delete(commoner == ticks, ticker.rows, axis=0).mean(),
                np.delete(ticked.levels == answers.teacher, ticker.rows).mean(),
                np.delete(by_points.predict().levels == answers.teacher, by_points.rows).mean(),
                np.delete(ticked.confidence, ticker.rows).mean(),
            ]
            for name in (answers.prompt, "All"):
                found[name, stop].append(figures)
    rows = sorted(found.items(), key=lambda row: row[0][0] == "All")
    print_table(HEADER, ([*key, *(f"{x:.3f}" for x in np.mean(one, axis=0))] for key, one in rows))


@app.command()
def asap(
    file: Path,
    ticks: Path,
    rubrics: Path,
    prompts: str = "1,2,5,6",
    grades: Grades = "30,60,100",
    runs: Runs = 5,
    cache: Cache = DEFAULT_CACHE,
):
    """TICKS has prompt, student, role, the letters of the `items` met, and the `mark`."""
    texts = {(row["prompt"], row["student"]): row["answer"] for row in read_rows(file)}
    read, written = (
        [r for r in read_rows(ticks) if r["role"] == "read"],
        json.loads(rubrics.read_text()),
    )

    def classes():
        for name in prompts.split(","):
            hints = Hints(written[name]["question"], items=tuple(written[name]["items"]))
            letters = [chr(ord("a") + at) for at in range(len(hints.items))]
            ours = [row for row in read if row["prompt"] == name]
            given = {
                texts[name, r["student"]]: [one in r["items"] for one in letters] for r in ours
            }
            cap = max(int(row["mark"]) for row in ours)
            yield from classes_of(name, given, hints, cap, runs, Embedder(cache))

    report(classes(), grades)


@app.command()
def raters(file: Path, grades: Grades = "0.33,0.5", runs: Runs = 20, cache: Cache = DEFAULT_CACHE):
    """FILE has prompt, answer and rater1_item1 onwards, and no wording. Rater 1 is the teacher."""
    rows = read_rows(file)
    first = [name for name in rows[0] if name.startswith("rater1_")]
    given = defaultdict(dict)
    for row in rows:
        given[row["prompt"]][row["answer"]] = [int(row[name]) for name in first]
    hints, embed = Hints(items=("",) * len(first)), Embedder(cache)
    each = (classes_of(name, one, hints, len(first), runs, embed) for name, one in given.items())
    report((one for some in each for one in some), grades)
    same = [row[name] == row[name.replace("rater1", "rater2")] for row in rows for name in first]
    print(f"The two raters agree on {np.mean(same):.3f} of the ticks.")


if __name__ == "__main__":
    app()
