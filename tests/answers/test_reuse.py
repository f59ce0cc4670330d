import pytest
from sqlalchemy import select

from app.accounts.models import Role
from app.exams.models import Example
from tests.support.answers import marks, prompt_path, texts
from tests.support.api import body
from tests.support.marked_exam import put_file
from tests.support.site import on_one_database


@pytest.fixture
def old(quiz):
    return quiz("paris", ("Paris", 2), ("Lyon", 0), ("in France", 1), "Nice", levels="0,1,2")


def copy(teacher, exam, source, **fields):
    return teacher.client.post(f"/exams/{exam['id']}/copy", json={"source": source["id"], **fields})


def test_last_years_grades_mark_twins_and_teach(site, teacher, quiz, old):
    teacher.client.patch(prompt_path(old), json={"text": "The capital?", "reference": "Paris"})
    teacher.put(f"/exams/{old['id']}/overall", bands=[{"name": "Pass", "min_points": 1}])
    new = quiz("PARIS", "Nice", "Paris!")

    reply = copy(teacher, new, old).json()

    assert (reply["examples"], reply["marked"]) == (3, 1)
    assert [source for _, source in marks(teacher, new)] == ["twin", "model", "model"]
    question = teacher.get(prompt_path(new))
    assert (question["text"], question["reference"]) == ("The capital?", "Paris")
    assert "Pass" in teacher.page(f"/exams/{new['id']}/results")
    links = select(Example.source_response_id).order_by(Example.source_response_id)
    with site.db() as db:
        assert db.scalars(links).all() == [int(one["id"]) for one in teacher.scores(old)[1:4]]

    teacher.submit(f"/exams/{old['id']}/delete")
    body(teacher.client.delete(f"/trash/{old['id']}"))
    third = quiz("lyon")
    copy(teacher, third, new)

    assert marks(teacher, new)[0] == (2, "twin")
    assert marks(teacher, third) == [(0, "twin")]
    with site.db() as db:
        assert db.scalars(links).all() == [None] * 6


def test_this_years_grade_beats_last_years(teacher, quiz, old):
    new = quiz("Paris", "paris")
    copy(teacher, new, old)

    grade = teacher.grade(teacher.scores(new)[0], 1)
    assert marks(teacher, new) == [(1, "human"), (1, "twin")]
    teacher.post(f"/grades/{grade['id']}/undo")
    assert marks(teacher, new) == [(2, "twin")] * 2
    teacher.client.delete(f"{prompt_path(new)}/examples")
    assert marks(teacher, new) == [(None, "none")] * 2


def test_examples_follow_a_changed_scale(teacher, quiz, old):
    new = quiz("Paris", "in France")
    copy(teacher, new, old)

    carry = [{"old": 2, "new": 5}, {"old": 1, "new": None}]
    teacher.put(f"{prompt_path(new)}/scale", levels=[{"points": 0}, {"points": 5}], carry=carry)

    paris, france = marks(teacher, new)
    assert paris == (5, "twin")
    assert france[1] != "twin"


def test_reuse_ends_a_check_but_never_drops_a_grade(teacher, quiz, old):
    new = quiz(("a", 0), ("b", 1), ("c", 2), "Paris", levels="0,1,2")
    audit = teacher.post(f"/exams/{new['id']}/audits", size=1, unit="response")
    assert "ends that check" in teacher.page(f"/exams/{new['id']}/copy")
    copy(teacher, new, old)
    assert teacher.get(f"/audits/{audit['id']}")["status"] == "abandoned"

    graded = quiz(("Paris", 7), levels="0,7")
    assert copy(teacher, graded, old).status_code == 409
    assert marks(teacher, graded) == [(7, "human")]


def test_wording_outranks_names_and_the_teacher_can_overrule_it(teacher):
    def upload(*wordings):
        rows = [("s", f"Q{n}", "yes", 1) for n in range(len(wordings))]
        exam = teacher.upload(rows, score_column="score")
        for at, text in enumerate(wordings):
            teacher.client.patch(prompt_path(exam, at), json={"text": text})
        return exam

    old = upload("Why is the sky blue by day?", "What is a noun?")
    new = upload("Who wrote Emma?", "Why is the sky so blue by day?")
    path = f"/exams/{new['id']}/copy"
    page = teacher.page(f"/exams/{old['id']}/copy/to", target=new["id"])
    assert texts(page, ".match [selected]") == ["Why is the sky blue by day?"]

    ours = [prompt["id"] for prompt in new["prompts"]]
    teacher.submit(path, source=old["id"], prompt=ours, earlier=[old["prompts"][1]["id"], "none"])

    assert texts(teacher.page(path), "form.match bdi") == ["Who wrote Emma?"]


def test_only_an_owner_of_both_exams_may_copy(site, teacher, quiz, old):
    grader, outsider = site.colleague(teacher, Role.GRADER), site.person("other@example.org")

    for person, status in [(grader, 403), (outsider, 404)]:
        own, second = quiz("Paris", by=person), quiz("Paris", by=person)
        assert copy(person, own, old).status_code == status
        assert copy(person, old, own).status_code == status
        pair = {"prompt": own["prompts"][0]["id"], "source": old["prompts"][0]["id"]}
        assert copy(person, own, second, prompts=[pair]).status_code == 404
        offered = "select[name=source] option:not([disabled])"
        assert len(texts(person.page(f"/exams/{own['id']}/copy"), offered)) == 1


@on_one_database
def test_a_look_up_table_follows_its_questions_and_needs_them_all(teacher):
    old = teacher.upload([("s", "Q", "ice", 1), ("s", "R", "fog", 1)], score_column="score")
    table = b"Grade,One: Q,Two: R\nFail,0,any\nPass,1,any\n"
    body(put_file(teacher, f"/exams/{old['id']}/overall/table", table))
    rows = [("a", "R", "x", 0), ("a", "Q", "y", 1), ("b", "R", "z", 1), ("b", "Q", "w", 0)]
    new, shorter = (teacher.upload(some, score_column="score") for some in (rows, rows[::2]))

    body(copy(teacher, new, old))

    assert [one["band"] for one in teacher.items(f"/exams/{new['id']}/totals")] == ["Pass", "Fail"]
    assert copy(teacher, shorter, old).status_code == 422
    assert copy(teacher, shorter, old, overall=False).is_success


@on_one_database
def test_a_bare_label_is_offered_as_a_match_only_where_the_answers_agree(teacher, quiz, old):
    for answers, found in [(("It is oxygen", "helium"), 0), (("It is Paris", "Lyon"), 1)]:
        home = f"/exams/{quiz(*answers)['id']}"

        assert f"{found} of 1 question found" in teacher.page(f"{home}/copy", source=old["id"])
        assert ("Asked before?" in teacher.page(f"{home}/set-up")) == found


@on_one_database
def test_reusable_comments_reach_next_year(teacher, quiz, old):
    answer = teacher.scores(old)[0]["id"]
    teacher.submit(f"/responses/{answer}/comment", comment="Name the city.", reuse="true")
    new = quiz("Rome", levels="0,1,2")

    for _ in range(2):
        body(copy(teacher, new, old))

    assert texts(teacher.page(f"{prompt_path(new)}/teach"), "[data-insert]") == ["Name the city."]
