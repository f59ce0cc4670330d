"""A review study in sentences, and as one HTML file that needs nothing else to open."""

from markupsafe import Markup

from app.charts import Series, line_chart
from app.scoring.review.reward import DEFAULT_STRATEGY
from app.simulation.review.audits import AUDIT_OF_STUDENTS, SINGLA
from app.simulation.review.study import BoundResult, ReviewStudy
from app.simulation.templates import report_templates
from app.simulation.wording import kappa, percent

HEADLINE_BUDGET = 0.3
TABLE_BUDGETS = (0, 0.1, 0.3, 0.5)
BUDGET_TITLE = "Share of the remaining grading done"


def findings(study: ReviewStudy) -> list[str]:
    if study.to_review == 0:
        return ["Every answer was settled before the review, so there is nothing to compare."]
    at = study.budgets.index(HEADLINE_BUDGET)
    ours = study.curve(DEFAULT_STRATEGY).accuracy
    sentences = [
        f"Reviewing {round(HEADLINE_BUDGET * study.to_review):,} answers ({HEADLINE_BUDGET:.0%} of "
        f"those left) takes the students with the right overall grade from {percent(ours[0])} to "
        f"{percent(ours[at])}.",
        f"As many random reviews reach {percent(study.curve('random').accuracy[at])}, and reward "
        f"sampling {percent(study.curve('reward').accuracy[at])}.",
    ]
    for method, aside in ((AUDIT_OF_STUDENTS, " once its own grades are in"), (SINGLA, "")):
        result = next(one for one in study.bounds[method] if one.budget == HEADLINE_BUDGET)
        sentences.append(
            f"{method}, after that review: “at least {percent(result.bound)}” on average against a "
            f"true {percent(result.truth)}{aside}, and too high in "
            f"{result.claimed_too_much:.1%} of {result.checks:,} tries."
        )
    return sentences


def render_report(study: ReviewStudy) -> str:
    templates = report_templates()
    templates.filters.update(percent=percent, kappa=kappa, count="{:,}".format)
    return templates.get_template("simulation/review.html").render(
        study=study,
        findings=findings(study),
        columns=[study.budgets.index(budget) for budget in TABLE_BUDGETS],
        budget_charts=_budget_charts(study),
        bound_charts=[_bound_chart(name, results) for name, results in study.bounds.items()],
    )


def _budget_charts(study: ReviewStudy) -> list[Markup]:
    accuracy = [
        Series(
            one.name,
            study.budgets,
            one.accuracy,
            one.accuracy_in_worst_run,
            one.accuracy_in_best_run,
        )
        for one in study.strategies
    ]
    return [
        line_chart(
            "Students with the right overall grade",
            accuracy,
            x_title=BUDGET_TITLE,
            y_title="Share of students",
            x_percent=True,
            y_percent=True,
        ),
        line_chart(
            "Agreement on overall grades beyond chance",
            [Series(one.name, study.budgets, one.qwk) for one in study.strategies],
            x_title=BUDGET_TITLE,
            y_title="Quadratic weighted kappa",
            x_percent=True,
        ),
    ]


def _bound_chart(method: str, results: list[BoundResult]) -> Markup:
    budgets = [result.budget for result in results]
    bound = Series(
        "Lower bound",
        budgets,
        [result.bound for result in results],
        [result.bound_5th_percentile for result in results],
        [result.bound_95th_percentile for result in results],
    )
    return line_chart(
        method,
        [bound, Series("Truth", budgets, [result.truth for result in results])],
        x_title=BUDGET_TITLE,
        y_title="Share right",
        x_percent=True,
        y_percent=True,
    )
