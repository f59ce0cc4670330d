"""Uploaded readings, as evidence."""

import random

import pytest

from app.marks.models import StoredSheet
from tests.support.api import agreement, body
from tests.support.site import on_one_database

_rng = random.Random(0)
_WORDS = ["sea", "moon", "pull", "wind", "sun", "water", "high", "low", "day", "rock"]
TRUTH = {(f"s{n}", "Q"): _rng.randrange(3) for n in range(80)}
# The words tell nothing, so whatever is learnt comes from the readings.
ROWS = [(*key, " ".join(_rng.choices(_WORDS, k=7))) for key in TRUTH]
READINGS = [{"student": s, "points": p, "confidence": 0.9} for (s, _), p in TRUTH.items()]


@pytest.fixture
def exam(teacher):
    exam = teacher.upload([*ROWS, ("blank", "Q", "")], levels="0,1,2")
    home, prompt = f"/exams/{exam['id']}", f"/prompts/{exam['prompts'][0]['id']}"
    return exam | {"home": home, "prompt": prompt, "readings": f"{prompt}/readings"}


def right(teacher, exam):
    return agreement(teacher.scores(exam), TRUTH | {("blank", "Q"): 0})


def explained(teacher, exam, student):
    (score,) = (one for one in teacher.scores(exam) if one["student"] == student)
    return teacher.get(f"/responses/{score['id']}/explanation")


def test_readings_are_evidence_until_they_are_replaced(teacher, exam):
    teacher.teach(exam, TRUTH, 15)
    alone = teacher.marks(exam)
    assert right(teacher, exam) < 0.7
    items = [one | {"items": ["A", 2][: one["points"]]} for one in READINGS]
    items += [{"student": "blank", "points": 2}]
    assert teacher.put(exam["readings"], reader="Ours", items=items)["stored"] == 80
    assert right(teacher, exam) > 0.95
    assert {source for _, source in teacher.marks(exam).values()} == {"human", "model", "rule"}
    (standing,) = teacher.items(exam["readings"])
    assert (standing["read"], standing["compared"], standing["agreement"]) == (80, 15, 1)
    teacher.put(exam["readings"], reader="Ours", items=[])
    assert teacher.marks(exam) == alone


@on_one_database
def test_a_reading_is_no_mark_but_mark_all_sorts_by_it(site, teacher, exam):
    teacher.put(exam["readings"], reader="Ours", items=READINGS)
    assert {source for _, source in teacher.marks(exam).values()} == {"none", "rule"}
    assert "An untested reader says" in teacher.page(f"{exam['prompt']}/groups")
    teacher.teach(exam, TRUTH, 8)
    teacher.scores(exam)
    with site.db() as db:
        made_by = db.query(StoredSheet).one().made_by
    assert made_by["recipe"] and "reader:Ours (uploaded)" in made_by["evidence"]


@on_one_database
def test_bad_readings_are_refused_whole(teacher, exam):
    teacher.put(exam["readings"], reader="Ours", items=READINGS[:5])
    for change in ({"student": "nobody"}, {"student": "s0"}, {"points": 3}, {"confidence": 90}):
        sent = {"reader": "Ours", "items": [READINGS[0], READINGS[1] | change]}
        assert teacher.client.put(exam["readings"], json=sent).status_code == 422
    assert teacher.items(exam["readings"])[0]["read"] == 5


@on_one_database
def test_frozen_marks_stay_and_auditors_see_no_reading(teacher, exam):
    teacher.teach(exam, TRUTH, 15)
    before, first = teacher.marks(exam), teacher.scores(exam)[0]
    audit = teacher.post(f"{exam['home']}/audits", size=2)
    teacher.put(exam["readings"], reader="Ours", items=READINGS)
    for path in (exam["readings"], f"/responses/{first['id']}/explanation"):
        assert teacher.client.get(path).status_code == 409
    assert teacher.browser.get(exam["prompt"]).status_code == 409
    teacher.post(f"/audits/{audit['id']}/abandon")
    assert teacher.marks(exam) == before
    body(teacher.client.delete(f"{exam['home']}/freeze"))
    assert right(teacher, exam) > 0.95


@on_one_database
def test_readings_follow_the_scale_and_the_text(teacher, exam):
    teacher.put(exam["readings"], reader="Ours", items=READINGS)
    levels, carry = [{"points": 0}, {"points": 5}], [{"old": 2, "new": 5}]
    teacher.put(f"{exam['prompt']}/scale", levels=levels, carry=carry)
    writer = {points: student for (student, _), points in TRUTH.items()}
    carried = [explained(teacher, exam, writer[n])["readings"][0]["points"] for n in range(3)]
    assert carried == [0, None, 5]

    text = next(text for student, _, text in ROWS if student == writer[2])
    late = {"twin": text.upper(), writer[2]: "something else"}
    items = [{"student": student, "prompt": "Q", "text": new} for student, new in late.items()]
    teacher.post(f"{exam['home']}/responses", items=items)
    assert explained(teacher, exam, writer[2])["readings"] == []
    (student,) = teacher.items(f"{exam['home']}/students/lookup", student=writer[2])
    (exported,) = teacher.get(f"/students/{student['id']}/export")["readings"].values()
    body(teacher.client.delete(f"/students/{student['id']}"))
    assert explained(teacher, exam, "twin")["readings"] == exported
    assert exported[0]["points"] == 5


@on_one_database
def test_a_reading_far_from_the_grades_goes_to_a_person_first(teacher):
    texts = {2: "the moon pulls the sea", 0: "wind blows on the water"}
    truth = {(f"s{n}", "Q"): 2 * (n % 2) for n in range(60)}
    exam = teacher.upload(
        [(*key, f"{texts[p]} {key[0]}") for key, p in truth.items()], levels="0,1,2"
    )
    for score in teacher.scores(exam)[:20]:
        teacher.grade(score, truth[score["student"], "Q"])
    items = [{"student": s, "points": 2 if s == "s40" else p} for (s, _), p in truth.items()]
    teacher.put(f"/prompts/{exam['prompts'][0]['id']}/readings", reader="Ours", items=items)
    card = teacher.get(f"/exams/{exam['id']}/review/next")
    assert card["student"] == "s40"
    assert "at_odds" in explained(teacher, exam, "s40")["flags"]
    assert "far from what your grades suggest" in teacher.page(f"/responses/{card['id']}")
