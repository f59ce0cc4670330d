"""Our learner and the paper's, behind the calls that a replay makes."""

from dataclasses import dataclass

from cachetools import LRUCache
from numpy.random import Generator

from app.points import UNITS_PER_POINT
from app.scoring.arrays import Flags, Ints
from app.scoring.learner.model import Model, fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.selection import PAPER_STRATEGIES, chosen_by
from app.scoring.learner.ticks import Ticker
from app.scoring.text.encoder import Embeddings
from app.simulation.plan import Learner
from app.simulation.svm import SvmModel
from app.simulation.svm_pool import SvmPool
from app.simulation.trial import Trial

MOST_CACHED_ROWS = 50_000


@dataclass(frozen=True)
class Embedded:
    """The embeddings of a trial's texts and hints; None for n-grams alone."""

    encoder: str | None = None
    texts: Embeddings | None = None
    hints: Embeddings | None = None


# Building a pool can cost more than a replay, and a prompt's runs mostly share one.
_pools: LRUCache[object, Pool | SvmPool] = LRUCache(
    MOST_CACHED_ROWS, getsizeof=lambda pool: min(len(pool.counts) + 100, MOST_CACHED_ROWS)
)


def pool_for(learner: Learner, trial: Trial, embedded: Embedded, language: str) -> Pool | SvmPool:
    hints, case_sensitive = trial.prompt.hints, trial.prompt.case_sensitive
    answers = (tuple(trial.texts), trial.counts.tobytes())
    key = (learner, answers, hints, case_sensitive, embedded.encoder, language)
    if key in _pools:
        return _pools[key]
    if learner is Learner.SVM:
        _pools[key] = SvmPool(trial.texts, trial.counts, language)
    else:
        _pools[key] = Pool(
            trial.texts,
            trial.counts,
            embeddings=embedded.texts,
            hints=hints,
            hint_embeddings=embedded.hints,
            case_sensitive=case_sensitive,
        )
    return _pools[key]


def train(pool: Pool | SvmPool, trial: Trial, rows: Ints) -> Model | SvmModel:
    levels, points = trial.teachers_level[rows], trial.prompt.points
    if isinstance(pool, SvmPool):
        return SvmModel(pool, rows, levels, points)
    return fit(pool, rows, levels, (points / UNITS_PER_POINT).tolist(), trial.readings)


def choose(
    model: Model | SvmModel,
    trial: Trial,
    strategy: str,
    available: Flags,
    count: int,
    rng: Generator,
) -> Ints:
    if isinstance(model, SvmModel):
        return PAPER_STRATEGIES[strategy](model, available, count, rng)
    return chosen_by(strategy, ticker_for(model, trial) or model, available, count, rng)


def ticker_for(model: Model | SvmModel, trial: Trial) -> Ticker | None:
    """None without a rubric. The SVM learns only totals."""
    rubric, ticks = trial.prompt.rubric, trial.teachers_ticks
    if rubric is None or ticks is None or isinstance(model, SvmModel):
        return None
    return Ticker(model, model.rows, ticks[model.rows], rubric.tally, trial.prompt.points.tolist())
