"""The overall rule over REST. Any change to it ends the exam's freeze, and its bound."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.auth import TokenHolder
from app.accounts.permissions import Can
from app.db import writing
from app.exams.models import Exam
from app.exams.overall import Band, rule_of
from app.exams.service import exam_for, prompts_of
from app.formats.lookup import read_lookup
from app.grading.freezing import set_rule
from app.marks.reading import marks_for
from app.planning import outside_points, rules
from app.planning.distribution import distribution_of
from app.web.context import Db
from app.web.fields import Id, Name, Total

router = APIRouter(tags=["overall grades"])

Finite = Annotated[Total, Field(ge=-rules.MAX_CUT, le=rules.MAX_CUT, allow_inf_nan=False)]
Column = Annotated[str | None, Form(max_length=1000)]


class BandBody(BaseModel):
    name: Name
    min_points: Finite


class RuleIn(BaseModel):
    """What is left out stays as it is."""

    bands: list[BandBody] | None = Field(
        default=None, max_length=rules.MAX_BANDS, description="They replace a look-up table."
    )
    weights: dict[Id, Finite] | None = Field(
        default=None, description="By prompt id. A prompt that isn't named gets 1."
    )
    max_points: dict[Id, Finite] | None = Field(
        default=None,
        description="By prompt id: what its top level is worth in the LMS, if not its own points.",
    )


class GapsIn(BaseModel):
    count_as_zero: bool


class SectionOut(BaseModel):
    name: str
    prompts: list[Id]


class TableOut(BaseModel):
    grades: list[str] = Field(description="Lowest first.")
    sections: list[SectionOut]
    rows: int


class RuleOut(BaseModel):
    bands: list[BandBody]
    weights: dict[str, Total]
    max_points: dict[str, Total]
    table: TableOut | None
    warnings: list[str] = Field(description="Gaps and conflicts in the look-up table.")

    @classmethod
    def of(cls, db: Session, exam: Exam) -> "RuleOut":
        rule, prompts, shown = rule_of(exam), prompts_of(db, exam), None
        if table := rule.table:
            sections = [SectionOut(name=name, prompts=[]) for name in table.sections]
            for prompt_id, section in table.section_of.items():
                sections[section].prompts.append(prompt_id)
            shown = TableOut(grades=list(table.bands), sections=sections, rows=len(table.rows))
        return cls(
            bands=[BandBody(**vars(band)) for band in rule.bands],
            weights={str(prompt.id): rule.weight_of(prompt.id) for prompt in prompts},
            max_points={str(key): most for key, most in rule.quiz.maxima.items()},
            table=shown,
            warnings=rules.warnings_about(rule, prompts),
        )


class OutsideOut(BaseModel):
    given: dict[str, Total] = Field(description="Points by student.")
    without: list[str] = Field(description="Students of the exam who have none.")
    unmatched: list[str] = Field(default=[], description="The file's students who were left out.")


class BinOut(BaseModel):
    min_points: Total
    students: int


class BandCountOut(BaseModel):
    name: str
    students: int


class DistributionOut(BaseModel):
    bins: list[BinOut]
    bands: list[BandCountOut]
    without_grade: int = Field(description="Students in a gap of the look-up table.")
    incomplete: int = Field(description="Students left out, since they have no total.")


@router.get("/exams/{exam_id}/overall")
def get_overall(db: Db, caller: TokenHolder, exam_id: Id) -> RuleOut:
    """The weights, and the bands or look-up table."""
    return RuleOut.of(db, exam_for(db, caller, exam_id))


@router.put("/exams/{exam_id}/overall")
def set_overall(db: Db, caller: TokenHolder, exam_id: Id, body: RuleIn) -> RuleOut:
    """Weigh the prompts, and name bands of the weighted total. A change ends the bound."""
    bands = None if body.bands is None else [Band(**vars(band)) for band in body.bands]
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.SET_UP)
        rule = rules.revised(
            rule_of(exam), prompts_of(db, exam), bands, body.weights, body.max_points
        )
        set_rule(db, exam, rule)
    return RuleOut.of(db, exam)


@router.put("/exams/{exam_id}/overall/gaps", status_code=204)
def set_gaps(db: Db, caller: TokenHolder, exam_id: Id, body: GapsIn) -> None:
    """Count the answers and points that students lack now as 0, or withhold their totals again."""
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.SET_UP)
        rules.waive_gaps(db, exam, count_as_zero=body.count_as_zero)


@router.put("/exams/{exam_id}/overall/table")
def set_table(db: Db, caller: TokenHolder, exam_id: Id, file: UploadFile) -> RuleOut:
    """Grade by a look-up table over section totals, in place of bands. That ends the bound."""
    exam_for(db, caller, exam_id, Can.SET_UP)
    lookup = read_lookup(file.file.read())
    with writing(db):
        rules.set_table(db, exam := exam_for(db, caller, exam_id, Can.SET_UP), lookup)
    return RuleOut.of(db, exam)


@router.delete("/exams/{exam_id}/overall/table", status_code=204)
def remove_table(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Remove the look-up table. That ends the bound."""
    with writing(db):
        rules.set_table(db, exam_for(db, caller, exam_id, Can.SET_UP), None)


@router.get("/exams/{exam_id}/overall/outside-points")
def get_outside_points(db: Db, caller: TokenHolder, exam_id: Id) -> OutsideOut:
    """The points from elsewhere, and who has none."""
    return OutsideOut(**asdict(outside_points.outside_points_of(db, exam_for(db, caller, exam_id))))


@router.put("/exams/{exam_id}/overall/outside-points")
def set_outside_points(
    db: Db,
    caller: TokenHolder,
    exam_id: Id,
    file: UploadFile,
    points_column: Column = None,
    student_column: Column = None,
    leave_out_unmatched: Annotated[bool, Form()] = False,
) -> OutsideOut:
    """Replace the points from elsewhere with a file's, a row a student. That ends the bound."""
    exam_for(db, caller, exam_id, Can.SET_UP)
    points = outside_points.read_points(file.file.read(), points_column, student_column)
    with writing(db):
        exam = exam_for(db, caller, exam_id, Can.SET_UP)
        left = outside_points.set_points(db, exam, points, leave_out_unmatched=leave_out_unmatched)
    return OutsideOut(**asdict(outside_points.outside_points_of(db, exam)), unmatched=left)


@router.delete("/exams/{exam_id}/overall/outside-points", status_code=204)
def remove_outside_points(db: Db, caller: TokenHolder, exam_id: Id) -> None:
    """Remove the points from elsewhere. That ends the bound."""
    with writing(db):
        outside_points.set_points(db, exam_for(db, caller, exam_id, Can.SET_UP), {})


@router.get("/exams/{exam_id}/overall/distribution")
def get_distribution(db: Db, caller: TokenHolder, exam_id: Id) -> DistributionOut:
    """A histogram of the students' totals, and how many are in each band."""
    exam = exam_for(db, caller, exam_id)
    found = distribution_of(marks_for(db, caller, exam))
    return DistributionOut(
        bins=[BinOut(min_points=start, students=count) for start, count in found.bins.items()],
        bands=[BandCountOut(name=name, students=count) for name, count in found.bands],
        without_grade=found.without_grade,
        incomplete=found.incomplete,
    )
