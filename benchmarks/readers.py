"""What a reader's marks add, on classes made of the answers that it read.

    python -m benchmarks.readers asap.csv asap.readings.csv
    python -m benchmarks.readers asap.csv asap.gpt35.csv --column gpt35_complex
    python -m benchmarks.readers alice.csv alice.csv --column gemini3_flash --grades 0.333

The forecast and the calibration error (ECE) are of the ungraded responses.
"""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from app.scoring.learner.forecast import forecast
from app.scoring.learner.model import Model
from app.scoring.metrics import expected_calibration_error
from app.simulation.graded_file import BLANK, read_graded_file
from app.simulation.readings_file import with_readings
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Class,
    Embedder,
    GradedCsv,
    Grades,
    Runs,
    Size,
    class_of,
    print_table,
)

MEASURES = [
    "All marks right",
    "The machine's own",
    "Forecast less truth",
    "Mean absolute error",
    "Range covers",
    "ECE",
]


def measured(answers: Class, model: Model) -> list[float]:
    rows, levels = answers.ungraded_responses(model.rows)
    share = answers.share_right(model.predict().levels, model.rows)
    if not len(rows):
        return [share, *[np.nan] * 5]
    found, stated = model.predict(rows), forecast(model)
    right = found.levels == levels
    gap, covered = stated.expected - right.mean(), stated.low <= right.mean() <= stated.high
    error = expected_calibration_error(found.confidence, right)
    return [share, right.mean(), gap, abs(gap), covered, error]


def reader_alone(answers: Class, grades: int, rng: np.random.Generator) -> list[float]:
    """The teacher grades those that it is least sure of."""
    (readings,) = answers.readings
    rows = np.lexsort((rng.random(len(answers.texts)), readings.confidence))[:grades]
    ungraded, levels = answers.ungraded_responses(rows)
    own = (readings.levels[ungraded] == levels).mean() if len(levels) else np.nan
    return [answers.share_right(readings.levels, rows), own, *[np.nan] * 4]


def main(
    file: GradedCsv,
    readings: Path,
    column: Annotated[str | None, typer.Option(help="The one with the reader's points.")] = None,
    grades: Grades = "10,30,50,70,100",
    size: Size = 500,
    runs: Runs = 10,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    graded = read_graded_file(file.read_bytes())
    graded = with_readings(graded, readings.read_bytes(), [column] if column else [])
    figures = defaultdict(list)
    for number, prompt in enumerate(graded.prompts):
        read = np.flatnonzero(prompt.readings[0].counted & (prompt.text_of != BLANK))
        for seed in range(runs if len(read) else 0):
            rng = np.random.default_rng([seed, number])
            answers = class_of(prompt, rng.permutation(read)[:size], Embedder(cache), seed)
            shuffled = answers.readings[0].take(rng.permutation(len(answers.texts)))
            stops = dict(zip(grades.split(","), answers.stops(grades), strict=True))
            for stop, count in stops.items():
                figures["The reader alone", stop].append(reader_alone(answers, count, rng))
            evidence = {"No reader": (), "Joined": answers.readings, "Shuffled": (shuffled,)}
            for name, given in evidence.items():
                answers = answers.with_readings(given)
                for stop, model in zip(stops, answers.teach(stops.values()), strict=True):
                    figures[name, stop].append(measured(answers, model))
    rows = []
    for key, found in figures.items():
        means = np.ma.masked_invalid(np.array(found, dtype=float)).mean(axis=0).tolist()
        rows.append([*key, *("" if mean is None else f"{mean:.3f}" for mean in means)])
    print_table(["Marks by", "Grades", *MEASURES], rows)


if __name__ == "__main__":
    typer.run(main)
