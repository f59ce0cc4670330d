"""Sets the forecast beside the true share of the ungraded responses that are marked right.

    python -m benchmarks.forecast asap.csv --grades 30,60,100,200,300

Also sets the gain expected from each count of grades to the next beside the gain that came.
"""

import numpy as np
import typer

from app.scoring.learner.curve import expected_gain, learning_curve
from app.scoring.learner.forecast import forecast
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Class,
    Embedder,
    GradedCsv,
    Grades,
    PromptsCsv,
    Runs,
    Size,
    draw_classes,
    print_table,
    read_prompts,
)


def outcomes(answers: Class, grades: str) -> list[list[float]]:
    """For each count of grades: the truth, the forecast's three figures, the gain expected."""
    stops, found = answers.stops(grades), []
    for model, following in zip(answers.teach(stops), [*stops[1:], 0], strict=True):
        deserved = answers.ungraded(model.rows)
        if not deserved.any():
            found.append([np.nan] * 5)
            continue
        right = deserved[np.arange(len(deserved)), model.predict().levels].sum() / deserved.sum()
        curve = learning_curve(model)
        gain = expected_gain(curve, following - len(model.rows))
        stated = forecast(model)
        found.append([right, stated.expected, stated.low, stated.high, gain])
    return found


def main(
    file: GradedCsv,
    grades: Grades = "30,60,100,200,300",
    size: Size = 1000,
    runs: Runs = 3,
    prompts: PromptsCsv = None,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    classes = draw_classes(read_prompts(file, prompts), size, runs, Embedder(cache))
    results = np.array([outcomes(answers, grades) for answers in classes])
    rows = []
    for position, stop in enumerate(grades.split(",")):
        at_stop = results[~np.isnan(results[:, position, 0])]
        right, expected, low, high, gain = at_stop[:, position].T
        later = at_stop[:, min(position + 1, results.shape[1] - 1), 0]
        figures = [
            right,
            expected - right,
            np.abs(expected - right),
            (low <= right) & (right <= high),
            high - low,
            gain,
            later - right,
        ]
        rows.append([stop, len(right), *(f"{np.nanmean(values):.3f}" for values in figures)])
    header = ["Grades", "Classes", "Truly right", "Forecast less truth", "Mean absolute error"]
    print_table([*header, "Covered", "Range's width", "Gain expected", "Gain that came"], rows)


if __name__ == "__main__":
    typer.run(main)
