"""Processor time of choosing the next review and of planning, on invented exams.

python -m benchmarks.review_speed
"""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from app.points import UNITS_PER_POINT
from app.scoring.arrays import Ints, MarkTable, Source
from app.scoring.overall import plain_sum
from app.scoring.review.external import History, OtherSystem, calibrate
from app.scoring.review.planner import plan
from app.scoring.review.rehearsal import graded
from app.scoring.review.reward import next_review

SHAPES = ((10_000, 6, 4), (50_000, 6, 4), (5_000, 10, 4), (60, 100, 11))
CALLS = 20
HISTORY_STUDENTS = 400


def invent(students: int, prompts: int, levels: int) -> tuple[MarkTable, Ints]:
    rng = np.random.default_rng(0)
    ability = rng.normal(size=(students, 1)) + rng.normal(size=(students, prompts))
    truth, marks = (
        np.round((levels - 1) * (0.5 + seen / 5)).clip(0, levels - 1).astype(np.int64).ravel()
        for seen in (ability, ability + rng.normal(0, 0.6, ability.shape))
    )
    rows = np.arange(students * prompts)
    table = MarkTable(
        response=rows,
        student=rows // prompts,
        prompt=rows % prompts,
        group=rows,
        level=marks,
        source=np.full(len(rows), Source.EXTERNAL),
        probabilities=np.zeros((len(rows), levels)),
        scales=(np.arange(levels) * UNITS_PER_POINT,) * prompts,
        students=students,
    )
    return table, truth


def milliseconds(call: Callable[[], object], repeats: int) -> str:
    """At the 95th percentile."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return f"{1000 * np.quantile(times, 0.95):.0f}"


def row_for(students: int, prompts: int, levels: int) -> list[str]:
    table, truth = invent(students, prompts, levels)
    past = slice(HISTORY_STUDENTS * prompts)
    history = History(table.student[past], table.prompt[past], table.level[past], truth[past])
    other = OtherSystem(table.level, calibrate(history, table.scales))
    table = other.update(graded(table, np.arange(0, len(truth), 19), truth))
    no_bands = plain_sum(prompts)
    top = prompts * (levels - 1) * UNITS_PER_POINT
    bands = replace(no_bands, cuts=(np.array([0.3, 0.45, 0.6, 0.75]) * top).astype(np.int64))
    return [
        f"{students:,} x {prompts} x {levels}",
        milliseconds(lambda: next_review(table, bands, "look-ahead", 0), CALLS),
        milliseconds(lambda: next_review(table, no_bands, "look-ahead", 0), CALLS),
        milliseconds(lambda: next_review(table, bands, "reward", 0), CALLS),
        milliseconds(lambda: other.update(table), CALLS),
        milliseconds(lambda: plan(table, bands), 5),
        milliseconds(lambda: plan(table, bands, other=other), 5),
        milliseconds(lambda: calibrate(history, table.scales), 3),
    ]


def main() -> None:
    print(
        "| Students x prompts x levels | Look-ahead | Without bands | Reward "
        "| External chances | Plan | Plan, external | Calibrate |"
    )
    print("|---" * 8 + "|")
    for shape in SHAPES:
        print("| " + " | ".join(row_for(*shape)) + " |", flush=True)


if __name__ == "__main__":
    main()
