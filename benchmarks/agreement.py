"""The share of all marks that are right after some grades, for our default and the paper's SVM.

    python -m benchmarks.agreement asap.csv --grades 30,100,300
    python -m benchmarks.agreement mohler.csv --grades 0.333 --prompts mohler.prompts.csv

The teacher's own grades count as right. Each figure is a mean over prompts, then over runs.
"""

import numpy as np
import typer

from app.scoring.text.encoder import DEFAULT_ENCODER
from app.simulation.svm import SvmModel
from app.simulation.svm_pool import SvmPool
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Class,
    Embedder,
    EncoderName,
    GradedCsv,
    Grades,
    PromptsCsv,
    Runs,
    Size,
    draw_classes,
    mean_and_error,
    print_table,
    read_prompts,
)

METHODS = ["Default, queue", "Default, random grades", "SVM, random grades"]


def shares_right(answers: Class, grades: str) -> list[list[float]]:
    """Counts of grades by `METHODS`."""
    # Random responses, less those whose twin came earlier.
    draws = np.random.default_rng(answers.seed).exponential(size=len(answers.counts))
    at_random = np.argsort(draws / answers.counts)
    svm_pool = SvmPool(answers.texts, answers.counts)
    shares = []
    for queued in answers.teach(answers.stops(grades)):
        rows = at_random[: len(queued.rows)]
        svm = SvmModel(svm_pool, rows, answers.teacher[rows], np.arange(len(answers.points)))
        models = (queued, answers.fit(rows), svm)
        shares.append([answers.share_right(each.predict().levels, each.rows) for each in models])
    return shares


def main(
    file: GradedCsv,
    grades: Grades = "30,100,300",
    size: Size = 1000,
    runs: Runs = 3,
    prompts: PromptsCsv = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    classes = draw_classes(read_prompts(file, prompts), size, runs, Embedder(cache, encoder))
    shares = np.array([shares_right(answers, grades) for answers in classes])
    print_table(
        ["Grades", *METHODS],
        [
            [stop, *(mean_and_error(values, runs) for values in by_method)]
            for stop, by_method in zip(grades.split(","), shares.transpose(1, 2, 0), strict=True)
        ],
    )


if __name__ == "__main__":
    typer.run(main)
