import numpy as np
import pytest
from sqlalchemy import func, select

from app.accounts.models import Role
from app.exams.models import Embedding, Prompt, Response
from app.marks import embeddings
from app.marks.models import Grade
from app.uploads import merging, preparing
from tests.formats.exports import EXPORTS, GAS, ICE
from tests.formats.files import as_csv
from tests.support.api import body, long_csv
from tests.support.forms import send, text_of
from tests.support.marked_exam import put_file
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH, on_one_database

ONE_QUESTION = [row for row in DEMO_ANSWERS if row[1] == DEMO_ANSWERS[0][1]]
QUESTION = ONE_QUESTION[0][1]
CANVAS = EXPORTS["canvas_classic"].rows


def merge(teacher, exam, data, path="uploads", **fields):
    file = data if isinstance(data, bytes) else long_csv(data)
    return teacher.client.post(f"/exams/{exam['id']}/{path}", files={"file": file}, data=fields)


def add(teacher, exam, *items):
    return teacher.client.post(f"/exams/{exam['id']}/responses", json={"items": items})


def other_points(teacher, exam):
    totals = teacher.items(f"/exams/{exam['id']}/totals")
    return {total["student"]: total["other_points"] for total in totals}


def taught(teacher):
    exam = teacher.upload(ONE_QUESTION, levels="0,1,2")
    teacher.teach(exam, DEMO_TRUTH, 12)
    return exam


def test_a_changed_answer_needs_a_new_mark_and_its_twins_keep_theirs(site, teacher):
    rows = [("s1", "Q", "ice", 1), ("s2", "Q", "Ice", ""), ("s3", "Q", "a\nb", 0)]
    exam = teacher.upload(rows, score_column="score")
    late = [("s1", "Q", "steam"), ("s3", "Q", "a\r\nb\xa0"), ("s4", "Q", "ICE")]

    preview = body(merge(teacher, exam, late, "uploads/preview"))
    assert teacher.marks(exam)["s1", "Q"] == (1, "human")
    assert merge(teacher, exam, late, digest="other").status_code == 409
    merged = body(merge(teacher, exam, late, digest=preview["digest"]))

    assert merged == preview
    assert [merged[n] for n in ("added", "changed", "unchanged", "hand_marks_lost")] == [1] * 4
    marks = teacher.marks(exam)
    assert marks["s1", "Q"][1] in ("none", "model")
    assert [marks[student, "Q"][0] for student in ("s2", "s3", "s4")] == [1, 0, 1]
    with site.db() as db:
        replaced = select(Response.text).where(Response.replaced_at.is_not(None))
        assert db.scalars(replaced).all() == ["ice"]
    tag = teacher.client.get(f"/exams/{exam['id']}/scores").headers["ETag"]
    assert body(merge(teacher, exam, late))["unchanged"] == 3
    assert teacher.client.get(f"/exams/{exam['id']}/scores").headers["ETag"] == tag


@on_one_database
@pytest.mark.parametrize(("given_by", "status", "points"), [("owner", 409, 1), ("grader", 201, 0)])
def test_a_mark_kept_for_twins_keeps_its_givers_rank(site, teacher, given_by, status, points):
    exam = teacher.upload([(key, "Q", "ice") for key in ("s1", "s2", "s3")], levels="0,1")
    grader = site.colleague(teacher, Role.GRADER)
    first, second, _ = teacher.scores(exam)
    {"owner": teacher, "grader": grader}[given_by].grade(first, 1)
    body(merge(teacher, exam, [("s1", "Q", "steam")]))
    path = f"/responses/{second['id']}/grades"
    with site.db() as db:
        kept = db.scalar(select(func.max(Grade.id)))

    reply = grader.client.post(path, json={"points": 0, "replaces": str(kept)})

    assert reply.status_code == status
    assert teacher.marks(exam)["s3", "Q"] == (points, "twin")


@on_one_database
def test_undoing_an_import_takes_back_the_marks_kept_from_it(site, teacher):
    rows = [("s1", "Q", "ice", 1), ("s2", "Q", "ice", ""), ("s3", "Q", "fog", 0)]
    exam = teacher.upload(rows, score_column="score")
    with site.db() as db:
        imported = db.scalar(select(func.max(Grade.id)))
    body(merge(teacher, exam, [("s1", "Q", "steam")]))
    assert teacher.marks(exam)["s2", "Q"][0] == 1

    body(teacher.client.post(f"/grades/{imported}/undo"))

    assert {source for _, source in teacher.marks(exam).values()} == {"none"}


@on_one_database
@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_a_few_late_letters_are_read_in_the_first_files_code_page(teacher, encoding):
    first = "student,prompt,answer\ns1,Q,Растению нужен свет\ns2,Q,вода и солнце\n"
    exam = teacher.upload(first.encode("cp1251"))

    body(merge(teacher, exam, "student,prompt,answer\ns3,Q,Олег\n".encode(encoding)))

    assert teacher.scores(exam)[-1]["text"] == "Олег"


def test_a_files_grades_never_replace_a_hand_given_mark(teacher):
    rows = [("s1", "Q", "ice", 1), ("s2", "Q", "ice", ""), ("s3", "Q", "fog", "")]
    exam = teacher.upload(rows, score_column="score")
    late = [("s1", "Q", "ice", 0), ("s3", "Q", "fog", 0), ("s4", "Q", "ice", 0)]

    merged = body(merge(teacher, exam, late, score_column="score"))

    assert (merged["grades"], merged["grades_refused"]) == (2, 1)
    assert [points for points, _ in teacher.marks(exam).values()] == [1, 1, 0, 0]


def test_the_machines_marks_stay_until_the_next_grade(teacher):
    exam = taught(teacher)
    before = teacher.scores(exam)

    body(merge(teacher, exam, [(f"late {n}", QUESTION, f"the sun is {n}") for n in range(30)]))

    after = teacher.scores(exam)
    assert after[: len(before)] == before
    assert {score["source"] for score in after[len(before) :]} == {"model"}
    teacher.teach(exam, DEMO_TRUTH | {(f"late {n}", QUESTION): 0 for n in range(30)}, 1)
    assert teacher.scores(exam)[: len(before)] != before


def test_a_merge_during_an_audit_keeps_the_freeze_and_counts_a_replaced_answer_as_a_miss(teacher):
    exam = taught(teacher)
    frozen = teacher.marks(exam)
    audit = teacher.post(f"/exams/{exam['id']}/audits", size=1, unit="response")
    student = teacher.get(f"/audits/{audit['id']}/next")["student"]
    late = [(student, QUESTION, "rewritten", ""), ("late", QUESTION, "the tilt", 2)]

    merged = body(merge(teacher, exam, late, score_column="score"))

    assert (merged["grades"], merged["grades_held"]) == (0, 1)
    audit = teacher.get(f"/audits/{audit['id']}")
    assert (audit["status"], audit["wrong"]) == ("done", 1)
    del frozen[student, QUESTION]
    assert frozen.items() <= teacher.marks(exam).items()
    checked = {score["student"]: score["checked"] for score in teacher.scores(exam)}
    assert (checked[student], checked["late"]) == ("no", "by hand")
    assert "by audit" in checked.values()
    asked = merge(teacher, exam, [("late", "Another", "ice")]).json()
    refusal = merge(teacher, exam, [("late", "Another", "ice")], question_map=asked["choices"][1])
    assert "a check covers" in refusal.json()["detail"]


def test_auto_marked_points_are_merged_by_question(teacher):
    exam = teacher.upload(as_csv(CANVAS), attempt="latest")
    regraded = [*CANVAS[2][:10], "Argon", 1, 1, 2, 1]
    newcomer = ["Student E", "69", "00169", *CANVAS[1][3:]]
    reworded = [cell.replace(GAS, "Which gas is noble?") for cell in CANVAS[0]]

    # Two rows are too few to tell that the last question is a choice.
    body(merge(teacher, exam, as_csv([CANVAS[0], regraded, newcomer])))
    asked = merge(teacher, exam, as_csv([reworded, regraded])).json()
    body(merge(teacher, exam, as_csv([reworded, regraded]), question_map=asked["choices"][0]))
    body(merge(teacher, exam, as_csv([reworded, regraded])))

    assert asked["parameter"] == "question_map"
    assert other_points(teacher, exam) == dict.fromkeys(["65", "66", "67", "68", "69"], 1)
    assert len(teacher.get(f"/exams/{exam['id']}")["prompts"]) == 2

    body(add(teacher, exam, {"student": "70", "prompt": ICE, "text": "Air", "score": 0}))
    unknown = teacher.items(f"/exams/{exam['id']}/totals")[-1]
    assert (unknown["total"], unknown["missing"]) == (None, "auto-marked points")

    assert body(merge(teacher, exam, as_csv(CANVAS), questions=[GAS]))["new_prompts"] == [GAS]
    assert set(other_points(teacher, exam).values()) == {0}


def test_a_late_file_is_read_as_the_first_was_and_lookalikes_are_asked_about(teacher):
    exam = teacher.upload(b"who,Q\n00417,ice\n", student_column="who")
    form = teacher.browser.get(f"/exams/{exam['id']}/uploads/new")

    asked = send(teacher.browser, form, "/uploads", files={"file": b"who,Q\n417,fog\n"})
    preview = send(teacher.browser, asked, "/options", value="same")

    assert "0 new answers, 1 changed" in text_of(preview.text)
    teacher.grade(teacher.scores(exam)[0], 1)
    assert send(teacher.browser, preview, "/save").status_code == 409
    send(teacher.browser, teacher.browser.get(preview.url), "/save")
    assert [(s["student"], s["text"]) for s in teacher.scores(exam)] == [("00417", "fog")]


def test_responses_are_added_all_or_none_and_only_by_an_owner(site, teacher):
    exam = teacher.upload([("s1", "Q", "ice")])
    good = {"student": "s2", "prompt": "Q", "text": "f\0g"}

    for bad in ({"prompt": "R"}, {"score": 7}, {"text": None}, {"student": "s2"}):
        assert add(teacher, exam, good, {**good, "student": "s3", **bad}).status_code == 422
    assert add(site.colleague(teacher, Role.GRADER), exam, good).status_code == 403
    assert add(site.person("other@example.org"), exam, good).status_code == 404

    assert len(teacher.scores(exam)) == 1
    assert [body(add(teacher, exam, good))[n] for n in ("added", "unchanged")] == [1, 1]


def test_new_texts_are_embedded_by_a_job(site, teacher, monkeypatch):
    class Encoder:
        def encode(self, texts):
            return np.ones((len(texts), 4))

    def encoders(db, *_):
        return dict.fromkeys(db.scalars(select(Prompt.id)), "made-up")

    monkeypatch.setattr(preparing, "_encoders", encoders)
    monkeypatch.setattr(embeddings, "encoder_named", lambda name: Encoder())
    monkeypatch.setattr(merging, "MOST_TEXTS_UNANNOUNCED", 1)
    monkeypatch.setattr(preparing, "PATIENCE_SECONDS", 0)
    exam, run, queued = teacher.upload([("s1", "Q", "ice")]), site.start, []
    monkeypatch.setattr(site, "start", lambda *job: queued.append(job))

    def embedded():
        with site.db() as db:
            return db.scalar(select(func.count()).select_from(Embedding))

    before = embedded()
    assert merge(teacher, exam, [("s2", "Q", "fog"), ("s3", "Q", "hail")]).status_code == 202
    assert embedded() == before
    run(*queued[0])

    assert embedded() == before + 2
    assert teacher.get(f"/exams/{exam['id']}")["status"] == "ready"


def test_another_systems_new_mark_leaves_an_answers_comment_and_flag_on_it(site, teacher):
    header = ("student", "prompt", "answer", "predicted")
    first = long_csv([("s1", "Q", "ice", 0), ("s2", "Q", "fog", 1)], header)
    exam = teacher.upload(first, predicted_column="predicted")
    for score in teacher.scores(exam):
        teacher.put(f"/responses/{score['id']}/comment", comment="Say why.")
        teacher.put(f"/responses/{score['id']}/flag", flag="")

    body(merge(teacher, exam, long_csv([("s1", "Q", "ice", 1), ("s2", "Q", "rain", 1)], header)))

    assert [(s["points"], s["comment"]) for s in teacher.scores(exam)] == [(1, "Say why."), (1, "")]
    with site.db() as db:
        flagged = select(Response.text).filter_by(flag="", replaced_at=None)
        assert db.scalars(flagged).all() == ["ice"]


@on_one_database
def test_a_late_students_lack_of_points_from_elsewhere_is_told(teacher):
    exam = teacher.upload([("s1", "Q", "ice")])
    late = [("s1", "Q", "ice"), ("s2", "Q", "fog")]
    assert body(merge(teacher, exam, late, "uploads/preview"))["without_outside_points"] == 0

    path = f"/exams/{exam['id']}/overall/outside-points"
    body(put_file(teacher, path, b"student,points\ns1,30\n"))

    assert body(merge(teacher, exam, late))["without_outside_points"] == 1


@on_one_database
def test_a_late_student_who_was_dealt_no_essay_keeps_their_other_points(teacher):
    header, *rows = EXPORTS["canvas_new_quizzes"].rows
    exam = teacher.upload(as_csv([header, *rows]), attempt="latest")
    late = ["Student Z", 999, "z9", *rows[0][3:5], *[""] * 10, 3, "choice", "Neon", 1, "Graded"]
    marks = teacher.marks(exam)

    body(merge(teacher, exam, as_csv([header, late]), questions=[ICE]))

    assert other_points(teacher, exam)["999"] == 1
    assert teacher.marks(exam) == marks
