"""The value that reaches the LMS: maxima, attempts, differences and gaps."""

import re
from decimal import Decimal

import pytest

from app.exams.models import Exam
from app.formats import answers
from app.formats.tables import read_table
from tests.formats import moodle_quiz as quiz
from tests.formats.files import as_csv
from tests.formats.moodle_quiz import ATTEMPTS, ESSAY_MARKS, GRADES, as_html, scaled
from tests.support.api import body, long_csv
from tests.support.forms import send, text_of
from tests.support.site import on_one_database

ITEM = "Quiz: Water (Real)"
CANVAS = [
    [
        "name",
        "id",
        "attempt",
        "1: Densest?",
        "1.0",
        "2: Why?",
        "2.0",
        "n correct",
        "n wrong",
        "score",
    ],
    ["A", 1, 1, "Lead", 1, "It is less dense.", 0, 1, 1, 2],
    ["B", 2, 1, "Lead", 1, "Its density is lower.", 0, 1, 1, 1],
    ["C", 3, 1, "Cork", 0, "It is cold.", 0, 0, 2, 0],
    ["D", 4, 1, "Cork", 0, "It has air in it.", 0, 0, 2, 0],
]


def canvas_gradebook(most):
    rows = [["Student", "ID", "Section", "Quiz (9)"], ["Points Possible", "", "", most]]
    return as_csv([*rows, *([name, number, "7a", ""] for name, number, *_ in CANVAS[1:])])


def reports(attempts=ATTEMPTS):
    files = quiz.responses(attempts=attempts), quiz.grades(attempts=attempts)
    return {"file": as_html(files[0]), "grades_file": as_csv(files[1])}


def moodle_exam(teacher, attempts=ATTEMPTS, **fields):
    form = {"files": reports(attempts), "data": {"name": "Quiz", **fields}}
    return body(teacher.client.post("/exams", **form))


def merge(teacher, exam, files, **fields):
    return teacher.client.post(f"/exams/{exam['id']}/uploads", files=files, data=fields)


def mark(teacher, exam, points=ESSAY_MARKS.get):
    for score in teacher.scores(exam):
        if score["text"] and score["source"] not in ("human", "twin"):
            teacher.grade(score, points(score["text"]))


def totals(teacher, exam, field="total", **params):
    listed = teacher.items(f"/exams/{exam['id']}/totals", **params)
    return {one["student"]: one[field] for one in listed}


def fill(teacher, exam, book, item=ITEM, **fields):
    path = f"/exams/{exam['id']}/gradebook"
    return teacher.client.post(path, files={"file": book}, data={"item": item, **fields})


def values(reply, item=ITEM):
    assert reply.status_code == 200, reply.text
    table = read_table(reply.content)
    who = table.column("Email address", "ID")
    return {row.cells[who]: Decimal(row.cells[table.column(item)]) for row in table.rows}


def test_moodle_gets_its_own_grades_with_the_best_attempt_counting(teacher):
    exam = moodle_exam(teacher, attempt="highest")
    home = f"/exams/{exam['id']}"
    teacher.put(f"{home}/overall", bands=[{"name": "Perfect", "min_points": 10}])
    mark(teacher, exam)

    assert exam["students"] == 3
    assert values(fill(teacher, exam, quiz.gradebook())) == GRADES
    assert totals(teacher, exam, "band", limit=1)["ann@example.org"] == "Perfect"
    assert sum(one["students"] for one in teacher.get(f"{home}/overall/distribution")["bins"]) == 3

    results = teacher.page(f"{home}/results")
    assert "3 is worth 4.29" in text_of(results)
    assert "<b>5.71</b>" in results
    bo = text_of(teacher.page(re.findall(r'href="(/students/\d+)"', results)[0]))
    assert "5.71 points in all" in bo
    assert "and counts. Attempt" in bo

    teacher.post(f"{home}/releases")
    [second] = [s for s in teacher.scores(exam) if s["attempt"] == 2 and s["prompt"] == quiz.ICE]
    teacher.post(f"/responses/{second['id']}/regrades", points=3, reason="Misread")
    [other] = [s for s in teacher.scores(exam) if s["attempt"] == 2 and s["prompt"] == quiz.RAIN]
    teacher.post(f"/responses/{other['id']}/regrades", points=2, reason="Misread")

    assert values(fill(teacher, exam, quiz.gradebook()))["bo@example.org"] == scaled(5)
    assert values(fill(teacher, exam, quiz.gradebook(), release="1")) == GRADES
    changes = teacher.items(f"{home}/releases/live/changes")
    assert [round(one["points"], 2) for one in changes if one["kind"] == "total"] == [7.14]


@on_one_database
def test_a_top_level_stands_for_the_questions_maximum_whatever_the_scale(teacher):
    exam = moodle_exam(teacher, attempt="earliest", levels="0-6")
    mark(teacher, exam, lambda text: 6 if text in ATTEMPTS[1].answers else 3)

    written = values(fill(teacher, exam, quiz.gradebook(), item_max="100"))

    assert (written["ann@example.org"], written["bo@example.org"]) == (100, 50)


@on_one_database
def test_without_a_grades_report_essays_are_scaled_to_the_quizs_maximum(teacher):
    essays = as_csv([row[:12] for row in quiz.responses()])
    exam = teacher.upload(essays, attempt="earliest", levels="0,1", max_points=["3", "1", "1"])
    mark(teacher, exam, lambda text: int(text in ATTEMPTS[1].answers or "air" in text))
    form = {"files": {"file": quiz.gradebook()}, "data": {"item": ITEM}}

    preview = body(teacher.client.post(f"/exams/{exam['id']}/gradebook/preview", **form))

    assert [one["new"] for one in preview["written"]] == [0, 10, 7.5]
    assert [preview["example"][name] for name in ("total", "out_of", "value")] == [3, 4, 7.5]
    assert "no maximum for the item" in preview["notes"][-1]


def test_a_late_attempt_is_asked_about_and_kept_beside_the_first(teacher):
    exam = moodle_exam(teacher, ATTEMPTS[1:])
    mark(teacher, exam)

    asked = merge(teacher, exam, {"file": as_html(quiz.responses(attempts=ATTEMPTS[:1]))}).json()
    merged = body(merge(teacher, exam, reports(), attempt="highest", question_map=""))
    again = body(merge(teacher, exam, reports()))

    assert asked["parameter"] == "attempt"
    assert (merged["added"], merged["changed"], again["added"], again["unchanged"]) == (2, 0, 0, 8)
    mark(teacher, exam)
    assert values(fill(teacher, exam, quiz.gradebook())) == GRADES

    [first, _] = teacher.items(f"/exams/{exam['id']}/students/lookup", student="bo@example.org")
    assert len(teacher.get(f"/students/{first['id']}/export")["other_attempts"]) == 1
    assert "It is the highest, and counts" in text_of(teacher.page(f"/students/{first['id']}"))
    body(teacher.client.delete(f"/students/{first['id']}"))
    assert "bo@example.org" not in {score["student"] for score in teacher.scores(exam)}


@on_one_database
def test_the_latest_attempt_replaces_the_whole_of_the_earlier(teacher):
    exam = moodle_exam(teacher, ATTEMPTS[1:], attempt="latest")

    body(merge(teacher, exam, reports()))
    stale = body(merge(teacher, exam, reports(ATTEMPTS[1:])))
    mark(teacher, exam)

    assert (stale["added"], stale["changed"]) == (0, 0)
    assert values(fill(teacher, exam, quiz.gradebook()))["bo@example.org"] == scaled(1)


@on_one_database
def test_canvas_keeps_fudge_points_scales_to_its_item_and_asks_about_an_excess(teacher):
    exam, item = teacher.upload(as_csv(CANVAS)), "Quiz (9)"
    mark(teacher, exam, lambda text: 2 if "dens" in text else 1)

    asked = fill(teacher, exam, canvas_gradebook(30), item).json()
    capped = fill(teacher, exam, canvas_gradebook(30), item, above_maximum="cap")

    assert totals(teacher, exam) == {"1": 4, "2": 3, "3": 1, "4": 1}
    assert (asked["parameter"], "“1”" in asked["detail"]) == ("above_maximum", True)
    assert values(capped, item) == {"1": 30, "2": 30, "3": 10, "4": 10}

    # Canvas books an imported grade as fudge points.
    imported = {"file": as_csv([CANVAS[0], [*CANVAS[3][:-1], 1]])}
    assert merge(teacher, exam, imported).json()["parameter"] == "differences"
    body(merge(teacher, exam, imported, differences="drop"))
    assert totals(teacher, exam) == {"1": 4, "2": 3, "3": 1, "4": 1}


@on_one_database
def test_the_lmss_own_marks_become_their_share_of_another_scale(teacher):
    rows = [CANVAS[0], [*CANVAS[1][:6], 1.5, 1, 1, 2.5], *CANVAS[2:]]

    exam = teacher.upload(as_csv(rows), score_column="score", zeros="marks", levels="0-4")

    assert (teacher.marks(exam)["1", "Why?"], totals(teacher, exam)["1"]) == ((3, "human"), 2.5)


@on_one_database
def test_an_essay_that_nobody_marked_gives_no_total(teacher):
    exam = teacher.upload(as_csv(CANVAS), questions=["Densest?"])
    mark(teacher, exam, lambda text: 1)

    assert set(totals(teacher, exam, "missing").values()) == {"auto-marked points"}


def test_a_gap_withholds_a_total_until_the_teacher_says_what_it_means(teacher):
    drawn = [("s1", "A"), ("s1", "B"), ("s2", "A"), ("s2", "C"), ("s3", "A")]
    exam = teacher.upload([(*row, "ice", 1) for row in drawn], score_column="score")
    home = f"/exams/{exam['id']}"
    assert totals(teacher, exam) == {"s1": 2, "s2": 2, "s3": None}
    assert totals(teacher, exam, "written_points")["s3"] is None

    send(teacher.browser, teacher.browser.get(f"{home}/results"), "/gaps", count_as_zero="true")
    body(merge(teacher, exam, {"file": long_csv([("s4", "A", "ice")])}))
    assert totals(teacher, exam) == {"s1": 2, "s2": 2, "s3": 1, "s4": None}

    body(merge(teacher, exam, {"file": long_csv([("s4", "B", "ice")])}))
    points = {"file": b"student,points\ns1,5\ns3,5\ns4,5\n"}
    body(teacher.client.put(f"{home}/overall/outside-points", files=points))
    teacher.put(f"{home}/overall/gaps", count_as_zero=False)
    missing = {"s1": None, "s2": "points from elsewhere", "s3": "answers", "s4": None}
    assert totals(teacher, exam, "missing") == missing
    assert totals(teacher, exam) == {"s1": 7, "s2": None, "s3": None, "s4": 7}


@on_one_database
def test_an_upload_is_parsed_once_whatever_is_chosen(teacher, monkeypatch):
    parsed, parse = [], answers.read_tables
    monkeypatch.setattr(answers, "read_tables", lambda *given: parsed.append(1) or parse(*given))

    asked = teacher.submit("/uploads", files={"file": as_html(quiz.responses())})
    preview = send(teacher.browser, asked, "/options", value="highest")
    saved = send(teacher.browser, preview, "/save")

    assert (teacher.get(saved.url.path.removesuffix("/set-up"))["students"], len(parsed)) == (3, 1)


@on_one_database
@pytest.mark.parametrize(("typed", "status"), [("1,5", 422), ("1, 5", 200), ("0,1", 200)])
def test_a_scale_that_may_be_one_number_is_asked_about(teacher, typed, status):
    form = {"files": {"file": long_csv([("s1", "Q", "ice")])}, "data": {"levels": typed}}

    assert teacher.client.post("/exams/preview", **form).status_code == status


@on_one_database
def test_an_assignments_worksheet_and_gradebook_get_its_share_of_100(teacher):
    sheet = as_csv(quiz.worksheet())
    exam = teacher.upload(sheet, levels="0-5")
    mark(teacher, exam, lambda text: 4 if "sugar" in text else 2)

    expected = {"ann@example.org": 80, "bo@example.org": 40}
    assert values(fill(teacher, exam, sheet, "Grade"), "Grade") == expected
    assert values(fill(teacher, exam, quiz.gradebook())) == expected


def drawn_for_either_slot(*names):
    """Both essays are random: Ann has ICE for 3 marks and TIDES for 2, and Bo the reverse."""
    attempts = [next(one for one in ATTEMPTS[1:] if one.name == name) for name in names]
    rows = quiz.responses(attempts=attempts)
    for row in rows:
        if row[1] == "Bo":
            row[8], row[10] = row[10], row[8]
    return {"file": as_html(rows), "grades_file": as_csv(quiz.grades(attempts=attempts))}


@on_one_database
@pytest.mark.parametrize("first", [("Ann", "Bo"), ("Ann",)])
def test_a_question_drawn_for_different_points_is_never_counted_twice(teacher, first):
    form = {"files": drawn_for_either_slot(*first), "data": {"name": "Quiz"}}
    exam, late = body(teacher.client.post("/exams", **form)), drawn_for_either_slot("Bo", "Ann")

    reply = merge(teacher, exam, late)
    while reply.status_code == 422:
        reply = merge(teacher, exam, late, question_map=reply.json()["choices"][-2])
    body(merge(teacher, exam, drawn_for_either_slot("Bo")))
    unsure = merge(teacher, exam, {"file": late["file"]})
    mark(teacher, exam)

    assert "Add Moodle’s Grades report" in unsure.json()["detail"]
    assert len(teacher.scores(exam)) == 4
    assert values(fill(teacher, exam, quiz.gradebook())).items() < GRADES.items()


@on_one_database
def test_a_worth_follows_the_lms_only_where_the_lms_has_changed_it(teacher):
    exam = moodle_exam(teacher, attempt="highest")
    rule, ice = f"/exams/{exam['id']}/overall", exam["prompts"][0]["id"]

    def worths():
        return [round(one, 4) for one in teacher.get(rule)["max_points"].values()]

    def with_marks_swapped(attempts):
        grades = quiz.grades(attempts=attempts)
        grades[0][8:10] = ["Q. 1 /2.86", "Q. 2 /4.29"]
        return reports(attempts) | {"grades_file": as_csv(grades)}

    teacher.put(rule, max_points=teacher.get(rule)["max_points"] | {ice: 5})
    body(merge(teacher, exam, reports()))
    assert worths() == [5, 2.8571, 2.8571]

    refusal = merge(teacher, exam, with_marks_swapped(ATTEMPTS[1:2])).json()["detail"]
    assert "is worth 2.8571" in refusal and "with every student" in refusal
    assert worths() == [5, 2.8571, 2.8571]

    body(merge(teacher, exam, with_marks_swapped(ATTEMPTS)))
    assert worths() == [2.8571, 4.2857, 4.2857]

    first = dict(zip(teacher.get(rule)["max_points"], [4.2857, 2.8571, 2.8571], strict=True))
    teacher.put(rule, max_points=first)
    body(merge(teacher, exam, reports(ATTEMPTS[1:2])))


@on_one_database
def test_a_late_file_leaves_the_totals_of_an_exam_that_was_never_scaled(site, teacher):
    exam = teacher.upload(as_csv(CANVAS[:-1]), levels="0-4", questions="Why?", differences="drop")
    site.change(Exam, rule={})
    mark(teacher, exam, lambda _text: 4)
    before = totals(teacher, exam)

    body(merge(teacher, exam, {"file": as_csv(CANVAS)}, differences="drop"))

    assert max(before.values()) == 5
    assert before.items() < totals(teacher, exam).items()


@on_one_database
def test_the_page_names_whose_feedback_would_be_retyped_and_offers_two_files(teacher):
    exam = moodle_exam(teacher, attempt="highest")
    mark(teacher, exam)
    cy = next(score for score in teacher.scores(exam) if score["student"] == "cy@example.org")
    teacher.put(f"/responses/{cy['id']}/comment", comment="Why?")
    file = {"file": quiz.gradebook({"Ann": "See the link"})}
    kept = teacher.submit(f"/exams/{exam['id']}/gradebook", files=file).url.path

    page = teacher.page(kept, item=0)
    parts = [
        values(teacher.browser.get(f"{kept}/filled", params={"item": 0, "rows": rows}))
        for rows in re.findall(r'name="rows" value="(.+?)"', page)
    ]

    assert "would be lost for Ann Doe" in text_of(page) and "Download for Moodle" not in page
    assert ([*parts[0]], parts[0] | parts[1]) == (["cy@example.org"], GRADES)


@on_one_database
def test_a_mark_is_not_written_beside_text_that_was_handed_in_since(teacher):
    exam, rows = teacher.upload(as_csv(quiz.worksheet()), levels="0-5"), quiz.worksheet()
    mark(teacher, exam, lambda text: 4)
    rows[2][8] = "A better answer."
    form = {"files": {"file": as_csv(rows)}, "data": {"item": "Grade"}}

    preview = body(teacher.client.post(f"/exams/{exam['id']}/gradebook/preview", **form))

    assert preview["rewritten"] == ["bo@example.org"]
    assert values(fill(teacher, exam, as_csv(rows), "Grade"), "Grade") == {"ann@example.org": 80}
    rows[1][8] = "It is on paper."
    assert len(values(fill(teacher, exam, as_csv(rows), "Grade"), "Grade")) == 2


@on_one_database
def test_an_essay_that_is_a_picture_waits_for_a_person(teacher):
    drawn = [ATTEMPTS[1]._replace(answers=("", *ATTEMPTS[1].answers[1:])), *ATTEMPTS[2:]]
    exam = moodle_exam(teacher, drawn)
    mark(teacher, exam)
    assert totals(teacher, exam)["ann@example.org"] is None

    [picture] = [score for score in teacher.scores(exam) if score["text"] is None]
    assert teacher.get(f"/prompts/{picture['prompt_id']}/next")["id"] == picture["id"]
    teacher.grade(picture, 3)
    body(merge(teacher, exam, reports(drawn)))

    assert values(fill(teacher, exam, quiz.gradebook())) == GRADES


@on_one_database
def test_a_late_csv_does_not_cut_an_answer_that_came_whole(teacher):
    exam = moodle_exam(teacher, attempt="highest")
    mark(teacher, exam)
    before, (header, *rows) = teacher.scores(exam), quiz.responses()
    cut = [[*row[:-5], row[-5].partition("<")[0], *row[-4:]] for row in rows]

    merged = body(merge(teacher, exam, {"file": as_csv([header, *cut])}))

    assert cut != rows
    assert (merged["changed"], teacher.scores(exam)) == (0, before)


@on_one_database
def test_a_further_attempt_is_no_new_student(teacher):
    exam = moodle_exam(teacher, ATTEMPTS[:2], attempt="highest")

    preview = text_of(teacher.submit(f"/exams/{exam['id']}/uploads", files=reports()).text)

    assert "1 new student, and 1 further attempt." in preview
    assert body(merge(teacher, exam, reports()))["new_students"] == 1


@on_one_database
def test_a_check_of_overall_grades_counts_students_not_attempts(teacher):
    exam = moodle_exam(teacher, attempt="highest")
    home, written = f"/exams/{exam['id']}", [one for one in teacher.scores(exam) if one["text"]]
    grades = [{"response": one["id"], "points": ESSAY_MARKS[one["text"]]} for one in written]
    teacher.post(f"{home}/grades", grades=grades, machine_visible=True)

    audit = f"/audits/{teacher.post(f'{home}/audits', size=10, unit='student')['id']}"
    while card := teacher.get(f"{audit}/next"):
        is_of_the_worse_attempt = card["text"] == ATTEMPTS[0].answers[0]
        teacher.grade(card, ESSAY_MARKS[card["text"]] + is_of_the_worse_attempt)

    done = teacher.get(audit)
    assert (done["checked"], done["wrong"], done["standing"]["total"]) == (3, 0, 3)


@on_one_database
def test_students_and_changes_show_a_scaled_total_with_two_decimals(teacher):
    exam = moodle_exam(teacher, attempt="highest", levels="0-7")
    home = f"/exams/{exam['id']}"
    mark(teacher, exam, lambda _text: 1)
    teacher.post(f"{home}/releases")
    for score in teacher.scores(exam):
        teacher.grade(score, 2)

    assert any(round(total, 2) != total for total in totals(teacher, exam).values())
    for end in ("sheets", "releases/live/changes"):
        assert {
            len(one) for one in re.findall(r"\d\.(\d+)", text_of(teacher.page(f"{home}/{end}")))
        } <= {1, 2}
