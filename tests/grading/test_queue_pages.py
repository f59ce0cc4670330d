import re
from decimal import Decimal

import pytest
from sqlalchemy import select

from app.accounts.access import Caller
from app.db import writing
from app.exams.models import Prompt
from app.exams.service import response_for
from app.grading import grades
from app.grading.verdicts import Verdict
from app.marks.models import Grade, Kind, StoredSheet, Viewing

TEXTS = ["the sun", "the moon", "a star", "THE SUN"]
ROWS = [(f"pupil-{number}", "Q", text) for number, text in enumerate(TEXTS)]


def field(html, name):
    return re.search(rf'name="{name}" value="(\w*)"', html)[1]


def fields(html, *names):
    return {name: field(html, name) for name in names}


def teach_path(exam):
    return f"/prompts/{exam['prompts'][0]['id']}/teach"


def give(person, path, html, points, **more):
    return person.submit(path, response_id=field(html, "response_id"), points=points, **more).text


def go_back(person, path, html):
    html = person.page(path, grade=field(html, "grade_id"))
    return html, fields(html, "replaces", "over")


def everything(site, table):
    with site.db() as db:
        return db.scalars(select(table)).all()


def mark_of(person, exam, response_id):
    return next(score["points"] for score in person.scores(exam) if score["id"] == response_id)


@pytest.fixture
def exam(teacher):
    return teacher.upload(ROWS, levels="0,1,2")


def test_skipped_answers_come_round_in_turn(teacher, exam):
    path, served = teach_path(exam), []
    html = teacher.page(path)
    for _ in range(6):
        served.append(field(html, "response_id"))
        html = teacher.submit(f"{path}/skip", response_id=served[-1]).text
    assert len(set(served)) == 3
    assert served[:3] == served[3:]


def test_a_grade_marks_no_whole_question_on_the_way_to_the_next(site, teacher, exam):
    path = teach_path(exam)
    give(teacher, path, teacher.page(path), 1)
    version = everything(site, Prompt)[0].version
    assert version not in [sheet.version for sheet in everything(site, StoredSheet)]
    assert "machine" in teacher.page(f"{path}/advice")


def test_answers_open_elsewhere_are_not_called_graded(site, teacher):
    path = teach_path(teacher.upload(ROWS[:1], levels="0,1"))
    grader = site.colleague(teacher, "grader")
    card = grader.page(path)
    assert "Other graders have the last answers open" in teacher.page(path)
    give(grader, path, card, 1)
    assert "Every answer to this question is graded" in teacher.page(path)


def test_a_stale_page_overwrites_nothing(site, teacher, exam):
    path = teach_path(exam)
    card = teacher.page(path)
    response = {"id": field(card, "response_id")}
    looking_back, earlier = go_back(teacher, path, give(teacher, path, card, 1))
    assert "graded in the meantime" in give(teacher, path, card, 0)

    teacher.grade(response, 2)
    refused = give(teacher, path, looking_back, 0, **earlier)
    assert "your change wasn’t saved" in refused
    assert "Undo the last grade (2)" in refused
    assert mark_of(teacher, exam, response["id"]) == 2

    card = teacher.page(path)
    levels = [{"points": points} for points in range(5)]
    teacher.put(f"/prompts/{exam['prompts'][0]['id']}/scale", levels=levels)
    assert "levels changed" in give(teacher, path, card, 2, **fields(card, "scale_version"))
    assert len(everything(site, Grade)) == 2


def test_a_grader_is_told_that_an_owners_mark_stands(site, teacher, exam):
    path, grader = teach_path(exam), site.colleague(teacher, "grader")
    card = grader.page(path)
    after = give(grader, path, card, 1)
    teacher.grade({"id": field(card, "response_id")}, 2)
    looking_back, earlier = go_back(grader, path, after)
    assert "only an owner can change it" in give(grader, path, looking_back, 0, **earlier)
    assert len(everything(site, Grade)) == 2


def test_undo_is_not_offered_for_a_screenful_marked_elsewhere(site, teacher, exam):
    caller, scores = Caller.of(teacher.user), teacher.scores(exam)
    with site.db() as db, writing(db):
        found = [response_for(db, caller, int(score["id"])) for score in scores[:2]]
        verdicts = [Verdict(one.prompt, one.id, Decimal(1), Kind.TEACH) for _, one in found]
        grades.give(db, caller, found[0][0], verdicts)
    assert 'name="grade_id"' not in teacher.page(teach_path(exam))


def test_changing_a_review_grade_spends_no_more_budget(site, teacher):
    exam = teacher.taught_exam(each=5)
    path = f"/exams/{exam['id']}/review"
    teacher.submit(f"/exams/{exam['id']}/plan", amount=5, unit="answers")
    card = teacher.page(path)
    looking_back, earlier = go_back(teacher, path, give(teacher, path, card, 1))
    assert "1 reviewed, 4 left" in give(teacher, path, looking_back, 2, **earlier)
    assert mark_of(teacher, exam, field(card, "response_id")) == 2
    first, _undo, second = sorted(everything(site, Grade), key=lambda grade: grade.id)[-3:]
    assert (first.machine_visible, second.machine_visible) == (False, True)


def test_the_guess_is_given_only_when_asked_for_and_never_in_a_check(site, teacher):
    exam = teacher.taught_exam(each=5)
    card = teacher.page(teach_path(exam))
    assert "machine says" not in card
    assert not everything(site, Viewing)
    guess = f"/responses/{field(card, 'response_id')}/guess"
    assert "The machine says" in teacher.page(guess)
    assert everything(site, Viewing)

    audit = teacher.post(f"/exams/{exam['id']}/audits", size=2)
    path = f"/audits/{audit['id']}/grade"
    card = teacher.page(path)
    sampled = field(card, "response_id")
    assert "/guess" not in card
    assert "/skip" not in card
    assert teacher.submit(f"{path}/skip", response_id=sampled).status_code == 409
    assert "machine says" not in teacher.page(guess)
    bystander = site.colleague(teacher, "grader")
    assert "in the open check" in bystander.page(f"/responses/{sampled}/guess")


def test_comments_reach_twins_and_replace_nothing_unseen(site, teacher):
    exam = teacher.upload([(name, "Q", "same") for name in "abc"], levels="0,1")
    first, second, third = (f"/responses/{score['id']}" for score in teacher.scores(exam))
    teacher.put(f"{second}/comment", comment="Your own")
    saved = teacher.submit(f"{first}/comment", comment="Say\r\n<why>", twins=True, reuse=True)
    assert "&lt;why&gt;" in saved.text
    assert teacher.put(f"{second}/flag", flag=None)["comment"] == "Your own"
    assert teacher.put(f"{third}/flag", flag="")["comment"] == "Say\n<why>"

    stale = teacher.submit(f"{second}/comment", comment="Mine", seen="")
    assert stale.status_code == 409
    assert "Your own" in stale.text
    assert teacher.submit(f"{second}/comment", comment="Mine", seen="Your own").status_code == 200

    remove = re.search(r'hx-post="(/prompts/\S+/remove)"', teacher.page(teach_path(exam)))[1]
    for person, status in [
        (site.colleague(teacher, "viewer"), 403),
        (site.person("other@example.org"), 404),
    ]:
        for path in (f"{first}/comment", f"{first}/flag", remove):
            assert person.submit(path).status_code == status
        assert person.browser.get(f"{first}/guess").status_code == status
    teacher.submit(remove)
    assert remove not in teacher.page(teach_path(exam))


def test_the_exam_page_shows_each_role_what_it_can_use(site, teacher, exam):
    home = f"/exams/{exam['id']}"
    grader, viewer = site.colleague(teacher, "grader"), site.colleague(teacher, "viewer")
    assert "Unit 2" in teacher.submit(f"{home}/rename", name=" Unit 2 ").text
    assert grader.submit(f"{home}/rename", name="Mine").status_code == 403
    assert "confirm every mark" in teacher.page(home)
    for person, teaches, renames in [(teacher, 1, 1), (grader, 1, 0), (viewer, 0, 0)]:
        assert person.page(home).count(teach_path(exam)) == teaches
        assert ("/rename" in person.page(f"{home}/set-up")) == renames
        assert ("Continue" in person.page(f"{home}/standing")) == teaches
