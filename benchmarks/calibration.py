"""Whether confidence means what it says, and how far marks are pulled to the middle.

    python -m benchmarks.calibration asap.csv --grades 100

Both are measured on the responses that the queue left ungraded.
"""

from collections import defaultdict

import numpy as np
import typer

from app.scoring.metrics import expected_calibration_error
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Embedder,
    GradedCsv,
    PromptsCsv,
    Runs,
    Size,
    draw_classes,
    print_table,
    read_prompts,
)


def main(
    file: GradedCsv,
    grades: int = 100,
    size: Size = 1000,
    runs: Runs = 3,
    prompts: PromptsCsv = None,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    confidences, rights = [], []
    by_level = defaultdict(list)
    for answers in draw_classes(read_prompts(file, prompts), size, runs, Embedder(cache)):
        model = next(answers.teach([grades]))
        rows, levels = answers.ungraded_responses(model.rows)
        if not len(rows):
            continue
        prediction = model.predict(rows)
        confidences.append(prediction.confidence)
        rights.append(prediction.levels == levels)
        points = np.array(answers.points)
        errors = points[prediction.levels] - points[levels]
        for level, error, confidence in zip(levels, errors, prediction.confidence, strict=True):
            by_level[points[-1], points[level]].append((error, error == 0, confidence))

    each = list(map(expected_calibration_error, confidences, rights))
    pooled = expected_calibration_error(np.concatenate(confidences), np.concatenate(rights))
    print_table(
        ["Mean ECE of a class", "Worst class", "ECE of all classes pooled"],
        [[f"{value:.3f}" for value in (np.mean(each), max(each), pooled)]],
    )
    print_table(
        ["True points", "Responses", "Mean error in points", "Marked right", "Mean confidence"],
        [
            [f"{true:g} of {top:g}", len(found), *(f"{x:.2f}" for x in np.mean(found, axis=0))]
            for (top, true), found in sorted(by_level.items())
        ],
    )


if __name__ == "__main__":
    typer.run(main)
