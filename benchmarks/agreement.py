"""The share of all marks that are right after some grades, for our default and the paper's SVM.

    python -m benchmarks.agreement asap.csv --grades 30,100,300
    python -m benchmarks.agreement mohler.csv --grades 0.333 --prompts mohler.prompts.csv
    python -m benchmarks.agreement asap.csv --no-baselines --set guess=0

The teacher's own grades count as right. Each figure is a mean over prompts, then over runs.
"""

from ast import literal_eval
from dataclasses import replace
from typing import Annotated

import numpy as np
import typer

from app.scoring.learner.recipe import RECIPE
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

MEASURES = [
    "All marks, queue",
    "The machine's own",
    "All marks, random grades",
    "SVM, random grades",
]


def shares_right(answers: Class, grades: str, baselines: bool) -> list[list[float]]:
    """Counts of grades by `MEASURES`."""
    # Random responses, less those whose twin came earlier.
    draws = np.random.default_rng(answers.seed).exponential(size=len(answers.counts))
    at_random = np.argsort(draws / answers.counts)
    svm_pool = SvmPool(answers.texts, answers.counts) if baselines else None
    shares = []
    for queued in answers.teach(answers.stops(grades)):
        models, rows = [queued], at_random[: len(queued.rows)]
        if svm_pool:
            scale = np.arange(len(answers.points))
            models += [answers.fit(rows), SvmModel(svm_pool, rows, answers.teacher[rows], scale)]
        first, *others = (answers.share_right(one.predict().levels, one.rows) for one in models)
        ungraded, levels = answers.ungraded_responses(queued.rows)
        own = (queued.predict(ungraded).levels == levels).mean() if len(levels) else np.nan
        shares.append([first, own, *others])
    return shares


def main(
    file: GradedCsv,
    grades: Grades = "30,100,300",
    size: Size = 1000,
    runs: Runs = 3,
    prompts: PromptsCsv = None,
    baselines: bool = True,
    settings: Annotated[
        list[str] | None, typer.Option("--set", help="Of the recipe: NAME=VALUE.")
    ] = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    changes = (setting.split("=") for setting in settings or [])
    recipe = replace(RECIPE, **{name: literal_eval(value) for name, value in changes})
    classes = draw_classes(read_prompts(file, prompts), size, runs, Embedder(cache, encoder))
    shares = np.array(
        [shares_right(replace(one, recipe=recipe), grades, baselines) for one in classes]
    )
    print_table(
        ["Grades", *MEASURES[: shares.shape[2]]],
        [
            [stop, *(mean_and_error(values, runs) for values in by_method)]
            for stop, by_method in zip(grades.split(","), shares.transpose(1, 2, 0), strict=True)
        ],
    )


if __name__ == "__main__":
    typer.run(main)
