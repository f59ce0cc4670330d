"""The learning study: how right the marks are after each number of grades."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from rich.progress import Progress

from app.formats.errors import quoted
from app.scoring.learner.selection import PAPER_STRATEGIES, STRATEGIES
from app.simulation.diagnostics import PromptFacts, describe
from app.simulation.graded_file import BLANK, GradedFile
from app.simulation.plan import Batches, CannotSimulate, Learner, Method, Plan, Seeds
from app.simulation.runner import Embedder, run_replays
from app.simulation.savings import Savings, estimate_savings
from app.simulation.summary import Outcome, summarise
from app.simulation.trial import draw_trial

USUAL_STRATEGY = {Learner.DEFAULT: "default", Learner.SVM: "margin"}


@dataclass(frozen=True)
class Study:
    file: str
    notes: list[str]
    plan: Plan
    encoder: str | None
    savings: Savings | None
    """Of the first method. None when measured on held-out answers."""
    baseline: str
    methods: list[Outcome]
    prompts: list[PromptFacts]

    def to_json(self) -> str:
        return TypeAdapter(Study).dump_json(self).decode()


def methods_for(
    learners: Sequence[Learner], strategies: Sequence[str], seeds: Seeds, batches: Batches
) -> list[Method]:
    """Each learner with each strategy that it can use, or with its usual one if none is named."""
    for strategy in strategies:
        if strategy not in STRATEGIES:
            raise CannotSimulate(
                f"There is no strategy {quoted(strategy)}. Choose from {', '.join(STRATEGIES)}."
            )
    methods = []
    for learner in learners or [Learner.DEFAULT]:
        usable = PAPER_STRATEGIES if learner is Learner.SVM else STRATEGIES
        chosen = [name for name in strategies or [USUAL_STRATEGY[learner]] if name in usable]
        if not chosen:
            raise CannotSimulate(
                "The default strategy needs the default learner. "
                f"For the SVM, choose from {', '.join(usable)}."
            )
        methods += [Method(learner, name, seeds, batches) for name in chosen]
    return methods


def run_learning_study(
    name: str,
    graded: GradedFile,
    methods: Sequence[Method],
    plan: Plan,
    *,
    baseline_learner: Learner,
    seconds_per_answer: float,
    folder: Path,
    embedder: Embedder | None,
    jobs: int,
    progress: Progress,
) -> Study:
    """Replays `methods` and their baseline: random selection, with the same seeds and batches."""
    prompts = graded.prompts
    baseline = replace(methods[0], learner=baseline_learner, strategy="random")
    every = list(dict.fromkeys([*methods, baseline]))
    replays = run_replays(
        prompts, every, plan, folder=folder, embedder=embedder, jobs=jobs, progress=progress
    )
    names = [prompt.name for prompt in prompts]
    outcomes = {
        method: summarise(method, replays[method], replays[baseline], names, held_out=plan.held_out)
        for method in every
    }
    savings = None
    if not plan.held_out:
        trials = (draw_trial(prompt, plan, run) for prompt in prompts for run in range(plan.runs))
        written = sum(np.count_nonzero(trial.measured_rows != BLANK) for trial in trials)
        savings = estimate_savings(
            outcomes[methods[0]].curve,
            outcomes[baseline].curve,
            round(written / plan.runs),
            seconds_per_answer,
        )
    return Study(
        file=name,
        notes=graded.notes,
        plan=plan,
        encoder=embedder.encoder.name if embedder else None,
        savings=savings,
        baseline=baseline.name,
        methods=list(outcomes.values()),
        prompts=[describe(prompt) for prompt in prompts],
    )
