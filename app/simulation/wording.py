"""A study's main findings as sentences, for the terminal and the top of the report."""

import math

from app.simulation.curves import Estimate
from app.simulation.study import Study
from app.simulation.summary import PAPERS_GRADES


def findings(study: Study) -> list[str]:
    sentences = []
    if savings := study.savings:
        effort = savings.headline
        sentences.append(
            f"Grading {effort.grades:,} of the {savings.answers:,} answers "
            f"({percent(effort.share_graded)}), up to {effort.grades_a_prompt:,} a question, "
            f"would have left {percent(effort.agreement)} of all marks the same as in the file."
        )
        sentences.append(
            f"At {savings.seconds_per_answer:g} seconds an answer, that saves "
            f"{duration(effort.minutes_saved)} of grading, before any review of the other marks."
            if effort.grades < savings.answers
            else "That saves no time: with these answers, grade them all by hand."
        )
    for outcome in study.methods:
        reduction, curve = outcome.error_reduction, outcome.curve
        ticked = [pair for pair in zip(curve.grades, curve.tick_agreement, strict=True) if pair[1]]
        if ticked and outcome.name != study.baseline:
            grades, share = ticked[-1]
            sentences.append(
                f"After {grades:,} grades a question, “{outcome.name}” judges {percent(share)} of "
                "the rubric items on the other answers as the file does."
            )
        if study.plan.held_out:
            sentences.append(
                f"{outcome.name}: linear kappa {kappa(outcome.curve.linear_kappa[-1])} on held-out "
                f"answers after {outcome.curve.grades[-1]:,} grades a question."
            )
        if outcome.name == study.baseline or reduction.value is None:
            continue
        if study.plan.held_out:
            first = min(PAPERS_GRADES, outcome.curve.grades[-1])
            sentences[-1] += f" Error reduction over the first {first}: {estimate(reduction)}."
        else:
            sentences.append(
                f"Along the way, “{outcome.name}” gives {abs(reduction.value):.0%} "
                f"{'fewer' if reduction.value >= 0 else 'more'} wrong marks than the baseline, "
                f"“{study.baseline}”."
            )
    return sentences


def percent(share: float | None) -> str:
    """Rounded down, so that 100% means every one."""
    return "–" if share is None else f"{math.floor(round(share * 1000, 6)) / 10:g}%"


def kappa(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def estimate(share: Estimate) -> str:
    if share.value is None:
        return "–"
    error = "" if share.standard_error is None else f" ± {100 * share.standard_error:.1f}"
    return f"{share.value:.1%}{error}"


def duration(minutes: float) -> str:
    if minutes < 1.5:
        return f"{minutes * 60:.0f} seconds"
    return f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:,.1f} hours"
