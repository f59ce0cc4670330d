import csv
import io
from datetime import timedelta

from fastapi import Request
from sqlalchemy import select

from app.caching import forget_everything
from app.exams.models import Student
from app.handback.auth import sign_in_student
from app.handback.models import Pass
from app.marks.machine import fitting
from app.schema import metadata
from app.tables import now
from app.web.context import Db
from tests.support.api import body, long_csv
from tests.support.forms import send, text_of
from tests.support.site import on_one_database


def test_a_student_sees_their_own_released_marks_and_nothing_else(teacher, quiz):
    ann, ben = quiz.ids["ann", "Q2"], quiz.ids["ben", "Q1"]
    teacher.grade({"id": ben}, 2)
    teacher.put(f"/responses/{ann}/comment", comment="Say why")
    teacher.put(f"/responses/{ann}/flag", flag="zz-flag")
    body(
        teacher.client.patch(
            f"/prompts/{quiz.exam['prompts'][0]['id']}", json={"reference": "Tilt"}
        )
    )
    quiz.release()
    page, seen = quiz.open("ann")[1], quiz.seen_by("ann")

    assert "3 out of 4 Grade: Pass" in seen
    assert "axis 2 out of 2 Read and marked by a person." in seen
    assert "melts 1 out of 2 Marked by a machine, not by a person. Comment Say why" in seen
    for private in ("zz-", "Ben", "same answer", teacher.user.email, "Tilt", "mb_"):
        assert private not in f"{page.url} {page.text}"

    teacher.post(f"/responses/{ann}/regrades", points=0, reason="zz-reason")
    teacher.put(f"/responses/{ann}/comment", comment="zz-later")
    teacher.put(f"{quiz.home}/overall", bands=[{"name": "zz-band", "min_points": 1}])
    points = {"file": ("points.csv", b"student,points\nann,7\n")}
    body(teacher.client.put(f"{quiz.home}/overall/outside-points", files=points))
    late = [{"student": key, "prompt": "Q1", "text": "zz-late"} for key in ("ann", "eve")]
    teacher.post(f"{quiz.home}/responses", items=late)
    quiz.links = quiz.make_links()
    forget_everything()
    assert quiz.seen_by("ann") == seen
    assert "not been released yet" in quiz.seen_by("eve")

    quiz.set(show_model_answers=True)
    assert "Model answer Tilt" in quiz.seen_by("ann")
    quiz.set(withdrawn=True)
    assert "out of" not in quiz.seen_by("ann")
    assert teacher.get(f"{quiz.home}/hand-back")["show_model_answers"]


@on_one_database
def test_no_model_is_fitted_for_a_student(site, teacher, monkeypatch):
    exam = teacher.taught_exam(each=4)
    teacher.post(f"/exams/{exam['id']}/releases")
    link = teacher.post(f"/exams/{exam['id']}/student-links")["items"][-1]["url"]
    teacher.grade(next(one for one in teacher.scores(exam) if one["source"] == "model"), 1)
    forget_everything()
    monkeypatch.delattr(fitting, "fit")

    assert "Marked by a machine" in site.visitor().page(link)


def test_links_are_hashed_expire_and_are_replaced_one_by_one(site, teacher, quiz):
    path, once = f"{quiz.home}/student-links", {"Idempotency-Key": "links"}
    first, again = (body(teacher.client.post(path, json={}, headers=once))["items"] for _ in "12")
    assert [one["url"] for one in again] == [None] * 4
    with site.db() as db:
        stored = str([db.execute(table.select()).all() for table in metadata.sorted_tables])
    assert not [one for one in first if one["url"].rpartition("/")[2] in stored]

    browser, page = quiz.open("ann")
    assert page.status_code == 200
    fresh = quiz.make_links(students=["ann"], replace=True)
    assert browser.get(page.url).status_code == 403
    statuses = [browser.get(url).status_code for url in (fresh["ann"], quiz.links["ben"])]
    assert statuses == [200, 200]
    ben = browser.get(quiz.links["ben"]).url
    assert [browser.get(url).status_code for url in (first[0]["url"], ben)] == [403, 403]
    assert teacher.client.post(path, json={"students": ["nobody"]}).status_code == 422

    body(teacher.client.delete(quiz.home))
    assert quiz.open("ben")[1].status_code == 403
    teacher.post(f"/trash/{quiz.exam['id']}/restore")
    browser, page = quiz.open("ben")
    send(browser, page, "/my/sign-out")
    assert (page.status_code, browser.get(page.url).status_code) == (200, 403)
    site.change(Pass, expires_at=now() - timedelta(seconds=1))
    assert "has expired" in quiz.seen_by("ben")


@on_one_database
def test_the_mail_merge_the_slips_and_all_sheets(site, teacher, quiz):
    file = teacher.submit(f"{quiz.home}/student-links", shape="csv").content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(file)))
    assert [row["name"] for row in rows] == ["Ann", "Ben", "Cat", "Dan"]
    assert "zz-cat" in site.visitor().page(rows[2]["link"])
    assert "zz-ben" not in site.visitor().page(
        teacher.secret_from(f"{quiz.home}/student-links", shape="slips")
    )

    sheets = text_of(teacher.page(f"{quiz.home}/sheets"))
    assert sheets.count("out of 4") == 4
    quiz.set(requests_until=None)
    assert quiz.seen_by("dan") in sheets


@on_one_database
def test_a_vouched_for_student_sees_the_attempt_that_counts(site, teacher):
    rows = [("a", 1, "Q", "zz-first", 0), ("a", 2, "Q", "zz-second", 1), ("b", 1, "Q", "no", 0)]
    file = long_csv(rows, ("student", "attempt", "prompt", "answer", "score"))
    exam = teacher.upload(file, levels="0,1", score_column="score", attempt="highest")
    teacher.post(f"/exams/{exam['id']}/releases")

    @site.app.get("/launch")
    def launch(request: Request, db: Db):
        return sign_in_student(request, db, db.scalar(select(Student).filter_by(attempt=2)))

    page = site.visitor().page("/launch")
    assert "zz-second" in page
    assert "zz-first" not in page
    assert "This is attempt 2" in page
    assert len(teacher.post(f"/exams/{exam['id']}/student-links")["items"]) == 2
