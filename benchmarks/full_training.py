"""Agreement on a file's test split, after learning from every grade of its training split.

python -m benchmarks.full_training asap.csv
"""

import time

import numpy as np
import typer

from app.scoring.learner.model import fit
from app.scoring.metrics import exact_agreement, quadratic_kappa
from app.scoring.text.encoder import DEFAULT_ENCODER
from app.simulation.graded_file import BLANK, GradedPrompt
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Embedder,
    EncoderName,
    GradedCsv,
    class_of,
    print_table,
    read_prompts,
)


def measure(prompt: GradedPrompt, embed: Embedder) -> list[float | None]:
    answered = np.flatnonzero(prompt.text_of != BLANK)
    answers = class_of(prompt, answered, embed)
    rows, levels, testing = (
        each[answered] for each in (prompt.text_of, prompt.levels, prompt.for_testing)
    )
    if not testing.any():
        raise typer.BadParameter(f"Prompt {prompt.name} has no test split.")
    graded, first = np.unique(rows[~testing], return_index=True)
    pool = answers.pool
    started = time.process_time()
    model = fit(pool, graded, levels[~testing][first], answers.points)
    marks = model.predict(rows[testing]).levels
    seconds = time.process_time() - started
    points = np.array(answers.points)
    pair = points[levels[testing]], points[marks]
    return [quadratic_kappa(*pair), exact_agreement(*pair), seconds]


def main(
    file: GradedCsv, encoder: EncoderName = DEFAULT_ENCODER, cache: Cache = DEFAULT_CACHE
) -> None:
    prompts = read_prompts(file)
    figures = np.array([measure(prompt, Embedder(cache, encoder)) for prompt in prompts], float)
    names = [*(prompt.name for prompt in prompts), "Mean"]
    print_table(
        ["Prompt", "QWK", "Exact agreement", "CPU seconds, cold cache"],
        [
            [name, *(f"{value:.3f}" for value in values)]
            for name, values in zip(names, [*figures, figures.mean(axis=0)], strict=True)
        ],
    )


if __name__ == "__main__":
    typer.run(main)
