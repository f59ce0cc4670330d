from sqlalchemy import select

from app.exams.models import Exam
from app.formats import limits
from app.marks.models import Grade
from app.uploads import preparing
from app.uploads.models import Upload
from tests.formats.exports import EXPORTS
from tests.formats.files import as_csv
from tests.support.api import long_csv
from tests.support.forms import send, text_of


def test_another_systems_marks_come_with_a_random_sample_of_grades(site, teacher):
    header = ("student", "prompt", "predicted", "score")
    data = long_csv([("s1", "Q", 1, 0), ("s2", "Q", 2, "")], header)

    exam = teacher.upload(
        data,
        levels="0,1,2",
        predicted_column="predicted",
        score_column="score",
        scores_are_random="true",
    )

    assert teacher.marks(exam) == {("s1", "Q"): (0, "human"), ("s2", "Q"): (2, "external")}
    with site.db() as db:
        assert db.scalars(select(Grade.drawn_at_random)).all() == [True]


def test_a_doubt_names_the_parameter_that_settles_it(teacher):
    rows = [("s1", "Q", "first"), ("s1", "Q", "second")]

    refusal = teacher.client.post("/exams", files={"file": long_csv(rows)}, data={"name": "Quiz"})

    assert refusal.status_code == 422
    assert refusal.json()["parameter"] == "duplicates"
    exam = teacher.upload(rows, duplicates="last")
    assert [score["text"] for score in teacher.scores(exam)] == ["second"]


def test_a_preview_and_a_refused_file_store_nothing(site, teacher, monkeypatch):
    canvas = {"file": as_csv(EXPORTS["canvas_classic"].rows)}
    marked = {"file": long_csv([("s1", "Q", "yes", 3)])}
    off_scale = {"name": "Quiz", "score_column": "score", "levels": "2"}

    preview = teacher.client.post("/exams/preview", files=canvas, data={"attempt": "latest"}).json()
    refusal = teacher.client.post("/exams", files=marked, data=off_scale).json()
    broken = teacher.submit("/uploads", files={"file": b'student,Q\ns1,"open\n'})
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    too_big = teacher.client.post("/exams", files=canvas, data={"name": "Quiz"})

    assert [(q["taken"], q["levels"]) for q in preview["questions"]][1:] == [
        (True, [0, 1, 2]),
        (False, None),
    ]
    assert (preview["students"], preview["used_columns"]["student_column"]) == (4, "id")
    assert (refusal["parameter"], refusal["line"]) == ("levels", 2)
    assert broken.status_code == 422
    assert "larger than" in too_big.json()["detail"]
    with site.db() as db:
        assert not db.scalars(select(Upload)).all()
        assert not db.scalars(select(Exam)).all()


def test_only_what_the_preview_showed_is_saved(teacher):
    data = long_csv([("s1", "A", "yes", 3), ("s1", "B", "no", 0)])
    first = send(teacher.browser, teacher.browser.get("/uploads/new"), "/uploads", {"file": data})

    second = send(teacher.browser, first, "/save", score_column="score", questions="A", name="Mine")

    assert "Nothing is saved yet" in text_of(second.text)
    assert send(teacher.browser, first, "/save").status_code == 409
    assert "not on the scale" in send(teacher.browser, second, "/save", scale="2").text
    saved = send(teacher.browser, second, "/save", scale="0-4")
    exam = teacher.get(saved.url.path.removesuffix("/set-up"))
    assert (exam["name"], exam["prompts"][0]["levels"]) == ("Mine", [0, 1, 2, 3, 4])
    assert teacher.marks(exam) == {("s1", "A"): (3, "human")}


def test_letters_that_the_library_is_unsure_of_are_asked_about(teacher):
    data = "student,prompt,answer\ns1,Q,Олег\n".encode("cp1251")
    asked = teacher.submit("/uploads", files={"file": data})
    wrong = send(teacher.browser, asked, "/options", value="cp1252")
    second = send(teacher.browser, wrong, "/save", code_page="cp1251")

    assert "Cyrillic: Олег" in text_of(asked.text)
    assert "read as Cyrillic" in text_of(second.text)
    saved = send(teacher.browser, second, "/save")
    assert [
        score["text"]
        for score in teacher.scores(teacher.get(saved.url.path.removesuffix("/set-up")))
    ] == ["Олег"]
    unknown = teacher.client.post("/exams", files={"file": data}, data={"code_page": "rot13"})
    assert (unknown.status_code, "cp1251" in unknown.text) == (422, True)


def test_a_wrong_answer_about_a_file_can_be_taken_back(teacher):
    data = long_csv([("s1", "Q", "first"), ("s1", "Q", "second")])
    asked = teacher.submit("/uploads", files={"file": data})
    preview = send(teacher.browser, asked, "/options", value="first")

    stuck = send(teacher.browser, preview, "/save", score_column="answer")
    assert "can’t be used this way" in stuck.text
    send(teacher.browser, stuck, "/options", parameter="score_column")
    again = send(teacher.browser, stuck, "/options", parameter="duplicates")
    saved = send(teacher.browser, send(teacher.browser, again, "/options", value="last"), "/save")

    assert [
        score["text"]
        for score in teacher.scores(teacher.get(saved.url.path.removesuffix("/set-up")))
    ] == ["second"]


def test_a_run_that_another_took_over_from_stops_without_harm(site, teacher, monkeypatch):
    def overtaken(*_):
        monkeypatch.undo()
        with site.db() as db:
            exam_id = db.scalar(select(Exam.id))
        site.start(preparing.PREPARE, exam_id)
        return {}

    monkeypatch.setattr(preparing, "_encoders", overtaken)
    exam = teacher.upload([("s1", "Q", "yes"), ("s2", "Q", "no")])

    assert [score["student"] for score in teacher.scores(exam)] == ["s1", "s2"]


def test_an_admin_uploads_to_a_course_without_getting_to_read_it(site, teacher):
    admin, other = site.person("admin@example.org", admin=True), site.person("other@example.org")
    file, course = {"file": long_csv([("s1", "Q", "ice")])}, teacher.user.own_course_id

    exam = admin.upload(file["file"], course=course)
    saved = send(admin.browser, admin.submit("/uploads", file, course=course), "/save")

    assert "The exam is ready, with 1 student" in saved.text
    assert len(teacher.scores(exam)) == 1
    assert admin.client.get(f"/exams/{exam['id']}/scores").status_code == 404
    assert other.submit("/uploads", file, course=course).status_code == 404
