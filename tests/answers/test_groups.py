from sqlalchemy import select

from app.accounts.models import Role
from app.marks.models import Grade
from tests.support.answers import marks, nodes, prompt_path, screenful, texts
from tests.support.site import on_one_database

ANSWERS = ["Paris", "paris", "It is Paris", "Lyon", ""]


def test_a_screenful_is_proposed_confirmed_and_undone(site, teacher, quiz):
    exam = quiz(*ANSWERS)
    teacher.client.patch(prompt_path(exam), json={"reference": "Lyon"})
    path = f"{prompt_path(exam)}/groups"
    page = teacher.page(path)
    assert texts(page, "[aria-labelledby=guess-1] .written") == ["Lyon"]

    done = teacher.submit(path, **screenful(page, {"Paris": 1, "It is Paris": 0, "Lyon": 1})).text

    assert "Every answer is marked" in done
    expected = [(1, "human"), (1, "twin"), (0, "human"), (1, "human"), (0, "rule")]
    assert marks(teacher, exam) == expected
    with site.db() as db:
        assert db.scalars(select(Grade.machine_visible)).all() == [True] * 3

    grade_id = nodes(done, "#undo")[0].attributes["value"]
    again = teacher.submit(f"/exams/{exam['id']}/groups/undo", grade_id=grade_id).text

    assert marks(teacher, exam)[:4] == [(None, "none")] * 4
    assert screenful(again) == screenful(page, {"Paris": 1, "It is Paris": 0, "Lyon": 1})


def test_a_stale_screenful_keeps_the_newer_grade_and_says_so(teacher, quiz):
    exam = quiz(*ANSWERS)
    path = f"{prompt_path(exam)}/groups"
    fields = screenful(teacher.page(path), {"Paris": 1, "Lyon": 0})
    teacher.grade(teacher.scores(exam)[1], 0)

    assert "1 answer had changed" in texts(teacher.submit(path, **fields).text, ".warn.pinned")[0]
    assert [marks(teacher, exam)[at] for at in (0, 3)] == [(0, "twin"), (0, "human")]

    teacher.put(f"{prompt_path(exam)}/scale", levels=[{"points": n} for n in (0, 1, 2)])
    assert teacher.submit(path, **fields).status_code == 409


def test_it_goes_on_to_the_next_question_and_remembers_what_was_left(teacher):
    exam = teacher.upload([("a", "Q", "one"), ("b", "Q", "two"), ("a", "R", "three")])
    first, second = (f"{prompt_path(exam, at)}/groups" for at in (0, 1))

    following = teacher.submit(first, **screenful(teacher.page(first), {"one": 1, "two": "l"}))
    assert following.url.path == second
    done = teacher.submit(second, **screenful(following.text, {"three": 1})).text

    assert texts(done, ".cards li") == ["Q: 1 answer"]
    assert texts(teacher.page(f"/exams/{exam['id']}/groups")) == ["two"]


def test_only_what_the_machine_has_earned_starts_ticked(teacher, quiz):
    exam = quiz(
        *(f"{word} {n}" for word in ("oxygen gas", "it is helium") for n in "abcdefghijklmnopqrst")
    )
    path = f"{prompt_path(exam)}/groups"
    page = teacher.page(path)
    assert not nodes(page, ".screenful [checked]")
    assert "Proposed" not in page
    teacher.submit(path, **screenful(page))
    assert set(marks(teacher, exam)) == {(None, "none")}

    first = {text: int("helium" in text) for text in texts(page)}
    page = teacher.submit(path, **screenful(page, first)).text

    assert len(first) + len(texts(page)) == 40
    right = screenful(page, {text: int("helium" in text) for text in texts(page)})
    assert screenful(page) and screenful(page).items() <= right.items()


@on_one_database
def test_an_untested_system_ticks_nothing(teacher):
    rows = "".join(f"s{n},Q,answer {n},{n % 2}\n" for n in range(20))
    exam = teacher.upload(
        f"student,prompt,answer,predicted\n{rows}".encode(), predicted_column="predicted"
    )

    assert not nodes(teacher.page(f"{prompt_path(exam)}/groups"), ".screenful [checked]")


@on_one_database
def test_the_end_says_what_is_left_to_colleagues(site, teacher, quiz):
    exam, grader = quiz(*ANSWERS), site.colleague(teacher, Role.GRADER)
    teacher.put(f"{prompt_path(exam)}/graders", graders=[teacher.user.id])

    page = grader.page(f"/exams/{exam['id']}/groups")

    assert "Other graders still have 4 answers" in page
    assert "without text" not in page


def test_an_open_check_stays_blind(site, teacher, quiz):
    exam = quiz(("red", 1), ("dark red", 1), ("blue", 0), "reddish", "bluish", "green")
    audit = teacher.post(f"/exams/{exam['id']}/audits", size=1, unit="response")
    sampled = teacher.get(f"/audits/{audit['id']}/next")["text"]
    home, question = f"/exams/{exam['id']}", prompt_path(exam)

    for path in (
        f"{question}/groups",
        f"{question}/mistakes",
        f"{home}/answers",
        f"{home}/insights",
    ):
        assert teacher.browser.get(path).status_code == 409
    shown = texts(site.colleague(teacher, Role.GRADER).page(f"{question}/groups"))
    assert set(shown) == {"reddish", "bluish", "green"} - {sampled}


def test_viewers_and_outsiders_change_nothing(site, teacher, quiz):
    exam, viewer = quiz(*ANSWERS), site.colleague(teacher, Role.VIEWER)
    outsider = site.person("other@example.org")
    path, home = f"{prompt_path(exam)}/groups", f"/exams/{exam['id']}"
    fields = screenful(teacher.page(path), {"Paris": 1})
    mark = next(iter(fields.values()))

    for person, status in [(viewer, 403), (outsider, 404)]:
        for each in (path, f"{home}/answers", f"{home}/slips"):
            assert person.submit(each, mark=mark).status_code == status
    own = quiz("x", by=outsider)
    assert outsider.submit(f"{prompt_path(own)}/groups", **fields).status_code == 404
    assert not nodes(viewer.page(f"{home}/answers"), "#found button")
    assert marks(teacher, exam)[0] == (None, "none")


@on_one_database
def test_undoing_the_last_screenful_never_takes_back_a_students_regrade(teacher):
    header = "student,prompt,answer,predicted\n"
    exam = teacher.upload(f"{header}a,Q,ice,0\nb,Q,fog,1\n".encode(), predicted_column="predicted")
    appealed = teacher.scores(exam)[0]
    teacher.post(f"/responses/{appealed['id']}/regrades", points=1, reason="On appeal.")

    assert not nodes(teacher.page(f"{prompt_path(exam)}/groups"), "#undo")
