from decimal import Decimal

import numpy as np
import pytest

from app.accounts.models import Role
from app.exams.cohort import Cohort
from app.exams.models import Prompt
from app.exams.overall import GradeTable, OverallRule, TableRow
from app.formats.errors import FileRefused
from app.planning.outside_points import read_points
from app.planning.rules import warnings_about
from app.points import to_units
from app.scoring.arrays import MarkTable
from app.scoring.overall import overall, totals
from app.scoring.review.reward import next_review
from tests.support.answers import nodes
from tests.support.api import body
from tests.support.marked_exam import MarkedExam, put_file

ROWS = [
    ("ann", "Q1", "a", 2),
    ("ann", "Q2", "b", 0),
    ("bob", "Q1", "c", 1),
    ("bob", "Q2", "d", 2),
]
TABLE = b"Grade,One: Q1,Two: Q2\nFail,any,0\nFail,0,1+\nPass,1+,1+\n"


@pytest.fixture
def exam(teacher):
    return teacher.upload(ROWS, levels="0,1,2", score_column="score")


def spread(teacher, home):
    found = teacher.get(f"{home}/distribution")
    bins = {one["min_points"]: one["students"] for one in found["bins"] if one["students"]}
    return bins, {one["name"]: one["students"] for one in found["bands"] if one["students"]}


def test_weights_bands_and_outside_points_make_the_grade(teacher, exam):
    home, first = f"/exams/{exam['id']}/overall", exam["prompts"][0]["id"]
    teacher.put(home, weights={first: 2.5})
    rule = teacher.put(home, bands=[{"name": "Pass", "min_points": 5}])
    assert rule["weights"][first] == 2.5
    assert spread(teacher, home) == ({4.5: 1, 5: 1}, {"Below Pass": 1, "Pass": 1})

    points = b"Student,Coursework\nBOB,0.5\nzoe,9\n"
    refused = put_file(teacher, f"{home}/outside-points", points)
    assert refused.status_code == 422 and "zoe" in refused.text
    assert teacher.get(f"{home}/outside-points")["given"] == {}
    saved = body(put_file(teacher, f"{home}/outside-points", points, leave_out_unmatched="true"))
    assert saved == {"given": {"bob": 0.5}, "without": ["ann"], "unmatched": ["zoe"]}
    assert spread(teacher, home) == ({5: 1}, {"Pass": 1})
    teacher.put(f"{home}/gaps", count_as_zero=True)
    assert spread(teacher, home) == ({5: 2}, {"Pass": 2})
    assert "1 student has none" in teacher.page(home)

    teacher.client.delete(f"{home}/outside-points")
    assert spread(teacher, home)[0] == {4.5: 1, 5: 1}


def test_a_look_up_table_replaces_bands_and_its_gaps_are_told(teacher, exam):
    home = f"/exams/{exam['id']}/overall"
    assert body(put_file(teacher, f"{home}/table", TABLE))["warnings"] == []
    assert spread(teacher, home)[1] == {"Fail": 1, "Pass": 1}
    assert (
        put_file(teacher, f"{home}/outside-points", b"student,points\nann,1\n").status_code == 409
    )

    gapped = {"file": ("rule.csv", TABLE.replace(b"Fail,any,0\n", b""))}
    page = teacher.submit(f"{home}/table", files=gapped).text
    assert "no row covers that" in page and "gives no grade to 1 student" in page
    assert put_file(teacher, f"{home}/table", TABLE.replace(b"Q2", b"Q9")).status_code == 422

    assert teacher.submit(home, weight=["1", "2"]).status_code == 200
    assert teacher.get(home)["table"]["grades"] == ["Fail", "Pass"]
    assert teacher.put(home, bands=[{"name": "A", "min_points": 1}])["table"] is None


def test_the_form_saves_what_is_whole_and_only_for_an_owner(site, teacher, exam):
    home = f"/exams/{exam['id']}/overall"
    form = {"weight": ["1", "3"], "band_name": ["A", "", "B"], "band_from": ["7", "", "1.5"]}
    for fault in (
        {"band_name": ["A", "", ""]},
        {"band_name": ["A", "", "A"]},
        {"band_from": ["7", "", "7.0"]},
        {"band_from": ["nan", "", "1"]},
        {"weight": ["1", "-1"]},
    ):
        assert teacher.submit(home, **form | fault).status_code == 422
    assert "not saved yet" in teacher.submit(f"{home}/preview", **form).text
    grader = site.colleague(teacher, Role.GRADER)
    assert grader.submit(home, **form).status_code == 403
    assert "Save the rule" not in grader.page(home)
    assert teacher.get(home)["bands"] == []

    teacher.submit(home, **form)
    assert spread(teacher, home) == ({2: 1, 7: 1}, {"B": 1, "A": 1})


def test_only_a_real_change_ends_the_bound(teacher):
    marked = MarkedExam(students=8).upload(teacher)
    home, points = f"{marked.home}/overall", b"student,points\ns001,1\n"
    table = b"Grade,All\nFail,0-2\nPass,3+\n"
    for change in (
        lambda: teacher.put(home, weights={marked.exam["prompts"][0]["id"]: 2}),
        lambda: body(put_file(teacher, f"{home}/outside-points", points)),
        lambda: body(put_file(teacher, f"{home}/table", table)),
    ):
        audit = f"/audits/{teacher.audit(marked.exam, marked.truth, 1)['id']}"
        assert "will no longer hold" in teacher.page(home)
        change()
        assert teacher.get(audit)["lower_bound"] is None
    audit = f"/audits/{teacher.audit(marked.exam, marked.truth, 1)['id']}"
    change()
    assert teacher.get(audit)["lower_bound"] is not None


def test_a_prompt_that_came_after_the_table_counts_in_the_total_alone():
    rows = (
        TableRow(line=2, band=0, lows=(None,), highs=(0,)),
        TableRow(line=3, band=1, lows=(1,), highs=(None,)),
    )
    table = GradeTable(bands=("Fail", "Pass"), sections=("S",), section_of={7: 0}, rows=rows)
    rule = OverallRule(table=table)
    scoring = rule.for_scoring([7, 8], Cohort(*np.zeros((6, 1), np.int64)))
    both, scale = np.arange(2), np.array([0, to_units(1)])
    marks = MarkTable(
        both, both * 0, both, both, both, np.array([4, 4]), np.full((2, 2), 0.5), (scale, scale), 1
    )
    assert (overall(marks, scoring)[0], totals(marks, scoring)[0]) == (0, to_units(1))
    assert next_review(marks, scoring, "look-ahead", 0) == 0

    levels = [{"points": 0}, {"points": to_units(1)}]
    prompts = [Prompt(id=key, name=f"Q{key}", levels=levels) for key in (7, 8)]
    (warning,) = warnings_about(rule, prompts)
    assert "no section for “Q8”" in warning


def test_points_are_read_from_the_evident_columns():
    data = b"Name;Student ID;Class;Points\nAnn;007;9a;1,5\nBob;008;9a;\n"
    assert read_points(data) == {"007": Decimal("1.5"), "008": None}


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"student,points\nann,1\nann,2\n", "Line 3.*twice"),
        (b"student,points\nann,1\n,1\n", "Line 3.*no student"),
        (b"student,points\nann,lots\n", "Line 2.*not a number"),
        (b"student,essay,quiz\nann,1,2\n", "Name the column"),
        (b"student,points\n", "no students"),
    ],
)
def test_doubtful_points_are_refused(data, complaint):
    with pytest.raises(FileRefused, match=complaint):
        read_points(data)


def test_bands_come_back_when_a_table_is_removed(teacher, exam):
    home = f"/exams/{exam['id']}"
    bands = teacher.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": 3}])["bands"]
    teacher.submit(
        f"{home}/overall/outside-points", files={"file": b"student,points\nann,7\nbob,1"}
    )
    assert "Other points" in teacher.page(f"{home}/results")

    for _ in range(2):
        teacher.submit(f"{home}/overall/table", files={"file": TABLE})
    assert "Other points" not in teacher.page(f"{home}/results")
    teacher.submit(f"{home}/overall/table/remove")

    assert teacher.get(f"{home}/overall")["bands"] == bands


def test_the_histogram_cuts_between_totals_and_has_nothing_below_nothing(teacher, exam):
    home = f"/exams/{exam['id']}/overall"
    teacher.put(home, bands=[{"name": "F", "min_points": 0}, {"name": "A", "min_points": 2.5}])

    page = teacher.page(home)

    two, three = (bar.attributes for bar in nodes(page, ".chart-bar")[2:4])
    cut = float(nodes(page, ".chart-cut")[1].attributes["x1"])
    assert float(two["x"]) + float(two["width"]) < cut < float(three["x"])
    assert "Below F" not in page
