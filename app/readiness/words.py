"""Readiness in a teacher's words."""

from pydantic import BaseModel, Field

from app.readiness.service import Readiness, standard_in_words
from app.scoring.review.readiness import Risk
from app.wording import counted


class ReadyVerdict(BaseModel):
    """Whether the marks were fit to release at one moment. A release stores it."""

    ready: bool
    statement: str
    reasons: list[str] = Field(description="What stands in the way. Empty if it is ready.")
    standard: str
    checks: list[str] = Field(description="The verdict of each check that holds.")
    proved: bool = Field(description="Whether a check proves the share that is right.")
    expected_wrong: float | None = Field(
        description="Students with a wrong overall grade, or without bands wrong marks. Null, "
        "like the other forecasts, until every response has a mark."
    )
    expected_too_low: float | None
    expected_wrongly_failed: float | None = Field(description="Wrongly in the lowest band.")

    @property
    def as_released(self) -> str:
        if self.ready:
            return self.statement
        return " ".join(["Released before the marks were ready.", *self.reasons])


def verdict_on(state: Readiness) -> ReadyVerdict:
    risk, reasons = state.risk, _reasons(state)
    return ReadyVerdict(
        ready=state.ready,
        statement=f"Not ready: {reasons[0]}." if reasons else f"Ready: {_why_ready(state)}.",
        reasons=[f"{reason[0].upper()}{reason[1:]}." for reason in reasons],
        standard=standard_in_words(state.standard, state.marks.overall_rule),
        checks=[check.text for check in state.checks],
        proved=state.proved,
        expected_wrong=round(risk.wrong, 1) if risk else None,
        expected_too_low=round(risk.too_low, 1) if risk else None,
        expected_wrongly_failed=round(risk.failed, 1) if risk else None,
    )


def _reasons(state: Readiness) -> list[str]:
    reasons, risk = [], state.risk
    if state.contradicted:
        reasons.append("a check found more mistakes than the standard allows")
    if risk is None:
        reasons.append(f"{counted(state.unmarked, 'answer has', 'answers have')} no mark yet")
    else:
        if not risk.is_likely(proved=state.proved):
            reasons.append(risk_in_words(risk, has_bands=state.has_bands))
        if unread := risk.unread_fails:
            reasons.append(f"{counted(unread, 'student')} would fail on an unread answer")
    if state.disputes:
        reasons.append(f"graders differ on {counted(state.disputes, 'answer')}")
    if state.lacking:
        who = counted(state.lacking, "student lacks", "students lack")
        reasons.append(f"{who} an answer or points that the total needs")
    if state.without_grade:
        reasons.append(
            f"the look-up table gives no grade to {counted(state.without_grade, 'student')}"
        )
    return reasons


def risk_in_words(risk: Risk, *, has_bands: bool) -> str:
    wrong, low, failed = (round(count) for count in (risk.wrong, risk.too_low, risk.failed))
    if not has_bands:
        too_low = f", {low:,} of them too low" if 0 < low < wrong else ""
        return f"about {counted(max(wrong, 1), 'mark')} may be wrong{too_low}"
    if not low:
        return f"about {counted(max(wrong, 1), 'student')} may have a wrong grade"
    if failed == low:
        return f"about {counted(failed, 'student')} may fail wrongly"
    fails = f", and {failed:,} may fail wrongly" if failed else ""
    return f"about {counted(low, 'student')} may have too low a grade{fails}"


def _why_ready(state: Readiness) -> str:
    if state.marks.table.settled.all():
        return "no mark is left to the machine"
    if state.trust.case.table.settled.all():
        return "every mark was given by a person or a key"
    if state.proved:
        return f"a check proves that enough {'grades' if state.has_bands else 'marks'} are right"
    return "by the machine’s forecast, the marks meet the standard"
