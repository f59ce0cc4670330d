"""Every feature's CPU time on a usual exam, and on ten times its students, questions, rubric items
or grades. It fails if a step grows faster than its job.

python -m benchmarks.growth GRADED_CSV
"""

import os

# As the command line does, and before NumPy loads.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import gc
import re
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

from sqlalchemy import Engine, event

from app import db
from app.migrate import migrate
from app.settings import Settings
from benchmarks.growth_script import Script, Size
from benchmarks.scored_rows import read_rows
from tests.support.site import Site

MOST_WITH_ITS_JOB, MOST_WITHOUT = 13, 2
NOISE_MS = 20
WARM_UP = Size(students=80, questions=3, grades=10)


class Cost(NamedTuple):
    ms: float
    queries: int
    locked_ms: float
    """The longest that it held the write lock."""


class Meter:
    def __init__(self):
        self.costs, self.jobs = defaultdict(list), {}
        self.queries, self.locked = 0, 0.0

    @contextmanager
    def watching(self):
        in_line = db._in_line

        @contextmanager
        def timed(url):
            with in_line(url):
                started = time.thread_time()
                try:
                    yield
                finally:
                    self.locked = max(self.locked, time.thread_time() - started)

        def count(*_):
            self.queries += 1

        event.listen(Engine, "before_cursor_execute", count)
        with patch.object(db, "_in_line", timed):
            yield
        event.remove(Engine, "before_cursor_execute", count)

    def step(self, name, job, action):
        self.queries, self.locked = 0, 0.0
        # Or a step would pay for collecting what those before it left.
        gc.freeze()
        started = time.process_time()
        result = action()
        spent = time.process_time() - started
        self.costs[name].append(Cost(spent * 1000, self.queries, self.locked * 1000))
        self.jobs[name] = job
        return result

    def by_call(self):
        """The first call of each step, and the median of its repeats."""
        for name, (first, *later) in self.costs.items():
            yield (name, "first"), first
            if later:
                yield (name, "repeat"), Cost(*map(median, zip(*later, strict=True)))


def walk(size, questions, encoder, last_part=None):
    meter = Meter()
    with tempfile.TemporaryDirectory() as folder, meter.watching():
        settings = Settings(database_url=None, data_dir=Path(folder, "data"), encoder=encoder)
        migrate(engine := db.connect(settings.database))
        engine.dispose()
        with closing(Site(settings)) as site:
            for part in Script(site, size, questions, meter.step).parts():
                part()
                if part.__name__ == last_part:
                    break
    gc.unfreeze()
    return meter


class Row(NamedTuple):
    axis: str
    name: str
    usual: Cost
    big: Cost
    most: int

    @property
    def ratio(self):
        return self.big.ms / self.usual.ms

    @property
    def is_too_steep(self):
        return self.big.ms > self.most * self.usual.ms + NOISE_MS

    def __str__(self):
        flag, usual, big = "!" if self.is_too_steep else " ", self.usual, self.big
        return (
            f"{flag} {self.axis:9} {usual.ms:6.0f} {big.ms:6.0f} {self.ratio:5.1f} "
            f"{usual.queries:5.0f} {big.queries:5.0f} {big.locked_ms:6.0f}  {self.name}"
        )


def show(title, rows):
    print(f"\n{title}\n  ten times     ms  to ms ratio   SQL    to locked", *rows, sep="\n")


def graded_questions(path):
    """The fullest first, each a list of (text, points from 0 to 2)."""
    by_prompt = defaultdict(list)
    for row in read_rows(path):
        by_prompt[row["prompt"]].append((row["answer"], float(row["score"])))
    top = max(score for answers in by_prompt.values() for _, score in answers)
    return [
        [(text, round(2 * score / top)) for text, score in answers if text.strip()]
        for answers in sorted(by_prompt.values(), key=len, reverse=True)
    ]


def main():
    usual = asdict(Size())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="long CSV with prompt, answer and score")
    parser.add_argument("--axes", nargs="*", choices=usual, default=list(usual))
    for axis, count in usual.items():
        parser.add_argument(f"--{axis}", type=int, default=count, help="of the usual exam")
    parser.add_argument("--until", metavar="PART", help="stop after this method of the script")
    parser.add_argument("--steps", default="", metavar="REGEX", help="report only these")
    parser.add_argument("--top", type=int, default=20, help="rows in each table")
    parser.add_argument("--encoder", default="none")
    args = parser.parse_args()
    size, questions = Size(*(getattr(args, axis) for axis in usual)), graded_questions(args.file)
    walk(WARM_UP, questions, args.encoder, args.until)
    base = walk(size, questions, args.encoder, args.until)
    before, rows = dict(base.by_call()), []
    if not args.axes:
        rows = [Row("none", " ".join(call), cost, cost, 1) for call, cost in before.items()]
    for axis in args.axes:
        bigger = replace(size, **{axis: 10 * getattr(size, axis)})
        for (name, call), cost in walk(bigger, questions, args.encoder, args.until).by_call():
            if (name, call) in before and re.search(args.steps, name):
                most = MOST_WITH_ITS_JOB if axis in base.jobs[name] else MOST_WITHOUT
                rows.append(Row(axis, f"{name} ({call})", before[name, call], cost, most))
    print(f"{len(base.costs)} steps, from {size}")
    show("Slowest", sorted(rows, key=lambda row: -row.big.ms)[: args.top])
    show("Longest in the write lock", sorted(rows, key=lambda row: -row.big.locked_ms)[: args.top])
    rows.sort(key=lambda row: -row.ratio)
    show("Steepest", rows[: args.top])
    if too_steep := [row for row in rows if row.is_too_steep]:
        show("Growing faster than their jobs", too_steep)
    raise SystemExit(bool(too_steep))


if __name__ == "__main__":
    main()
