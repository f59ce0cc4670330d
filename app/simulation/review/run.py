"""Turns the command's options into a review study, or says what is wrong with them."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from functools import partial
from pathlib import Path

from app.formats.errors import FileRefused
from app.formats.numbers import format_points, parse_points
from app.formats.tables import read_table
from app.scoring.overall import Rule
from app.simulation.inputs import about, hints_in, scale_in
from app.simulation.plan import CannotSimulate
from app.simulation.progress import StderrProgress
from app.simulation.review.exam_file import ExamFile, read_exam_file
from app.simulation.review.rules import from_lookup, sum_and_bands
from app.simulation.review.settings import Settings
from app.simulation.review.starts import Teaching, with_other_system
from app.simulation.review.study import STEPS_A_RUN, ReviewStudy, run_review_study
from app.simulation.runner import Embedder

PREDICTED = "predicted"


def predictions_without_answers(file: Path) -> str | None:
    """The `predicted` column of a file that has no answers, and so allows no other study."""
    with suppress(FileRefused):  # Whichever study then reads the file says what is wrong.
        table = read_table(file.read_bytes())
        if table.find("answer") is None and table.find(PREDICTED) is not None:
            return PREDICTED
    return None


def study_file(
    file: Path,
    settings: Settings,
    *,
    score_column: str,
    levels: str | None,
    case_sensitive: bool,
    prompts: Path | None,
    cuts: str | None,
    lookup: Path | None,
    load_embedder: Callable[[list[str], list[str]], Embedder | None],
) -> ReviewStudy:
    """`load_embedder` takes the answers and the notes. It is called only if our model is needed."""
    scale = scale_in(levels)
    with about(file.name):
        exam = read_exam_file(
            file.read_bytes(),
            score_column=score_column,
            predicted_column=settings.predicted_column,
            scale=scale,
            case_sensitive=case_sensitive,
        )
    rule, rule_in_words = _rule(exam, cuts, lookup)
    with StderrProgress() as progress:
        bar = progress.add_task("Reviewing and auditing", total=settings.runs * STEPS_A_RUN)
        if settings.predicted_column is None:
            hints = hints_in(prompts) if prompts else {}
            teaching = Teaching(exam, hints, load_embedder(exam.texts, exam.notes))
            new_start = partial(teaching.start, settings.teaching_grades)
        else:
            new_start = partial(with_other_system, exam, settings.history_share)
        for note in exam.notes:
            progress.console.print(note)
        advance = partial(progress.advance, bar)
        return run_review_study(
            file.name, exam.notes, new_start, rule, rule_in_words, settings, advance
        )


def _rule(exam: ExamFile, cuts: str | None, lookup: Path | None) -> tuple[Rule, str]:
    if lookup is not None:
        if cuts is not None:
            raise CannotSimulate("Give --cuts or --lookup, not both.")
        with about(lookup.name):
            return from_lookup(exam, lookup.read_bytes()), f"the look-up table {lookup.name}"
    totals = _totals(cuts)
    words = f"the total, cut at {', '.join(map(format_points, totals))}"
    return sum_and_bands(exam, totals), words if totals else "the exact total"


def _totals(cuts: str | None) -> list[Decimal]:
    with about("--cuts"):
        return [] if cuts is None else sorted({parse_points(part) for part in cuts.split(",")})
