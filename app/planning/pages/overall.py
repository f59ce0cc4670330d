"""The editor of the overall rule."""

import math
from dataclasses import replace
from decimal import Decimal
from itertools import zip_longest
from typing import Annotated, Any

from fastapi import Form, Request, Response, UploadFile
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy.orm import Session

from app.accounts.auth import SignedIn
from app.accounts.permissions import Can
from app.charts import Bar, Cut, bar_chart
from app.db import writing
from app.errors import Conflict, Invalid, Refusal
from app.exams.models import Exam
from app.exams.overall import Band, OverallRule, rule_of
from app.exams.service import exam_for, prompts_of
from app.formats.errors import listed
from app.formats.lookup import read_lookup
from app.grading.freezing import set_rule
from app.marks.blindness import is_blind
from app.marks.exam_marks import ExamMarks
from app.marks.holds import frozen_prompt_ids
from app.marks.reading import marks_for
from app.planning import outside_points, rules
from app.planning.distribution import distribution_of
from app.planning.pages.history import Column
from app.points import from_units
from app.web.context import Db
from app.web.fields import Id
from app.web.forms import refuse_stale
from app.web.pages import page_router, points, redirect, render
from app.wording import counted

router = page_router()

Number = Annotated[Decimal, Field(ge=-rules.MAX_CUT, le=rules.MAX_CUT)]
Cell = Annotated[str, StringConstraints(strip_whitespace=True, max_length=rules.MAX_NAME)]


class BandsForm(BaseModel):
    band_name: list[Cell] = []
    band_from: list[Number | Annotated[str, Field(max_length=0)]] = []

    def bands(self) -> list[Band]:
        rows = [
            row
            for row in zip_longest(self.band_name, self.band_from, fillvalue="")
            if row != ("", "")
        ]
        if not all(name and isinstance(start, Decimal) for name, start in rows):
            raise Invalid("Each grade needs both a name and the total that it starts at.")
        return [Band(name=name, min_points=Decimal(start)) for name, start in rows]


class RuleForm(BandsForm):
    seen: str | None = None
    weight: list[Number]
    worth: list[Number | Annotated[str, Field(max_length=0)]] = []

    def applied_to(self, db: Session, exam: Exam) -> OverallRule:
        prompts, rule = prompts_of(db, exam), rule_of(exam)
        if len(self.weight) != len(prompts):
            raise Conflict("The exam’s questions have changed. Reload the page and try again.")
        bands = self.bands()
        weights = {prompt.id: weight for prompt, weight in zip(prompts, self.weight, strict=True)}
        typed = zip(prompts, self.worth, strict=False)
        maxima = {prompt.id: most for prompt, most in typed if isinstance(most, Decimal)}
        kept = None if rule.table and not bands else bands
        return rules.revised(rule, prompts, kept, weights, maxima if self.worth else None)


def _spread(marks: ExamMarks) -> dict[str, Any]:
    found, chart, bands = distribution_of(marks), None, marks.overall_rule.bands
    if found.bins:
        first, width = next(iter(found.bins)), found.bin_width
        # A bar that stands for one total is wholly on one side of a cut.
        place = math.ceil if found.is_exact else float
        cuts = [Cut(place((band.min_points - first) / width), band.name) for band in bands]
        chart = bar_chart(
            "Students by total",
            [Bar(points(start), count) for start, count in found.bins.items()],
            x_title="Total points" if found.is_exact else "Total points, from",
            y_title="Students",
            cuts=[cut for cut in cuts if 0 <= cut.at <= len(found.bins)],
        )
    starts_at_nothing = bands and bands[0].min_points <= 0 and found.bands[0][1] == 0
    grades = found.bands[1:] if starts_at_nothing else found.bands
    return {"distribution": found, "chart": chart, "grades": grades}


@router.get("/exams/{exam_id}/overall")
def editor(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    exam = exam_for(db, caller, exam_id)
    rule, prompts = rule_of(exam), prompts_of(db, exam)
    blind = is_blind(db, caller, exam)
    return render(
        request,
        "planning/overall.html",
        exam=exam,
        rule=rule,
        prompts=prompts,
        warnings=rules.warnings_about(rule, prompts),
        outside=outside_points.outside_points_of(db, exam),
        frozen=bool(frozen_prompt_ids(db, exam)),
        spread=None if blind else _spread(marks_for(db, caller, exam)),
        from_units=from_units,
    )


@router.post("/exams/{exam_id}/overall/preview")
def preview(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, form: Annotated[RuleForm, Form()]
) -> Response:
    """The histogram under a rule that isn't saved, so that trying a cut doesn't end the bound."""
    exam = exam_for(db, caller, exam_id)
    marks = marks_for(db, caller, exam)
    try:
        rule = form.applied_to(db, exam)
    except Refusal:
        # Half typed. Saving says what is wrong; until then the last picture stays.
        return Response(status_code=204)
    spread = _spread(replace(marks, overall_rule=rule))
    return render(request, "planning/_spread.html", spread=spread, unsaved=rule != rule_of(exam))


@router.post("/exams/{exam_id}/overall")
def save(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, form: Annotated[RuleForm, Form()]
) -> Response:
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.SET_UP)
        refuse_stale(form.seen, rule_of(exam), "The rule")
        set_rule(db, exam, form.applied_to(db, exam))
    return _back(request, exam_id, "The rule was saved.")


@router.post("/exams/{exam_id}/overall/gaps")
def settle_gaps(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, count_as_zero: Annotated[bool, Form()]
) -> Response:
    with writing(db):
        rules.waive_gaps(db, exam_for(db, caller, exam_id, Can.SET_UP), count_as_zero=count_as_zero)
    notice = "What is missing now counts as 0." if count_as_zero else "Those totals are withheld."
    return redirect(request, f"/exams/{exam_id}/results", notice)


@router.post("/exams/{exam_id}/overall/table")
def upload_table(
    request: Request, db: Db, caller: SignedIn, exam_id: Id, file: UploadFile
) -> Response:
    exam_for(db, caller, exam_id, Can.SET_UP)
    lookup = read_lookup(file.file.read())
    with writing(db):
        rules.set_table(db, exam_for(db, caller, exam_id, Can.SET_UP), lookup)
    return _back(request, exam_id, "Overall grades now come from the look-up table.")


@router.post("/exams/{exam_id}/overall/table/remove")
def remove_table(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        rules.set_table(db, exam_for(db, caller, exam_id, Can.SET_UP), None)
    return _back(request, exam_id, "The look-up table was removed.")


@router.post("/exams/{exam_id}/overall/outside-points")
def upload_points(
    request: Request,
    db: Db,
    caller: SignedIn,
    exam_id: Id,
    file: UploadFile,
    points_column: Column = "",
    student_column: Column = "",
    leave_out_unmatched: Annotated[bool, Form()] = False,
) -> Response:
    exam_for(db, caller, exam_id, Can.SET_UP)
    given = outside_points.read_points(file.file.read(), points_column, student_column)
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.SET_UP)
        left = outside_points.set_points(db, exam, given, leave_out_unmatched=leave_out_unmatched)
    warning = ""
    if left:
        warning = f"Left out: {counted(len(left), 'student')} whom this exam doesn’t have"
        warning += f" ({listed(left, 4)})."
    return _back(request, exam_id, "The points were saved.", warning)


@router.post("/exams/{exam_id}/overall/outside-points/remove")
def remove_points(request: Request, db: Db, caller: SignedIn, exam_id: Id) -> Response:
    with writing(db):
        outside_points.set_points(db, exam_for(db, caller, exam_id, Can.SET_UP), {})
    return _back(request, exam_id, "The points from elsewhere were removed.")


def _back(request: Request, exam_id: int, notice: str, warning: str = "") -> Response:
    return redirect(request, f"/exams/{exam_id}/overall", notice, warning)
