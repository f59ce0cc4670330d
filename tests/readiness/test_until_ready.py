import csv
import io
import re
import zipfile

import pytest

from app.accounts.models import Role
from tests.support.answers import nodes, prompt_path, screenful
from tests.support.marked_exam import BANDS, MarkedExam, put_history
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH, on_one_database


@pytest.fixture
def marked(teacher):
    marked = MarkedExam(students=60).upload(teacher)
    put_history(teacher, marked)
    return marked


def next_step(person, home):
    return re.search(r'href="([^"]+)">Continue', person.page(home))[1].removeprefix(home)


def readiness(person, home):
    return person.get(f"{home}/readiness")


def until_ready(person, home, truth):
    grades = 0
    while not readiness(person, home)["ready"]:
        cards = person.work(f"{home}/review", truth, 8)
        assert cards
        grades += len(cards)
    return grades


def tones(html):
    return [one.attributes["class"].split()[2:] for one in nodes(html, ".verdict")]


def release_on_page(person, home, **fields):
    shown = nodes(person.page(f"{home}/releases"), "[name=shown]")[0].attributes["value"]
    return person.submit(f"{home}/releases", shown=shown, **fields)


def test_continue_leads_from_no_marks_through_ready_to_the_gradebook(teacher):
    exam = teacher.upload([row for row in DEMO_ANSWERS if row[1] != "Cold glass"], levels="0,1,2")
    home, served = f"/exams/{exam['id']}", []
    truth = {s["id"]: DEMO_TRUTH[s["student"], s["prompt"]] for s in teacher.scores(exam)}
    assert not re.search(
        r"(?i)freeze|frozen|strategy|\bplan\b", nodes(teacher.page(home), ".verdict")[0].text()
    )
    assert next_step(teacher, home) == "/continue"

    page, csrf = teacher.page(f"{home}/continue"), teacher.csrf()
    while cards := nodes(page, ".card"):
        served.append(card := cards[0].attributes["data-response"])
        form = {"csrf": csrf, "response_id": card, "points": truth[card]}
        page = teacher.browser.post(f"{home}/continue", data=form).text

    found, scores = readiness(teacher, home), teacher.scores(exam)
    assert (found["ready"], found["reasons"], found["grades_needed"]) == (True, [], 0)
    assert sum(one["points"] == truth[one["id"]] for one in scores) >= 0.9 * len(scores)
    assert any(one["source"] == "model" for one in scores)
    assert teacher.get(f"/responses/{served[8]}/review-reason")["strategy"] == "teaching"
    assert teacher.get(f"{home}/review/next")
    assert next_step(teacher, home) == "/check"

    size = teacher.get(f"{home}/audit-sizes")["proposed"]
    assert teacher.audit(exam, DEMO_TRUTH, size)["verdict"] in ("proved", "open")
    assert next_step(teacher, home) == "/releases"
    assert tones(release_on_page(teacher, home).text) == [["good"]]
    assert next_step(teacher, home) == "/gradebook"


@on_one_database
def test_a_small_class_marked_in_screenfuls_is_ready(teacher):
    exam = teacher.upload([row for row in DEMO_ANSWERS if row[1] == "Seasons"][:12], levels="0,1,2")
    home, path = f"/exams/{exam['id']}", f"{prompt_path(exam)}/groups"
    teacher.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": 1}])
    teacher.put(f"{home}/standard", right=1, read_fails=True)
    assert next_step(teacher, home) == path

    page = teacher.page(path)
    teacher.submit(path, **screenful(page, {n.text(): 1 for n in nodes(page, ".written")}))

    assert readiness(teacher, home)["ready"]
    assert next_step(teacher, home) == "/releases"


@on_one_database
def test_a_budget_says_what_it_leaves_undone(teacher, marked):
    before = readiness(teacher, marked.home)
    assert re.fullmatch(
        r"Not ready: about \d+ students may have too low a grade, and \d+ may fail wrongly.",
        before["statement"],
    )
    teacher.put(f"{marked.home}/review/budget", count=3)
    assert "covers 3 more answers. After that, about" in teacher.page(marked.home)
    shown = teacher.page(f"{marked.home}/plan/forecast", amount=3, unit="answers")
    assert "not enough for the standard" in shown

    teacher.work(f"{marked.home}/review", marked.truth)
    assert next_step(teacher, marked.home) == "/plan"
    teacher.submit(f"{marked.home}/plan/lift")
    assert next_step(teacher, marked.home) == "/continue"
    grades = 3 + until_ready(teacher, marked.home, marked.truth)
    assert grades == pytest.approx(before["grades_needed"], rel=0.35)


@on_one_database
def test_nobody_fails_on_an_unread_answer_if_the_owner_says_so(teacher, marked):
    teacher.submit(f"{marked.home}/standard", right=50, wrongly_failed=100)
    assert readiness(teacher, marked.home)["ready"]
    standard = teacher.put(f"{marked.home}/standard", read_fails=True)
    assert standard == {"right": 0.5, "wrongly_failed": 1, "read_fails": True}
    assert "would fail on an unread answer" in readiness(teacher, marked.home)["statement"]

    until_ready(teacher, marked.home, marked.truth)

    failing = {
        one["student"] for one in teacher.items(f"{marked.home}/totals") if one["band"] == "C"
    }
    sources = [(s["student"] in failing, s["source"]) for s in teacher.scores(marked.exam)]
    assert set(sources) == {(True, "human"), (False, "human"), (False, "external")}


def test_an_early_release_is_accepted_and_says_so_for_good(teacher, marked):
    home = marked.home
    assert release_on_page(teacher, home).status_code == 409
    assert teacher.items(f"{home}/releases") == []
    assert (
        "Released before the marks were ready" in release_on_page(teacher, home, accept=True).text
    )
    assert next_step(teacher, home) == "/gradebook"
    early = teacher.get(f"{home}/releases/1")["verdict"]
    assert not early["ready"] and early["expected_wrongly_failed"] > 0

    teacher.put(f"{home}/standard", right=0.5, wrongly_failed=1)
    teacher.work(f"{home}/review", marked.truth, 1)
    assert teacher.post(f"{home}/releases")["verdict"]["ready"]

    assert teacher.get(f"{home}/releases/1")["verdict"] == early
    for number, is_early in [(1, True), (2, False)]:
        rows = teacher.client.get(f"{home}/totals.csv", params={"release": number}).text
        assert (
            early["reasons"][0] in next(csv.DictReader(io.StringIO(rows))).get("verdict", "")
        ) == is_early
    book = teacher.client.get(f"{home}/marks.xlsx", params={"release": 2}).content
    with zipfile.ZipFile(io.BytesIO(book)) as files:
        assert any(b"At least 50% of students" in files.read(name) for name in files.namelist())


@on_one_database
def test_a_difference_between_graders_stands_in_the_way(site, teacher):
    grader = site.colleague(teacher, Role.GRADER)
    exam = teacher.upload([("a", "Q", "heat")], levels="0,1")
    home = f"/exams/{exam['id']}"
    grader.grade(card := grader.get(f"{prompt_path(exam)}/next"), 1)
    teacher.put(f"{home}/second-marking", percent=100)
    teacher.grade(teacher.get(f"{home}/second/next"), 0)

    assert readiness(teacher, home)["reasons"] == ["Graders differ on 1 answer."]
    assert next_step(teacher, home) == "/differences"
    assert release_on_page(teacher, home).status_code == 409
    teacher.post(f"/responses/{card['id']}/settle", points=0)
    assert next_step(teacher, home) == "/releases"


@on_one_database
def test_a_missing_answer_stands_in_the_way_until_it_is_waived(teacher):
    rows = [("a", "Q1", "x", 1), ("a", "Q2", "y", 0), ("b", "Q1", "z", 0)]
    home = f"/exams/{teacher.upload(rows, levels='0,1', score_column='score')['id']}"
    assert "1 student lacks an answer" in readiness(teacher, home)["statement"]
    teacher.submit(f"{home}/overall/gaps", count_as_zero="true")
    assert readiness(teacher, home)["ready"]


def trusted_exam(teacher):
    """Another system's marks, which its past says are always right."""
    marked = MarkedExam(students=100, prompts=3)
    marked.predicted = {key: min(points, 1) for key, points in marked.truth.items()}
    marked.truth = dict(marked.predicted)
    marked.upload(teacher, scored=lambda student: student < "s040", scores_are_random="true")
    teacher.put(f"{marked.home}/standard", wrongly_failed=0.05)
    assert readiness(teacher, marked.home)["ready"]
    return marked


@on_one_database
@pytest.mark.parametrize(
    ("bands", "unit", "verdict"),
    [
        (BANDS, "student", "contradicted"),
        (BANDS, "response", "open"),
        ([], "response", "contradicted"),
    ],
)
def test_a_check_that_finds_the_machine_harsh_overrules_the_forecast(teacher, bands, unit, verdict):
    marked = trusted_exam(teacher)
    home, kinder = marked.home, {key: points + 1 for key, points in marked.truth.items()}
    teacher.put(f"{home}/overall", bands=bands)
    opened = teacher.post(f"{home}/audits", size=20, unit=unit)
    assert teacher.client.get(f"{home}/readiness").status_code == 409
    teacher.work(f"/audits/{opened['id']}", kinder)

    audit = teacher.get(f"/audits/{opened['id']}")
    assert (audit["verdict"], audit["lean"]) == (verdict, "harsh")
    assert not readiness(teacher, home)["ready"]
    assert tones(teacher.page(f"{home}/results")) == [["warn"], ["bad"]]
    assert "too harsh" in nodes(teacher.page(f"{home}/check"), ".verdict")[0].text()

    teacher.client.delete(f"{home}/freeze")
    assert not readiness(teacher, home)["ready"]
    assert not teacher.post(f"{home}/releases")["verdict"]["ready"]


@on_one_database
def test_a_check_proves_only_what_it_sampled(teacher):
    marked = trusted_exam(teacher)
    assert teacher.audit(marked.exam, marked.truth, 60)["verdict"] == "open"
    size = teacher.get(f"{marked.home}/audit-sizes", unit="student")["proposed"]
    assert teacher.audit(marked.exam, marked.truth, size, "student")["verdict"] == "proved"
    assert readiness(teacher, marked.home)["proved"]
    teacher.put(f"{marked.home}/standard", right=0.999)
    assert not readiness(teacher, marked.home)["proved"]


@on_one_database
def test_the_size_that_is_proposed_allows_for_late_students(teacher):
    marked = trusted_exam(teacher)
    sizes = f"{marked.home}/audit-sizes"

    def add_late(*students):
        answers = [(one, f"Q{n}") for one in students for n in (1, 2, 3)]
        items = [{"student": one, "prompt": name, "predicted": 1} for one, name in answers]
        teacher.post(f"{marked.home}/responses", items=items)

    def check():
        size = teacher.get(sizes, unit="student")["proposed"]
        return teacher.audit(marked.exam, marked.truth, size, "student")["verdict"]

    assert check() == "proved"
    add_late(*"abcde")
    assert "With 5 late students that it couldn’t draw" in teacher.page(marked.home)
    assert check() == "proved"
    add_late(*"fghijklmn")
    assert teacher.get(sizes, unit="student")["proposed"] is None


@on_one_database
def test_only_an_owner_is_offered_a_release_without_a_check(site, teacher):
    marked = trusted_exam(teacher)
    assert "without a check" in teacher.page(marked.home)
    teacher.post(f"{marked.home}/audits", size=2, unit="student")
    assert "without a check" not in site.colleague(teacher, Role.GRADER).page(marked.home)


@on_one_database
def test_a_proof_overrules_a_gloomy_forecast(teacher):
    marked = MarkedExam(students=60).upload(teacher)
    teacher.put(f"{marked.home}/overall", bands=[])
    assert not readiness(teacher, marked.home)["ready"]
    assert teacher.audit(marked.exam, marked.predicted, 36)["verdict"] == "proved"
    assert readiness(teacher, marked.home)["ready"]


@on_one_database
def test_a_bad_check_leads_to_the_cure(teacher):
    exam = teacher.taught_exam(each=15)
    home = f"/exams/{exam['id']}"
    assert teacher.audit(exam, dict.fromkeys(DEMO_TRUTH, 0), 30)["lean"] == "kind"
    assert next_step(teacher, home) == "/check"
    assert nodes(teacher.page(f"{home}/check"), "#cure [action$=retrain]")
    teacher.submit(f"{home}/retrain")
    assert next_step(teacher, home) == "/continue"


@on_one_database
def test_a_key_that_a_check_caught_out_is_doubted_until_it_is_mended(teacher):
    rows = [(f"s{n}", "Q", f"{100 + n} m") for n in range(100)]
    exam = teacher.upload(rows, levels="0,1")
    home, key = f"/exams/{exam['id']}", f"{prompt_path(exam)}/key"
    teacher.put(f"{home}/overall", bands=[{"name": "Pass", "min_points": 1}])
    teacher.put(key, kind="number", value="150 m")
    assert readiness(teacher, home)["ready"]

    teacher.audit(exam, {row[:2]: 1 for row in rows}, 10)

    assert readiness(teacher, home)["expected_wrongly_failed"] > 40
    assert key in teacher.page(home + next_step(teacher, home))
    teacher.put(key, kind="number", value="150 m", tolerance="60 m")
    assert readiness(teacher, home)["ready"]
