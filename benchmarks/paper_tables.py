"""Reruns Horbach and Palmer's tables (BEA 2016) at their protocol, with our default beside them.

    python -m benchmarks.paper_tables asap.csv --out FOLDER [--part paper|ours] [--runs 10]

The file is ASAP-SAS as a long CSV with `prompt`, `answer`, `score` and `split`. The tables go to
stdout as Markdown. Run it again to carry on after an interruption.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
import typer

from app.scoring.arrays import Floats
from app.scoring.metrics import class_imbalance
from app.scoring.text.encoder import DEFAULT_ENCODER, load_encoder
from app.simulation.curves import curves, papers_reduction
from app.simulation.graded_file import GradedPrompt, read_graded_file
from app.simulation.plan import Batches, Learner, Method, Plan, Seeds
from app.simulation.progress import StderrProgress
from app.simulation.runner import Embedder, Replays, run_replays

UNCERTAINTY = ["entropy", "margin", "boosted-entropy"]
SELECTION = [*UNCERTAINTY, "diversity", "representativeness"]
SMALL_SEEDS = [Seeds.ONE_PER_LEVEL, Seeds.RANDOM]
CURVE_GRADES = [20, 40, 100, 200, 300]
CENTROIDS = Method(Learner.SVM, "centroids", Seeds.NONE, Batches.AFRESH)


class Part(StrEnum):
    PAPER = "paper"
    OURS = "ours"


@dataclass(frozen=True)
class Condition:
    """A row of the paper's tables, with the mean error reductions that it prints, in %."""

    name: str
    seeds: list[Seeds]
    batches: Batches
    published: list[float]

    def methods(self, strategy: str, learner: Learner = Learner.SVM) -> list[Method]:
        return [Method(learner, strategy, seeds, self.batches) for seeds in self.seeds]

    @property
    def strategies(self) -> list[str]:
        return SELECTION[: len(self.published)]


EQUAL, RANDOM, *_ = CONDITIONS = [
    Condition(
        "One seed a class", SMALL_SEEDS[:1], Batches.GROWING, [3.25, 4.65, 4.71, -13.38, -7.69]
    ),
    Condition("Random seeds", SMALL_SEEDS[1:], Batches.GROWING, [1.37, 2.64, 3.13, -18.02, -6.89]),
    Condition("20 random seeds", [Seeds.RANDOM_20], Batches.GROWING, [1.45, 2.72, 2.57]),
    Condition("Batches of 20", SMALL_SEEDS, Batches.TWENTY, [-0.53, 3.19, 1.53]),
]
PAPER_METHODS = [
    CENTROIDS,
    *(
        method
        for condition in CONDITIONS
        for strategy in ["random", *condition.strategies]
        for method in condition.methods(strategy)
    ),
]

SVM_RANDOM, OURS_RANDOM, OURS = SYSTEMS = [
    ("random", Learner.SVM),
    ("random", Learner.DEFAULT),
    ("default", Learner.DEFAULT),
]
OWN_START = Method()
OUR_METHODS = [
    OWN_START,
    *(method for row in (EQUAL, RANDOM) for system in SYSTEMS for method in row.methods(*system)),
]


@dataclass(frozen=True)
class Results:
    prompts: list[GradedPrompt]
    replays: dict[Method, Replays]

    def kappa(self, methods: Sequence[Method]) -> Floats:
        """Prompts by runs by grades, averaged over `methods`."""
        each = [curves(self.replays[method], lambda stop: stop.linear_kappa) for method in methods]
        return np.asarray(np.mean(each, axis=0))

    def reduction(
        self,
        baseline: Sequence[Method],
        methods: Sequence[Method],
        prompts: slice = slice(None),
        grades: slice | list[int] = slice(None),
    ) -> str:
        found = papers_reduction(
            self.kappa(baseline)[prompts][..., grades], self.kappa(methods)[prompts][..., grades]
        )
        value, error = 100 * np.array([found.value, found.standard_error], dtype=np.float64)
        return f"{value:.1f} ± {error:.1f}"

    def by_prompt(self, title: str, columns: dict[str, tuple[list[Method], list[Method]]]) -> None:
        rows = [
            [
                prompt.name,
                f"{class_imbalance(np.bincount(prompt.levels)):.2f}",
                *(self.reduction(*pair, slice(index, index + 1)) for pair in columns.values()),
            ]
            for index, prompt in enumerate(self.prompts)
        ]
        print_table(title, ["Prompt", "Imbalance", *columns], rows)

    def learning_curves(self, methods: Iterable[Method]) -> None:
        rows = []
        for method in methods:
            by_run = self.kappa([method]).mean(axis=0)[:, np.subtract(CURVE_GRADES, 1)]
            errors = by_run.std(axis=0, ddof=1) / np.sqrt(len(by_run))
            cells = map("{:.3f} ± {:.3f}".format, by_run.mean(axis=0), errors)
            rows.append([method.name, method.seeds, *cells])
        print_table("Linear kappa", ["Method", "Seeds", *map(str, CURVE_GRADES)], rows)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for cells in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join([*cells, *[""] * (len(header) - len(cells))]), "|")


def retrainings(batches: Batches) -> list[int]:
    """Positions on a curve at which the model was retrained."""
    return sorted({batches.next_stop(grades) - 1 for grades in range(Plan().grades)})


def print_paper_tables(results: Results) -> None:
    for title, by_retraining in [("every number of grades", False), ("every retraining", True)]:
        rows = []
        for row in CONDITIONS:
            grades = retrainings(row.batches) if by_retraining else slice(None)
            found = [
                results.reduction(row.methods("random"), row.methods(strategy), grades=grades)
                for strategy in row.strategies
            ]
            rows.append([row.name, *map("{} ({})".format, found, row.published)])
        print_table(f"Error reduction in %, over {title} (paper's)", ["", *SELECTION], rows)

    columns = {name: (EQUAL.methods("random"), EQUAL.methods(name)) for name in SELECTION}
    columns["centroids"] = (RANDOM.methods("random"), [CENTROIDS])
    results.by_prompt("Error reduction by prompt, one seed a class", columns)
    print("\nCentroids over all prompts:", results.reduction(*columns["centroids"]))
    results.learning_curves(
        [*(m for name in ["random", *SELECTION] for m in EQUAL.methods(name)), CENTROIDS]
    )


def print_our_tables(results: Results) -> None:
    parts = {
        "Learner": (SVM_RANDOM, OURS_RANDOM),
        "Queue": (OURS_RANDOM, OURS),
        "Both": (SVM_RANDOM, OURS),
    }

    def pairs(row: Condition) -> dict[str, tuple[list[Method], list[Method]]]:
        return {name: (row.methods(*a), row.methods(*b)) for name, (a, b) in parts.items()}

    rows = {row.name: pairs(row) for row in (EQUAL, RANDOM)}
    rows["The queue's own start"] = {
        name: (before, after if name == "Learner" else [OWN_START])
        for name, (before, after) in pairs(RANDOM).items()
    }
    table = [
        [
            name,
            *(results.reduction(*pair) for pair in row.values()),
            results.reduction(*row["Both"], grades=retrainings(Batches.GROWING)),
        ]
        for name, row in rows.items()
    ]
    print_table("Our error reduction in %", ["", *parts, "Both, over every retraining"], table)
    results.by_prompt("Our error reduction by prompt, one seed a class", pairs(EQUAL))
    results.learning_curves([*(m for system in SYSTEMS for m in EQUAL.methods(*system)), OWN_START])


def main(
    file: Path,
    out: Path = Path("paper-tables"),
    part: Part | None = None,
    runs: int = 10,
    jobs: int = -1,
    embeddings_cache: Path | None = None,
) -> None:
    prompts = read_graded_file(file.read_bytes()).prompts

    def results(methods: list[Method], embedder: Embedder | None) -> Results:
        plan = Plan(runs=runs, held_out=True)
        with StderrProgress() as progress:
            replays = run_replays(
                prompts, methods, plan, folder=out, embedder=embedder, jobs=jobs, progress=progress
            )
        return Results(prompts, replays)

    if part is not Part.OURS:
        print_paper_tables(results(PAPER_METHODS, None))
    if part is not Part.PAPER:
        embedder = Embedder(load_encoder(DEFAULT_ENCODER), embeddings_cache or out)
        print_our_tables(results(OUR_METHODS, embedder))


if __name__ == "__main__":
    typer.run(main)
