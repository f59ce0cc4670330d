"""Times the step from a grade to the next answer, for our learner and others, in one run.

    uv run --group benchmarks python -m benchmarks.refit_speed asap.csv
    python -m benchmarks.refit_speed asap.csv --stretch 20000 --ours-only

Each learner chooses its own grades, one at a time, and the last 40 steps are timed on one thread.
Features are built beforehand for all. The simulator's SVM also has the whole pool's kernel ready,
which only small pools allow.
"""

import resource
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from app.scoring.arrays import Ints
from app.scoring.learner.hints import Hints
from app.scoring.learner.model import fit_items
from app.scoring.learner.queue import next_rows
from app.scoring.learner.readings import Readings
from app.scoring.learner.selection import PAPER_STRATEGIES
from app.simulation.graded_file import BLANK
from app.simulation.svm import SvmModel
from app.simulation.svm_pool import SvmPool
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Class,
    Embedder,
    GradedCsv,
    class_of,
    print_table,
    read_prompts,
)

TIMED_STEPS = 40
RANDOM_START = 10
ITEMS = 8

Pick = Callable[[Ints, np.random.Generator], Ints]
Mark = Callable[[Ints], Ints]


def ours(answers: Class) -> tuple[Pick, Mark]:
    available = answers.pool.counts > 0
    return (
        lambda rows, rng: next_rows(answers.fit(rows), available, 1, rng),
        lambda rows: answers.fit(rows).predict().levels,
    )


def with_reader(answers: Class) -> tuple[Pick, Mark]:
    """Made-up readings with eight ticks, which are right four times in five."""
    rng, size = np.random.default_rng(0), len(answers.texts)
    levels = np.where(rng.random(size) < 0.75, answers.teacher, rng.permutation(answers.teacher))
    readings = Readings(
        "reader", levels, rng.uniform(0.5, 1, size), rng.integers(2, size=(size, ITEMS)) * 1.0
    )
    return ours(answers.with_readings((readings,)))


def with_items(answers: Class) -> tuple[Pick, Mark]:
    """Eight made-up rubric items. All are refitted and ticked, and the least sure one picks."""
    wordings = tuple(answers.texts[:ITEMS])
    pool = replace(answers, hints=Hints(items=wordings)).pool
    ticks = (answers.teacher[:, None] > np.arange(ITEMS) % answers.teacher.max()).astype(np.int64)

    def pick(rows: Ints, rng: np.random.Generator) -> Ints:
        models = fit_items(pool, rows, ticks[rows])
        least_sure = min(models, key=lambda model: model.predict().confidence.mean())
        return next_rows(least_sure, pool.counts > 0, 1, rng)

    def mark(rows: Ints) -> Ints:
        ticked = [model.predict().levels for model in fit_items(pool, rows, ticks[rows])]
        return np.sum(ticked[: answers.teacher.max()], axis=0)

    return pick, mark


def papers_svm(answers: Class) -> tuple[Pick, Mark]:
    pool, available = SvmPool(answers.texts, answers.counts), answers.counts > 0

    def train(rows: Ints) -> SvmModel:
        return SvmModel(pool, rows, answers.teacher[rows], np.arange(len(answers.points)))

    return (
        lambda rows, rng: PAPER_STRATEGIES["margin"](train(rows), available, 1, rng),
        lambda rows: train(rows).predict().levels,
    )


def library_svm(answers: Class) -> tuple[Pick, Mark]:
    """The paper's features and margin sampling, on scikit-learn's SVM as it comes."""
    features = SvmPool(answers.texts, answers.counts).features

    def train(rows: Ints) -> LinearSVC:
        return LinearSVC(random_state=0).fit(features[rows], answers.teacher[rows])

    def pick(rows: Ints, _: np.random.Generator) -> Ints:
        outputs = train(rows).decision_function(features)
        if outputs.ndim == 1:
            outputs = np.column_stack([-outputs, outputs])
        margins = np.diff(np.sort(outputs, axis=1)[:, -2:], axis=1)[:, 0]
        margins[rows] = np.inf
        return margins.argmin(keepdims=True)

    return pick, lambda rows: train(rows).predict(features)


def scikit_activeml(answers: Class) -> tuple[Pick, Mark]:
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    # Dense, as its query takes no sparse matrix; words that one answer holds would only slow it.
    features = TfidfVectorizer(min_df=2).fit_transform(answers.texts).toarray()
    classes = np.arange(len(answers.points))
    classifier = SklearnClassifier(LogisticRegression(), classes=classes, random_state=0)
    sampling = UncertaintySampling(random_state=0)

    def labels(rows: Ints) -> np.ndarray:
        known = np.full(len(features), np.nan)
        known[rows] = answers.teacher[rows]
        return known

    return (
        lambda rows, _: sampling.query(features, labels(rows), classifier),
        lambda rows: classifier.fit(features, labels(rows)).predict(features).astype(np.int64),
    )


def stretched(answers: Class, size: int) -> Class:
    """A larger class, for timing only: each answer is the halves of two with the same grade."""
    rng = np.random.default_rng(0)
    starts = rng.integers(len(answers.texts), size=size)
    ends = [rng.choice(np.flatnonzero(answers.teacher == answers.teacher[row])) for row in starts]
    halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in answers.texts]
    texts = [halves[start][0] + halves[end][1] for start, end in zip(starts, ends, strict=True)]
    real = answers.embed(answers.texts)
    blended = dict(zip(texts, (real[starts] + real[ends]) / 2, strict=True))
    teacher = answers.teacher[starts]
    return replace(
        answers,
        texts=texts,
        teacher=teacher,
        deserved=np.eye(len(answers.points), dtype=np.int64)[teacher],
        embed=lambda wanted: np.array([blended[text] for text in wanted]),
    )


def measure(
    learner: Callable[[Class], tuple[Pick, Mark]], answers: Class, grades: int
) -> list[float]:
    rng = np.random.default_rng(0)
    started = time.process_time()
    pick, mark = learner(answers)
    building = time.process_time() - started
    rows = rng.choice(len(answers.texts), RANDOM_START, replace=False)
    # An SVM cannot start from one level.
    rows = np.union1d(rows, np.unique(answers.teacher, return_index=True)[1])
    clocks = []
    while len(rows) < grades:
        before = time.process_time(), time.perf_counter()
        rows = np.append(rows, pick(rows, rng))
        clocks.append((time.process_time() - before[0], time.perf_counter() - before[1]))
    cpu, wall = 1000 * np.array(clocks[-TIMED_STEPS:]).T
    started = time.process_time()
    marks = mark(rows)
    marking = 1000 * (time.process_time() - started)
    steps = [np.median(cpu), np.quantile(cpu, 0.95), np.median(wall)]
    return [*steps, marking, building, answers.share_right(marks, rows)]


def main(
    file: GradedCsv,
    grades: int = 300,
    size: Annotated[int, typer.Option(help="The most real answers in a class.")] = 2000,
    stretch: Annotated[int, typer.Option(help="Make this many from the first prompt's.")] = 0,
    first: Annotated[int, typer.Option(help="How many of the prompts to use.")] = 3,
    ours_only: bool = False,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    learners = {"Markbound": ours, "With a reader": with_reader}
    if not stretch:
        learners["With 8 rubric items"] = with_items
    if not ours_only:
        learners["scikit-activeml"] = scikit_activeml
        learners["Paper's SVM, LinearSVC"] = library_svm
        learners["Paper's SVM, N x N kernel ready"] = papers_svm
    figures = defaultdict(list)
    with threadpool_limits(1):
        # Each gets a copy of the class, and so a pool with nothing cached.
        for prompt in read_prompts(file)[: 1 if stretch else first]:
            responses = np.flatnonzero(prompt.text_of != BLANK)[:size]
            answers = class_of(prompt, responses, Embedder(cache))
            answers.embed(answers.texts)
            answers = stretched(answers, stretch) if stretch else answers
            for name, learner in learners.items():
                figures[name].append(measure(learner, replace(answers), grades))

    header = ["Learner", "Step, median CPU ms", "95th percentile", "Median wall ms"]
    rows = []
    for name, found in figures.items():
        *times, right = np.mean(found, axis=0)
        rows.append([name, *(f"{each:.1f}" for each in times), "" if stretch else f"{right:.3f}"])
    print_table([*header, "Refit and mark all, CPU ms", "Features, CPU s", "Marks right"], rows)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    typer.run(main)
