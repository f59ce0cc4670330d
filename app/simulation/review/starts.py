"""The marks that a review starts from: another system's, or our model's after teaching."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from app.points import UNITS_PER_POINT
from app.scoring.arrays import NO_LEVEL, Ints, MarkTable, Source
from app.scoring.learner.hints import NO_HINTS, Hints
from app.scoring.learner.model import Model, fit
from app.scoring.learner.pool import Pool
from app.scoring.learner.queue import next_rows
from app.scoring.review.external import History, OtherSystem, calibrate
from app.scoring.review.rehearsal import graded
from app.scoring.text.encoder import cached_encode
from app.simulation.review.exam_file import ExamFile
from app.simulation.runner import Embedder


@dataclass(frozen=True)
class Start:
    table: MarkTable
    truth: Ints
    other: OtherSystem | None


def with_other_system(exam: ExamFile, history_share: float, rng: np.random.Generator) -> Start:
    """Some students become the history; the rest are the exam."""
    set_aside = min(round(history_share * exam.students), exam.students - 1)
    past = np.isin(exam.student, rng.choice(exam.students, set_aside, replace=False))
    pairs = past & (exam.predicted != NO_LEVEL)
    history = History(
        exam.student[pairs], exam.prompt[pairs], exam.predicted[pairs], exam.truth[pairs]
    )
    rows = np.flatnonzero(~past)
    other = OtherSystem(exam.predicted[rows], calibrate(history, exam.scales))
    table = _unmarked(exam, rows)
    marked = other.predicted != NO_LEVEL
    table.level[marked], table.source[marked] = other.predicted[marked], Source.EXTERNAL
    return Start(other.update(table), exam.truth[rows], other)


class Teaching:
    """Plays the teacher through the default queue. Each prompt's pool serves every run."""

    def __init__(
        self, exam: ExamFile, hints: Mapping[str, Hints], embedder: Embedder | None
    ) -> None:
        self.exam = exam
        self._pools = []
        for at, name in enumerate(exam.prompts):
            rows = np.flatnonzero((exam.prompt == at) & ~exam.blank)
            firsts, text_of, counts = np.unique(
                exam.group[rows], return_inverse=True, return_counts=True
            )
            texts, its_hints = [exam.texts[row] for row in firsts], hints.get(name, NO_HINTS)
            if not texts:
                continue
            embeddings, hint_embeddings = (
                cached_encode(embedder.encoder, each, embedder.cache) if embedder else None
                for each in (texts, its_hints.texts)
            )
            pool = Pool(
                texts,
                counts,
                embeddings=embeddings,
                hints=its_hints,
                hint_embeddings=hint_embeddings,
                case_sensitive=exam.case_sensitive,
            )
            self._pools.append((exam.scales[at], rows, firsts, text_of, pool))

    def start(self, grades: int, rng: np.random.Generator) -> Start:
        table = _unmarked(self.exam, np.arange(len(self.exam.truth)))
        taught: list[int] = []
        for scale, rows, firsts, text_of, pool in self._pools:
            model = _teach(pool, self.exam.truth[firsts], scale, grades, rng)
            taught.extend(firsts[model.rows])
            if model.ready:
                prediction = model.predict()
                table.level[rows], table.source[rows] = prediction.levels[text_of], Source.MODEL
                table.probabilities[rows, : len(scale)] = prediction.probabilities[text_of]
        table = graded(table, np.array(taught, dtype=np.int64), self.exam.truth)
        return Start(table, self.exam.truth, None)


def rows_only(start: Start) -> Start:
    """The same start without what a student's other marks say: confusion rows, as published."""
    if start.other is None:
        return start
    fitted = start.other.calibration
    flat = replace(fitted, pull=0.0, loadings=np.zeros_like(fitted.loadings))
    other = replace(start.other, calibration=flat)
    return Start(other.update(start.table), start.truth, other)


def _teach(pool: Pool, truth: Ints, scale: Ints, grades: int, rng: np.random.Generator) -> Model:
    points = (scale / UNITS_PER_POINT).tolist()
    rows = np.zeros(0, dtype=np.int64)
    model = fit(pool, rows, truth[rows], points)
    for _ in range(min(grades, len(pool))):
        rows = np.append(rows, next_rows(model, np.ones(len(pool), dtype=bool), 1, rng))
        model = fit(pool, rows, truth[rows], points)
    return model


def _unmarked(exam: ExamFile, rows: Ints) -> MarkTable:
    """Those responses before any marking, but for the rule on blanks."""
    students, student = np.unique(exam.student[rows], return_inverse=True)
    sizes, blank = np.array([len(scale) for scale in exam.scales]), exam.blank[rows]
    possible = np.where(blank, 1, sizes[exam.prompt[rows]])[:, None]
    return MarkTable(
        response=rows,
        student=student,
        prompt=exam.prompt[rows],
        group=exam.group[rows],
        level=np.where(blank, 0, NO_LEVEL),
        source=np.where(blank, Source.RULE, Source.NONE),
        probabilities=(np.arange(sizes.max()) < possible) / possible,
        scales=exam.scales,
        students=len(students),
    )
