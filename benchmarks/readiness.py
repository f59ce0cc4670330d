"""Grade until the exam says that it is ready, and see whether it is.

python -m benchmarks.readiness asap.csv [--exams 40] [--readings asap.readings.csv]
python -m benchmarks.readiness powergrading.csv --same-students --cuts 0.6,0.8,0.9
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from app.exams.models import Prompt
from app.marks.progress import PromptProgress
from app.points import UNITS_PER_POINT
from app.scoring.arrays import NO_LEVEL, Ints, MarkTable, Source
from app.scoring.learner.flags import is_suspect
from app.scoring.learner.forecast import forecast
from app.scoring.learner.model import Model
from app.scoring.overall import SumRule, in_lowest_band, overall, plain_sum
from app.scoring.review.readiness import Risk, Standard, path_to, risk_of, stakes_for
from app.scoring.review.rehearsal import graded, rehearse
from app.scoring.review.reward import DEFAULT_STRATEGY, strategy_named
from app.scoring.review.scenarios import Case
from app.simulation.graded_file import BLANK, GradedPrompt, read_graded_file
from app.simulation.readings_file import with_readings
from benchmarks.classes import Class, Embedder, GradedCsv, class_of, print_table

STANDARD = Standard()
BETWEEN_FITS = 0.02
"""The share of the distinct answers that is reviewed between refits. The service refits always."""


@dataclass(frozen=True)
class Exam:
    """Its table runs question by question, with a row for each student."""

    classes: list[Class]
    text_of: Ints
    """Questions by students: the row in that question's pool."""
    truth: Ints
    rule: SumRule
    seed: int

    def table(self, models: list[Model]) -> MarkTable:
        prompts, students = self.text_of.shape
        prompt = np.repeat(np.arange(prompts), students)
        chances = np.zeros((prompts * students, max(len(one.points) for one in self.classes)))
        level, by_hand = np.full(len(chances), NO_LEVEL), []
        for at, (model, text_of) in enumerate(zip(models, self.text_of, strict=True)):
            marks = model.predict()
            level[prompt == at] = marks.levels[text_of]
            chances[prompt == at, : len(model.points)] = marks.probabilities[text_of]
            by_hand += (at * students + np.unique(text_of, return_index=True)[1][model.rows],)
        table = MarkTable(
            response=np.arange(len(level)),
            student=np.tile(np.arange(students), prompts),
            prompt=prompt,
            group=prompt * students + self.text_of.ravel(),
            level=level,
            source=np.full(len(level), Source.MODEL),
            probabilities=chances,
            scales=tuple(np.int64(np.array(c.points) * UNITS_PER_POINT) for c in self.classes),
            students=students,
        )
        return graded(table, np.concatenate(by_hand), self.given)

    @property
    def given(self) -> Ints:
        """What the teacher gives, which is the same for twins."""
        pairs = zip(self.classes, self.text_of, strict=True)
        return np.concatenate([one.teacher[text_of] for one, text_of in pairs])

    def outcome(self, table: MarkTable) -> tuple[float, float]:
        """In truth: the shares wrong, and wrongly failed."""
        if self.rule.grid is None:
            return float(np.mean(table.level != self.truth)), 0.0
        given, earned = (
            overall(one, self.rule) for one in (table, replace(table, level=self.truth))
        )
        failed = in_lowest_band(table, self.rule, given) & ~in_lowest_band(table, self.rule, earned)
        return float(np.mean(given != earned)), float(failed.mean())


def draw_exam(
    prompts: list[GradedPrompt], questions: int | None, size: int, cuts: list[float], seed: int
) -> Exam:
    """With `questions`, answers are paired into students at random, or for odd seeds by score."""
    rng = np.random.default_rng(seed)
    if questions is None:
        complete = np.flatnonzero(np.all([one.text_of != BLANK for one in prompts], axis=0))
        drawn = [rng.permutation(complete)[:size]] * len(prompts)
    else:
        prompts = [prompts[at] for at in rng.permutation(len(prompts))[:questions]]
        drawn = []
        for one in prompts:
            usable = one.readings[0].counted if one.readings else one.text_of != BLANK
            some = rng.permutation(np.flatnonzero(usable))[:size]
            ability = one.levels[some] * (seed % 2) + rng.normal(size=len(some))
            drawn.append(some[np.argsort(ability)])
    pairs = list(zip(prompts, drawn, strict=True))
    classes = [class_of(one, some, Embedder(), seed) for one, some in pairs]
    top = sum(one.points[-1] for one in classes)
    starts = np.unique([math.ceil(cut * top - 1e-9) * UNITS_PER_POINT for cut in cuts])
    return Exam(
        classes,
        np.array([np.unique(one.text_of[some], return_inverse=True)[1] for one, some in pairs]),
        np.concatenate([one.levels[some] for one, some in pairs]),
        replace(plain_sum(len(prompts)), cuts=starts.astype(np.int64)),
        seed,
    )


def lessons(one: Class) -> Iterator[Model]:
    """The model after each grade, from its first marks until the service would stop teaching."""
    for model in one.teach(range(1, len(one.texts) + 1)):
        if model.ready:
            yield model
            answers, by_hand = int(one.counts.sum()), int(one.counts[model.rows].sum())
            counts = (answers, len(model.rows), by_hand, answers - by_hand, 0, 0, 0)
            if PromptProgress(Prompt(), *counts, None, forecast(model)).is_taught:
                return


def reviewed(exam: Exam, models: list[Model], name: str) -> Iterator[tuple[MarkTable, Risk]]:
    size = math.ceil(BETWEEN_FITS * sum(len(one.texts) for one in exam.classes))
    while True:
        table = exam.table(models)
        yield table, (risk := risk_of(Case(table, exam.rule), STANDARD))
        if table.settled.all():
            return
        strategy = strategy_named(name, stakes_for(risk, STANDARD))
        flags = [m.predict().flags[rows] for m, rows in zip(models, exam.text_of, strict=True)]
        first = np.flatnonzero(is_suspect(np.concatenate(flags), table.level) & ~table.settled)
        first = first[np.unique(table.group[first], return_index=True)[1]][:size]
        after, rest = graded(table, first, exam.given), size - len(first)
        (after,) = rehearse(after, exam.rule, strategy, exam.seed, exam.given, [rest], batch=size)
        new = ((after.source == Source.HUMAN) & ~table.settled).reshape(exam.text_of.shape)
        models = [
            one.fit(np.append(model.rows, text_of[rows])) if rows.any() else model
            for one, model, text_of, rows in zip(
                exam.classes, models, exam.text_of, new, strict=True
            )
        ]


class Run(NamedTuple):
    questions: int
    share: float
    """Of the answers that were graded."""
    wrong: float
    failed: float
    errors: tuple[float, float, float]
    """Of the forecast share wrong: at the first marks, after teaching, and on average in review."""
    estimate: float
    """The grades said to be needed after teaching, over those that were."""


def play(exam: Exam, strategy: str) -> Run:
    def error(table: MarkTable, risk: Risk) -> float:
        return risk.wrong / risk.of - exam.outcome(table)[0]

    first, taught = zip(
        *((m[0], m[-1]) for m in map(list, map(lessons, exam.classes))), strict=True
    )
    early = exam.table(list(first))
    errors, start = [error(early, risk_of(Case(early, exam.rule), STANDARD))], None
    for table, risk in reviewed(exam, list(taught), strategy):
        errors.append(error(table, risk))
        grades = int(np.sum(table.source == Source.HUMAN))
        start = start or (grades, path_to(Case(table, exam.rule), STANDARD, risk).grades[-1])
        if risk.is_met():
            break
    return Run(
        len(exam.classes),
        grades / len(exam.truth),
        *exam.outcome(table),
        (errors[0], errors[1], float(np.abs(errors[1:]).mean())),
        (start[1] + 1) / (grades - start[0] + 1),
    )


def summary(name: object, runs: list[Run]) -> list[object]:
    _, share, wrong, failed, errors, estimate = map(np.array, zip(*runs, strict=True))
    beyond = np.maximum(wrong - (1 - STANDARD.right), failed - STANDARD.wrongly_failed)
    return [
        *(name, f"{np.sum(beyond < 1e-9)} of {len(runs)}", f"{100 * max(beyond.max(), 0):.1f}"),
        f"{share.mean():.0%} ({share.max():.0%})",
        *(f"{wrong.mean():.1%}", f"{failed.mean():.2%}"),
        " / ".join(f"{100 * one:.1f}" for one in np.abs(errors).mean(axis=0)),
        f"{np.median(estimate):.2f}",
    ]


def main(
    file: GradedCsv,
    exams: int = 40,
    questions: Annotated[str, typer.Option(help="Taken in turn.")] = "2,3,4,5,6",
    students: int = 600,
    cuts: Annotated[str, typer.Option(help="Shares of full marks, or none.")] = "0.33,0.5,0.83",
    same_students: Annotated[bool, typer.Option(help="Each row answers every question.")] = False,
    readings: Annotated[Path | None, typer.Option(help="Only the answers read are drawn.")] = None,
    use_readings: bool = True,
    strategy: str = DEFAULT_STRATEGY,
    first_seed: int = 0,
) -> None:
    data = read_graded_file(file.read_bytes())
    prompts = data.prompts
    if readings:
        prompts = with_readings(data, readings.read_bytes()).prompts
        prompts = [one for one in prompts if one.readings[0].counted.any()]
    counts = [None] if same_students else [int(count) for count in questions.split(",")]
    shares, runs = [float(cut) for cut in cuts.split(",") if cut != "none"], []
    for number in range(exams):
        count, seed = counts[number // 2 % len(counts)], first_seed + number
        exam = draw_exam(prompts, count, students, shares, seed)
        if not use_readings:
            exam = replace(exam, classes=[one.with_readings(()) for one in exam.classes])
        runs.append(play(exam, strategy))
    sizes = sorted({run.questions for run in runs})
    header = ["Questions", "Met", "Worst miss", "Graded (most)", "Wrong", "Wrongly failed"]
    print_table(
        [*header, "Forecast error: first marks / taught / review", "Estimate over actual"],
        [
            *(summary(size, [run for run in runs if run.questions == size]) for size in sizes),
            *[summary("All", runs)] * (len(sizes) > 1),
        ],
    )


if __name__ == "__main__":
    typer.run(main)
