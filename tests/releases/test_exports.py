from datetime import timedelta
from urllib.parse import urlencode

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from app.duties import CHORES
from app.formats.tables import read_table
from app.releases.models import GradebookFile
from app.tables import now
from tests.formats.exports import EXPORTS, GAS, ICE, TIDES
from tests.formats.files import as_csv
from tests.formats.test_spreadsheets import FORMULAS, any_text
from tests.support.api import body
from tests.support.forms import fields_of, send, text_of
from tests.support.marked_exam import put_file
from tests.support.site import on_one_database

ROWS = [("s1", "A", "ice", 2), ("s1", "B", "moon", 1), ("s2", "A", "", ""), ("s2", "B", "?", "")]
CANVAS_GRADEBOOK = [
    ["Student", "ID", "Section", "Quiz (2)"],
    ["Points Possible", "", "", "5"],
    *(
        [name, ord(name), "7a", old]
        for name, old in zip("ABCE", ["1", "EX", "4", "3"], strict=True)
    ),
]


def rows_of(response, sheet=None):
    assert response.status_code == 200, response.text
    table = read_table(response.content, sheet)
    return [dict(zip(table.header, row.cells, strict=True)) for row in table.rows]


@pytest.mark.parametrize(("format", "sheet"), [("csv", None), ("xlsx", "Students")])
def test_a_student_with_a_missing_mark_has_no_total(teacher, format, sheet):
    exam = teacher.upload(ROWS, score_column="score", levels="2")
    home = f"/exams/{exam['id']}"
    levels = [{"points": 0}, {"points": 1, "feedback": "=Nearly."}, {"points": 2}]
    teacher.put(f"/prompts/{exam['prompts'][1]['id']}/scale", levels=levels)
    teacher.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": 3}])

    whole, partial = rows_of(teacher.browser.get(f"{home}/totals.{format}"), sheet)
    answers = rows_of(teacher.client.get(f"{home}/marks.{format}"), sheet and "Marks")

    overall = ("total", "overall grade", "missing", "checked", "feedback")
    assert [whole[name] for name in overall] == ["3", "Pass", "", "by hand", "B: =Nearly."]
    assert [partial[name] for name in overall] == ["", "", "marks", "no", ""]
    assert [(a["points"], a["source"], a["feedback"], a["overall grade"]) for a in answers] == [
        ("2", "human", "", "Pass"),
        ("1", "human", "=Nearly.", "Pass"),
        ("0", "rule", "", ""),
        ("", "none", "", ""),
    ]


@settings(
    derandomize=True,
    deadline=None,
    max_examples=4,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(texts=st.lists(any_text, min_size=20, max_size=40))
@example(texts=[*FORMULAS, "'=1", "a\r\nb", "a\rb", "", " ", "007", "_x0041_"])
def test_any_text_survives_the_service_and_both_exports(teacher, texts):
    exam = teacher.upload([("first", "Q", "plain")])
    items = [{"student": f"s{n}", "prompt": "Q", "text": text} for n, text in enumerate(texts)]
    teacher.post(f"/exams/{exam['id']}/responses", items=items)

    for format in ("csv", "xlsx"):
        exam = teacher.upload(teacher.client.get(f"/exams/{exam['id']}/marks.{format}").content)

    assert [score["text"] for score in teacher.scores(exam)] == ["plain", *texts]


def test_polling_gets_304_until_a_mark_on_any_page_changes(teacher):
    exam = teacher.upload(ROWS, score_column="score", levels="2")
    paths = [f"/exams/{exam['id']}/{listing}?limit=1" for listing in ("scores", "totals")]
    first = [teacher.client.get(path) for path in paths]

    def polled():
        tags = [{"If-None-Match": page.headers["ETag"]} for page in first]
        return [
            teacher.client.get(p, headers=t).status_code for p, t in zip(paths, tags, strict=True)
        ]

    assert polled() == [304, 304]
    teacher.grade(teacher.scores(exam)[-1], 2)
    assert polled() == [200, 200]
    assert teacher.get(first[1].json()["next"])["items"][0]["total"] is None
    assert teacher.items(f"/exams/{exam['id']}/totals", limit=1)[1]["total"] == 2


def test_a_gradebook_gets_recomputed_totals_and_leaves_everyone_else_alone(site, teacher):
    exam = teacher.upload(as_csv(EXPORTS["canvas_classic"].rows), attempt="latest")
    scores = teacher.scores(exam)
    for score in scores:
        if score["student"] == "65":
            teacher.grade(score, 2)
    path, file = f"/exams/{exam['id']}/gradebook", {"file": as_csv(CANVAS_GRADEBOOK)}
    item = {"item": "Quiz (2)"}

    assert teacher.client.post(path, files=file).json()["choices"] == ["Quiz (2)"]
    preview = body(teacher.client.post(f"{path}/preview", files=file, data=item))
    filled = teacher.client.post(path, files=file, data=item)
    again = teacher.client.post(path, files={"file": filled.content}, data=item)

    assert [(one["student"], one["old"], one["new"]) for one in preview["written"]] == [
        ("65", "1", 5)
    ]
    left_out = ("excused", "missing_mark", "not_in_gradebook", "not_in_exam")
    assert [preview[why] for why in left_out] == [["66"], ["67"], ["68"], ["E"]]
    assert filled.content == again.content == b"Student,ID,Section,Quiz (2)\r\nA,65,7a,5\r\n"

    chosen = send(teacher.browser, teacher.browser.get(path), "/gradebook", files=file).url.path
    page = teacher.page(chosen, item=0)
    link = f"{chosen}/filled?{urlencode(fields_of(page, chosen)[1], doseq=True)}"
    assert "Excused, and staying so (1) Student B (66)" in text_of(page)
    assert teacher.browser.get(link).content == filled.content
    assert site.colleague(teacher, "owner").browser.get(link).status_code == 404
    teacher.grade(scores[0], 1)
    assert teacher.browser.get(link).status_code == 409


def test_a_total_that_lacks_auto_marked_points_needs_the_teachers_say(teacher):
    exam = teacher.upload(as_csv(EXPORTS["moodle"].rows), attempt="latest", questions=[ICE, TIDES])
    for score in teacher.scores(exam)[:2]:
        teacher.grade(score, 1)
    home = f"/exams/{exam['id']}"
    file = {"file": as_csv([["Email address", "Quiz (Real)"], ["a@example.org", "-"]])}

    def written(**fields):
        data = {"item": "Quiz (Real)", **fields}
        preview = body(teacher.client.post(f"{home}/gradebook/preview", files=file, data=data))
        return [one["new"] for one in preview["written"]], preview["missing_auto_points"]

    assert GAS not in [prompt["name"] for prompt in exam["prompts"]]
    assert written() == ([], ["a@example.org"])
    assert written(include="written") == written(missing_points="ignore") == ([2], [])
    withheld = rows_of(teacher.client.get(f"{home}/totals.csv"))[0]
    given = rows_of(teacher.client.get(f"{home}/totals.csv?missing_points=ignore"))[0]
    assert (withheld["total"], given["total"]) == ("", "2")
    assert withheld["missing"] == given["missing"] == "auto-marked points"
    assert "totals.csv?missing_points=ignore" in teacher.page(
        f"{home}/results", missing_points="ignore"
    )


@on_one_database
def test_a_total_is_withheld_everywhere_or_nowhere(teacher):
    exam = teacher.upload(as_csv(EXPORTS["moodle"].rows), attempt="latest", questions=[ICE, TIDES])
    for score in teacher.scores(exam):
        teacher.grade(score, 1)
    home = f"/exams/{exam['id']}"

    def with_a_total():
        listed = [one for one in teacher.items(f"{home}/totals") if one["total"] is not None]
        charted = teacher.get(f"{home}/overall/distribution")["bins"]
        return len(listed), sum(one["students"] for one in charted)

    assert with_a_total() == (0, 0)
    body(put_file(teacher, f"{home}/overall/table", b"Grade,All\nFail,0-1\nPass,2+\n"))
    assert with_a_total() == (exam["students"], exam["students"])


@on_one_database
def test_under_a_look_up_table_the_gradebook_gets_the_share_that_the_results_show(teacher):
    exam = teacher.upload([("65", "Q", "ice", 2)], score_column="score")
    home = f"/exams/{exam['id']}"
    body(put_file(teacher, f"{home}/overall/outside-points", b"student,points\n65,3\n"))
    body(put_file(teacher, f"{home}/overall/table", b"Grade,All\nFail,0-1\nPass,2+\n"))
    form = {"files": {"file": as_csv(CANVAS_GRADEBOOK)}, "data": {"item": "Quiz (2)"}}

    (written,) = body(teacher.client.post(f"{home}/gradebook/preview", **form))["written"]

    assert (teacher.items(f"{home}/totals")[0]["total"], written["new"]) == (2, 5)


@on_one_database
def test_an_uploaded_gradebook_is_removed_after_a_day(site, teacher):
    exam = teacher.upload(ROWS)
    file = {"file": as_csv(CANVAS_GRADEBOOK)}
    kept = teacher.submit(f"/exams/{exam['id']}/gradebook", files=file).url.path
    statuses = []
    for hours in (23, 25):
        site.change(GradebookFile, created_at=now() - timedelta(hours=hours))
        with site.db() as db:
            for chore in CHORES:
                chore(db)
        statuses.append(teacher.browser.get(kept).status_code)

    assert statuses == [200, 404]
