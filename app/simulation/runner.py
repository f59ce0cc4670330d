"""Runs every replay of a study on all cores, skipping those already saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from joblib import Parallel, delayed
from rich.progress import Progress

from app.scoring.text.encoder import Encoder, cached_encode
from app.simulation.graded_file import GradedPrompt
from app.simulation.learners import Embedded, pool_for
from app.simulation.plan import Learner, Method, Plan
from app.simulation.replay import Stop, replay
from app.simulation.saved_runs import SavedRuns, load_stops, save_stops
from app.simulation.trial import Trial, draw_trial

TEXTS_A_STEP = 128

Replays = list[list[list[Stop]]]
"""One method's stops, by prompt and then by run."""


@dataclass(frozen=True)
class Embedder:
    encoder: Encoder
    cache: Path

    def embed(self, trial: Trial) -> Embedded:
        texts = cached_encode(self.encoder, trial.texts, self.cache)
        hints = cached_encode(self.encoder, trial.prompt.hints.texts, self.cache)
        return Embedded(self.encoder.name, texts, hints)


@dataclass(frozen=True)
class _Job:
    trial: Trial
    paths: dict[Method, Path]

    @property
    def needs_embeddings(self) -> bool:
        return any(method.learner is Learner.DEFAULT for method in self.paths)


def run_replays(
    prompts: Sequence[GradedPrompt],
    methods: Sequence[Method],
    plan: Plan,
    *,
    folder: Path,
    embedder: Embedder | None,
    jobs: int,
    progress: Progress,
) -> dict[Method, Replays]:
    """Every method on every prompt in every run, saved in `folder`. -1 `jobs` is all cores."""
    saved = SavedRuns(folder, prompts, plan, embedder.encoder.name if embedder else None)
    pending = []
    for run in range(plan.runs):
        for prompt in prompts:
            paths = {method: saved.path(prompt, method, run) for method in methods}
            if unsaved := {m: path for m, path in paths.items() if load_stops(path) is None}:
                pending.append(_Job(draw_trial(prompt, plan, run), unsaved))
    if embedder:
        _fill_cache(embedder, [job.trial for job in pending if job.needs_embeddings], progress)

    def embedded(job: _Job) -> Embedded:
        return embedder.embed(job.trial) if embedder and job.needs_embeddings else Embedded()

    total = plan.runs * len(prompts) * len(methods)
    already_saved = total - sum(len(job.paths) for job in pending)
    if already_saved:
        progress.console.print(f"Reusing {already_saved:,} of {total:,} replays from last time.")
    bar = progress.add_task("Replaying the grading", total=total, completed=already_saved)
    calls = (delayed(_work)(job, embedded(job), plan) for job in pending)
    for finished in Parallel(jobs, return_as="generator_unordered", max_nbytes=None)(calls):
        progress.advance(bar, finished)

    def stops(prompt: GradedPrompt, method: Method, run: int) -> list[Stop]:
        path = saved.path(prompt, method, run)
        if (found := load_stops(path)) is None:
            raise FileNotFoundError(f"{path} was removed while the simulation ran")
        return found

    return {
        method: [[stops(prompt, method, run) for run in range(plan.runs)] for prompt in prompts]
        for method in methods
    }


def _fill_cache(embedder: Embedder, trials: Sequence[Trial], progress: Progress) -> None:
    texts = list(dict.fromkeys(text for trial in trials for text in trial.texts))
    bar = progress.add_task("Reading the answers", total=len(texts), visible=bool(texts))
    for start in range(0, len(texts), TEXTS_A_STEP):
        step = texts[start : start + TEXTS_A_STEP]
        cached_encode(embedder.encoder, step, embedder.cache)
        progress.advance(bar, len(step))


def _work(job: _Job, embedded: Embedded, plan: Plan) -> int:
    for method, path in job.paths.items():
        pool = pool_for(method.learner, job.trial, embedded, plan.language)
        save_stops(path, replay(job.trial, pool, method, plan.grades))
    return len(job.paths)
