"""A reader's part in a rubric: its ticks, its quotations and its draft."""

import json

import pytest

from tests.support.answers import nodes
from tests.support.rubrics import RubricExam
from tests.support.site import on_one_database
from tests.support.stand_in import StandIn, completion

pytestmark = on_one_database
DRAFT = [
    {"text": "Names\nlight", "points": 2, "feedback": ""},
    {"text": "<b>Air", "points": 2, "feedback": "Why?"},
]


@pytest.fixture
def stand_in():
    def reply(answer, _request):
        if answer is None:
            return completion({"items": DRAFT, "max_points": 3})
        met = [{"item": 3, "met": "oxygen" in answer, "quotes": [answer[:-1]]}]
        return completion({"items": met, "points": int("oxygen" in answer), "confidence": 0.9})

    with StandIn() as server:
        server.reply = reply
        yield server


@pytest.fixture
def site(site_with, stand_in):
    return site_with(reader_url=stand_in.url, reader_model="tiny")


def test_a_draft_needs_consent_and_saves_nothing(teacher, stand_in):
    quiz = RubricExam(teacher, ["red", "blue"], None)
    teacher.client.patch(quiz.prompt, json={"text": "What do plants need?"})
    assert teacher.client.post(f"{quiz.prompt}/rubric/preview").status_code == 409
    assert stand_in.requests == []

    teacher.put(f"{quiz.home}/reader", enabled=True)
    draft = teacher.post(f"{quiz.prompt}/rubric/preview")
    assert (draft["items"][0]["text"], draft["max_points"]) == ("Names light", 3)
    sent = json.loads(stand_in.requests[-1]["messages"][-1]["content"])
    assert (sent["question"], sorted(sent["sample"])) == ("What do plants need?", ["blue", "red"])

    typed = {"id": "", "text": "Mine", "points": "1", "feedback": "", "fate": "keep"}
    html = teacher.submit(f"{quiz.prompt}/rubric/draft", **typed).text
    shown = [one.attributes["value"] for one in nodes(html, "[name=text]")]
    assert shown == ["Mine", "Names light", "<b>Air"]
    assert teacher.get(f"{quiz.prompt}/rubric")["items"] == []


def test_a_readers_quotation_is_the_words_behind_a_tick(teacher):
    quiz = RubricExam(teacher, 16)
    teacher.put(f"{quiz.home}/reader", enabled=True)
    quiz.work(8)
    score = next(
        s for s in quiz.scores() if s["source"] == "model" and quiz.ids(2)[0] in s["items"]
    )
    told = teacher.get(f"/responses/{score['id']}/explanation")["items"]
    assert told[2]["words"] == [score["text"][:-1]]


def test_readings_teach_an_item_that_wording_cannot_and_outlast_new_points(teacher):
    quiz = RubricExam(teacher, 40)
    quiz.truth = {text: [at % 3] for at, text in enumerate(quiz.truth)}
    readings = [
        {"student": f"s{at}", "points": 1, "confidence": 0.9, "items": quiz.ids(at % 3)}
        for at in range(40)
    ]
    teacher.put(f"{quiz.prompt}/readings", reader="ours", items=readings)
    quiz.work(12)
    quiz.put([item | {"points": 2 + at} for at, item in enumerate(quiz.items)])
    assert sum(points == 2 + at % 3 for at, points in enumerate(quiz.points())) >= 37
