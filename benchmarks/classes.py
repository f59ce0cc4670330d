"""What the learner's benchmarks share: classes drawn from a graded file, and a teacher to teach.

Blank answers are left out, since a rule marks them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from platformdirs import user_cache_path

from app.points import UNITS_PER_POINT
from app.scoring.arrays import Flags, Floats, Ints
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import Model, fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.queue import next_rows
from app.scoring.learner.readings import Readings
from app.scoring.learner.recipe import RECIPE, Recipe
from app.scoring.text.encoder import DEFAULT_ENCODER, Embeddings, cached_encode, load_encoder
from app.simulation.graded_file import BLANK, GradedPrompt, read_graded_file, read_hints

DEFAULT_CACHE = user_cache_path("markbound") / "embeddings"

GradedCsv = Annotated[Path, typer.Argument(help="A fully graded long CSV.", exists=True)]
PromptsCsv = Annotated[Path | None, typer.Option(help="Questions and references, used as hints.")]
Cache = Annotated[Path, typer.Option(help="The folder that keeps embeddings between runs.")]
EncoderName = Annotated[str, typer.Option(help="A model, a folder, or none for n-grams alone.")]
Size = Annotated[int, typer.Option(help="The most answers in a class.")]
Runs = Annotated[int, typer.Option(help="Classes drawn for each prompt.")]
Grades = Annotated[str, typer.Option(help="Counts of grades, such as 30,100, or a share: 0.33.")]

_encoder = cache(load_encoder)


@dataclass(frozen=True)
class Embedder:
    cache: Path = DEFAULT_CACHE
    encoder: str = DEFAULT_ENCODER

    def __call__(self, texts: Sequence[str]) -> Embeddings | None:
        if self.encoder == "none":
            return None
        return cached_encode(_encoder(self.encoder), texts, self.cache)


@dataclass(frozen=True)
class Class:
    """Some responses to one prompt, as one row for each set of twins."""

    prompt: str
    texts: list[str]
    hints: Hints
    points: list[float]
    teacher: Ints
    """The level that the teacher gives a row: that of its first response."""
    deserved: Ints
    """Rows by levels: how many of the row's responses were scored at each."""
    embed: Embedder
    seed: int
    readings: tuple[Readings, ...] = ()
    recipe: Recipe = RECIPE

    @cached_property
    def counts(self) -> Ints:
        return self.deserved.sum(axis=1)

    @cached_property
    def pool(self) -> Pool:
        return Pool(
            self.texts,
            self.counts,
            embeddings=self.embed(self.texts),
            hints=self.hints,
            hint_embeddings=self.embed(self.hints.texts),
            recipe=self.recipe,
        )

    def with_readings(self, readings: tuple[Readings, ...]) -> "Class":
        """The same class, which shares its pool."""
        other = replace(self, readings=readings)
        vars(other)["pool"] = self.pool
        return other

    def fit(self, rows: Ints) -> Model:
        return fit(self.pool, rows, self.teacher[rows], self.points, self.readings)

    def teach(self, stops: Iterable[int], available: Flags | None = None) -> Iterator[Model]:
        """The model at each count of grades, given one at a time as the queue asks for them."""
        available = self.counts > 0 if available is None else available
        model = self.fit(np.empty(0, dtype=np.int64))
        for stop in stops:
            while len(model.rows) < min(stop, available.sum()):
                rng = np.random.default_rng([self.seed, len(model.rows)])
                model = self.fit(np.append(model.rows, next_rows(model, available, 1, rng)))
            yield model

    def stops(self, grades: str) -> list[int]:
        numbers = map(float, grades.split(","))
        return [round(n * self.counts.sum() if n < 1 else n) for n in numbers]

    def ungraded(self, rows: Ints) -> Ints:
        """`deserved`, without the graded rows."""
        deserved = self.deserved.copy()
        deserved[rows] = 0
        return deserved

    def ungraded_responses(self, rows: Ints) -> tuple[Ints, Ints]:
        """The row and the true level of each."""
        deserved = self.ungraded(rows)
        return np.divmod(np.repeat(np.arange(deserved.size), deserved.ravel()), len(self.points))

    def share_right(self, marks: Ints, rows: Ints) -> float:
        """Of all responses. A twin whose score differs from its graded twin's is wrong."""
        marks = marks.copy()
        marks[rows] = self.teacher[rows]
        return float(self.deserved[np.arange(len(marks)), marks].sum() / self.counts.sum())


def read_prompts(file: Path, prompts: Path | None = None) -> list[GradedPrompt]:
    hints = read_hints(prompts.read_bytes()) if prompts else None
    return read_graded_file(file.read_bytes(), hints=hints).prompts


def class_of(prompt: GradedPrompt, responses: Ints, embed: Embedder, seed: int = 0) -> Class:
    texts, first, row_of = np.unique(
        prompt.text_of[responses], return_index=True, return_inverse=True
    )
    deserved = np.zeros((len(texts), len(prompt.points)), dtype=np.int64)
    np.add.at(deserved, (row_of, prompt.levels[responses]), 1)
    return Class(
        prompt.name,
        [prompt.texts[text] for text in texts],
        prompt.hints,
        (prompt.points / UNITS_PER_POINT).tolist(),
        prompt.levels[responses[first]],
        deserved,
        embed,
        seed,
        prompt.readings_of(texts),
    )


def draw_classes(
    prompts: Sequence[GradedPrompt], size: int, runs: int, embed: Embedder, first_seed: int = 0
) -> Iterator[Class]:
    """Run by run, a class for each prompt: from its training split, if it has one that large."""
    for seed in range(first_seed, first_seed + runs):
        for number, prompt in enumerate(prompts):
            answered = prompt.text_of != BLANK
            training = answered & ~prompt.for_testing
            responses = np.flatnonzero(training if training.sum() >= size else answered)
            drawn = np.random.default_rng([seed, number]).permutation(responses)[:size]
            yield class_of(prompt, drawn, embed, seed)


def mean_and_error(values: Floats, runs: int) -> str:
    """The mean of values in `draw_classes` order, with its standard error over the runs."""
    by_run = np.nanmean(np.reshape(values, (runs, -1)), axis=1)
    error = f" ± {by_run.std(ddof=1) / np.sqrt(runs):.4f}" if runs > 1 else ""
    return f"{by_run.mean():.4f}{error}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|")
    print()
