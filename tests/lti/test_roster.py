import re

from tests.support.api import long_csv
from tests.support.forms import fields_of, send, text_of
from tests.support.linked_class import LinkedClass, answers_of
from tests.support.platform import CLAIM, ROSTER, TEACHER
from tests.support.site import on_one_database


def seen_by(site, platform, subject, changes=()):
    """The numbers of the pupils whose answers the launch shows."""
    page = platform.launch(site.visitor().browser, subject, changes)
    assert page.is_success
    return set(re.findall(r"answer of pupil (\d+)\.", page.text))


@on_one_database
def test_ids_match_names_never_do_and_the_teacher_settles_the_rest(site, platform, teacher):
    platform.enrol("namesake", name="Pupil 70", email="other@example.org")
    platform.enrol("copycat", name="Copycat", email="s1@example.org")
    platform.enrol("gone", email="s71@example.org", status="Inactive")
    linked = LinkedClass(platform, teacher, teacher, 60, answers_of([70, 71])).release()
    page = linked.page("/roster")

    for words in ("Whose answers are these? (3)", "Handed in nothing (3)", "Matched (59)"):
        assert words in text_of(page.text)
    seen = [seen_by(site, platform, who) for who in ("u59", "u1", "copycat", "namesake", "gone")]
    assert seen == [{"59"}, set(), set(), set(), set()]

    pairs = re.findall(r'value="(\d+:\d+)">Pupil 70', page.text)
    assert send(teacher.browser, page, "/matches", pair=pairs[:2]).status_code == 409
    assert send(teacher.browser, page, "/matches", pair=pairs[1]).is_success
    linked.read_again()
    assert seen_by(site, platform, "namesake") == {"70"}

    learner = re.search(r'value="(\d+)">Not the same[^/]+ S2@', linked.page("/roster").text)[1]
    teacher.submit(f"{linked.activity}/unmatch", learner=learner)
    linked.read_again()
    assert seen_by(site, platform, "u2") == set()
    linked.send()
    assert platform.grades.keys() == linked.right_scores().keys() - {"u1", "u2"} | {"namesake"}


@on_one_database
def test_a_short_bare_number_is_only_proposed(site, platform, linked, teacher):
    rows = [(key, "Q", f"answer of pupil {key}.", 1) for key in ("7", "2024001", "8")]
    exam = teacher.upload(long_csv(rows), levels="0,1", score_column="score")
    platform.enrol("a", lis_person_sourcedid="7")
    platform.enrol("b", lis_person_sourcedid="2024001")
    platform.enrol("8")
    teacher.submit(f"{linked.activity}/exam", exam=exam["id"])
    teacher.post(f"/exams/{exam['id']}/releases")

    assert [seen_by(site, platform, who) for who in "ab8"] == [set(), {"2024001"}, set()]
    page = teacher.browser.get(f"/exams/{exam['id']}/lms/roster")
    proposed = re.findall(r'value="([\d:]+)" selected', page.text)
    assert len(proposed) == 1 and fields_of(page.text, "/matches")
    send(teacher.browser, page, "/matches", pair=proposed)
    assert seen_by(site, platform, "a") == {"7"}


@on_one_database
def test_a_new_address_does_not_make_a_student_someone_else(site, platform, teacher):
    linked = LinkedClass(platform, teacher, teacher, more_rows=answers_of([70])).release()
    platform.enrol("u1", email="s70@example.org")
    linked.read_again()

    assert seen_by(site, platform, "u1") == {"1"}


@on_one_database
def test_a_student_of_another_course_finds_nothing_here(site, platform, linked):
    linked.release()

    assert seen_by(site, platform, "u1", {f"{CLAIM}context": {"id": "c2"}}) == set()


@on_one_database
def test_without_a_roster_students_are_matched_as_they_come(site, platform, teacher):
    linked = LinkedClass(platform, teacher, teacher, changes={ROSTER: None}).release()

    assert seen_by(site, platform, "u1", {ROSTER: None}) == {"1"}
    assert "Matched (1)" in linked.words("/roster")


@on_one_database
def test_a_wrong_match_or_an_empty_roster_leaves_no_lasting_harm(site, platform, linked, teacher):
    student = site.visitor().browser
    assert "answer of pupil" not in platform.launch(student, "u0").text
    linked.release()
    page = platform.launch(student, "u0")
    teacher.submit(f"{linked.activity}/unmatch", learner=1)
    assert (page.status_code, student.get(page.url).status_code) == (200, 403)

    platform.people.clear()
    assert "came back empty" in linked.read_again().text
    assert "Matched (3)" in linked.words("/roster")


def test_export_and_erasure_reach_the_roster(site, platform, linked, teacher):
    platform.enrol("maybe", name="Perhaps the same")
    platform.enrol("colleague", TEACHER, name="A colleague")
    linked.release().read_again()
    linked.send()
    student = teacher.get(f"{linked.home}/students/lookup", student="s1")["items"][0]["id"]
    [held] = teacher.get(f"/students/{student}/export")["lms"]

    assert (held["user"], held["grade"], held["course"]) == ("u1", 16.67, "Physics 7")
    assert "Perhaps" in linked.words("/roster") and "colleague" not in linked.words("/roster")
    assert teacher.client.delete(f"/students/{student}").is_success
    left = linked.words("/roster")
    assert "Matched (3)" in left and "Pupil 1" not in left and "Perhaps" not in left
