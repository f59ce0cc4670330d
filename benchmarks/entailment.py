"""What the entailment model adds, where questions have reference answers.

    python -m benchmarks.entailment scientsbank.csv scientsbank.prompts.csv

Its judgements are cached beside the embeddings. It needs the torch extra where the hub has no ONNX
file for the model.
"""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import typer

from app.scoring.learner.readings import Readings
from app.scoring.text.encoder import cached_encode
from app.scoring.text.entailment import Entailment
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Class,
    Embedder,
    GradedCsv,
    Grades,
    Runs,
    draw_classes,
    mean_and_error,
    print_table,
    read_prompts,
)


class CachedEntailment(Entailment):
    def __init__(self, cache: Path) -> None:
        super().__init__()
        self.cache = cache

    def judge(self, answers, reference):
        judge = super().judge
        as_encoder = SimpleNamespace(
            name=f"{self.name}\0{reference}",
            encode=lambda texts: judge(texts, reference).astype(np.float16),
        )
        return cached_encode(as_encoder, answers, self.cache).astype(np.float64)


def shares_right(answers: Class, grades: str) -> list[float]:
    models = answers.teach(answers.stops(grades))
    return [answers.share_right(model.predict().levels, model.rows) for model in models]


def main(
    file: GradedCsv,
    prompts: Path,
    grades: Grades = "0.333",
    runs: Runs = 3,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    model, shares = CachedEntailment(cache), []
    for answers in draw_classes(read_prompts(file, prompts), 1000, runs, Embedder(cache)):
        merit = model.merit(answers.texts, answers.hints.references)
        read = answers.with_readings((Readings.of_merit(model.name, merit),))
        shares.append([shares_right(answers, grades), shares_right(read, grades)])
    print_table(
        ["Grades", "With the reference", "And the entailment model"],
        [
            [stop, *(mean_and_error(values, runs) for values in both)]
            for stop, both in zip(grades.split(","), np.transpose(shares, (2, 1, 0)), strict=True)
        ],
    )


if __name__ == "__main__":
    typer.run(main)
