"""A prediction is the mark that the text then gets when it is uploaded."""

import huggingface_hub
import pytest

from app.caching import forget_everything
from app.exams.models import Prompt
from app.marks import embeddings
from app.scoring.text import transformer
from tests.support.api import long_csv
from tests.support.encoders import HashingEncoder
from tests.support.rubrics import ITEMS, RubricExam, answers
from tests.support.site import on_one_database
from tests.support.stand_in import StandIn

TRUTH = answers(70)
KNOWN, NEW = list(TRUTH)[:40], list(TRUTH)[40:]
ODD = ["", " ", "zqx vvv kkk jjj", NEW[0].upper(), KNOWN[0].upper(), *KNOWN[::3]]


class Question:
    def __init__(self, api, exam):
        self.api, self.exam, self.home, self.late = api, exam, f"/exams/{exam['id']}", 0
        self.prompt = f"/prompts/{exam['prompts'][0]['id']}"

    @classmethod
    def taught(cls, api, grades=12):
        rows = [(f"s{n}", "Q", x, len(TRUTH[x]) if n < grades else "") for n, x in enumerate(KNOWN)]
        return cls(api, api.upload(rows, levels="0,1,2,3", score_column="score"))

    def predict(self, texts):
        return self.api.post(f"{self.prompt}/predictions", texts=texts)["items"]

    def upload(self, texts):
        students = [f"late{self.late + n}" for n in range(len(texts))]
        self.late += len(texts)
        return self.correct(dict(zip(students, texts, strict=True)))

    def correct(self, texts):
        items = [{"student": key, "prompt": "Q", "text": text} for key, text in texts.items()]
        ids = self.api.post(f"{self.home}/responses", items=items)["ids"]
        scores = {one["id"]: one for one in self.api.scores(self.exam)}
        return [scores[one] for one in ids]

    def keeps_its_word(self, texts):
        """They come in two uploads, the second after a restart. Returns the predictions."""
        predicted, scores = self.predict(texts), self.upload(texts[::2])
        forget_everything()
        assert_same(self.predict(texts[1::2]), predicted[1::2])
        assert_same(scores + self.upload(texts[1::2]), predicted[::2] + predicted[1::2])
        return predicted


def assert_same(marks, predictions):
    for mark, predicted in zip(marks, predictions, strict=True):
        for field in ("points", "source", "items", "feedback"):
            assert mark[field] == predicted[field], (mark, predicted)
        assert mark["confidence"] == pytest.approx(predicted["confidence"], abs=2e-4)


def sources(predictions):
    return {one["source"] for one in predictions}


@pytest.fixture
def encoder(site, monkeypatch):
    site.settings.encoder = HashingEncoder.name
    monkeypatch.setattr(embeddings, "load_encoder", lambda name, download: HashingEncoder())
    yield
    embeddings.encoder_named.cache_clear()


def test_with_an_encoder_a_key_and_answers_that_were_replaced_or_regraded(teacher, encoder):
    question = Question.taught(teacher)
    teacher.put(f"{question.prompt}/key", kind="words", accepted=["gravity"])
    for score in teacher.scores(question.exam)[3:16:12]:
        teacher.post(f"/responses/{score['id']}/regrades", points=0, reason="Why")
    correction = question.predict(NEW[-2:])
    assert_same(question.correct({"s6": NEW[-2], "s18": NEW[-1]}), correction)

    predicted = question.keeps_its_word([*NEW, *ODD, "Gravity"])

    assert sources(predicted) == {"model", "twin", "rule", "key"}
    (name,) = {one["model"] for one in predicted if one["source"] == "model"}
    assert (name, predicted[-1]["model"]) == (correction[0]["model"], None)
    teacher.grade(teacher.scores(question.exam)[20], 1)
    assert question.predict(["light"])[0]["model"] not in (name, None)


@on_one_database
def test_without_an_encoder_and_with_readings_of_the_others(site_with):
    with StandIn() as server:
        teacher = site_with(reader_url=server.url, reader_model="m").person("t@example.org")
        question = Question.taught(teacher)
        read = [{"student": f"s{n}", "points": len(TRUTH[text])} for n, text in enumerate(KNOWN)]
        teacher.put(f"{question.prompt}/readings", reader="Ours", items=read)
        question.keeps_its_word([*NEW, *ODD])

        teacher.put(f"{question.home}/reader", enabled=True)
        sent = len(server.requests)
        question.predict(["the moon"])
        assert len(server.requests) == sent > 0


@on_one_database
def test_on_a_rubric_also_once_it_has_gained_an_item(teacher):
    quiz = RubricExam(teacher, 40, ITEMS[:2])
    question, graded = Question(teacher, quiz.exam), [card["text"] for card in quiz.work(10)]
    assert all(one["items"] is not None for one in question.keeps_its_word(NEW[:9] + ODD))

    quiz.put(ITEMS)
    quiz.truth = TRUTH
    for score in [one for one in quiz.scores()[:40] if one["text"] not in graded][:6]:
        teacher.grade(score, quiz.ids(*TRUTH[score["text"]]))
    assert sources(question.keeps_its_word(graded + NEW[9:18])) == {"model"}
    copy = Question(teacher, teacher.upload([("a", "Q", "other words")]))
    teacher.post(f"{copy.home}/copy", source=quiz.exam["id"])
    assert sources(copy.keeps_its_word(KNOWN)) == {"model", "twin"}


@on_one_database
def test_while_the_marks_are_frozen(teacher):
    question = Question.taught(teacher)
    teacher.audit(question.exam, {(f"s{n}", "Q"): len(TRUTH[x]) for n, x in enumerate(KNOWN)}, 8)
    frozen = [one for one in teacher.scores(question.exam) if one["source"] == "model"]
    teacher.post(f"/responses/{frozen[0]['id']}/regrades", points=0, reason="Why")

    predicted = question.keeps_its_word([frozen[0]["text"], frozen[1]["text"], *NEW, *ODD])

    assert_same(frozen[:2], predicted[:2])
    assert predicted[0]["model"] == predicted[1]["model"] != predicted[2]["model"]


@on_one_database
def test_beside_another_systems_marks_and_before_there_are_grades(teacher):
    rows = [(f"s{n}", "Q", text, len(TRUTH[text])) for n, text in enumerate(KNOWN)]
    file = long_csv(rows, ("student", "prompt", "answer", "predicted"))
    question = Question(teacher, teacher.upload(file, predicted_column="predicted"))
    apart = teacher.scores(question.exam)[1]
    teacher.post(f"/responses/{apart['id']}/regrades", points=0, reason="Why")

    predicted = question.keeps_its_word([NEW[0], KNOWN[0], KNOWN[1]])

    assert [one["source"] for one in predicted] == ["none", "external", "external"]
    assert (predicted[0]["needs_review"], predicted[0]["reasons"]) == (True, ["unmarked"])


@on_one_database
def test_it_says_why_a_person_should_look(teacher):
    question = Question.taught(teacher, grades=30)
    texts = ["zqx vvv kkk jjj", KNOWN[0], "", *NEW]

    odd, twin, blank, *others = predicted = question.predict(texts)

    assert odd["needs_review"] and {"unsure", "unlike_graded"} <= set(odd["reasons"])
    assert [(one["needs_review"], one["reasons"]) for one in (twin, blank)] == [(False, [])] * 2
    assert all(one["needs_review"] for one in others if one["confidence"] < 0.8)
    for mark, score in zip(predicted, question.upload(texts), strict=True):
        flags = teacher.get(f"/responses/{score['id']}/explanation")["flags"]
        assert flags == sorted(set(mark["reasons"]) - {"unsure"})


@on_one_database
def test_no_other_model_stands_in_when_the_encoder_is_gone(site, teacher, encoder, monkeypatch):
    question, asked = Question.taught(teacher), []
    question.predict(NEW)
    site.change(Prompt, encoder="someone/gone")
    monkeypatch.undo()
    monkeypatch.setenv("MARKBOUND_ENCODER", "none")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda name, file: None)
    monkeypatch.setattr(transformer, "_is_on_hub", lambda name, file: asked.append(name))

    refused = teacher.client.post(f"{question.prompt}/predictions", json={"text": NEW[0]})

    assert (refused.status_code, "encoder" in refused.text, asked) == (503, True, [])
    assert sources(question.predict([KNOWN[0], KNOWN[-1], ""])) == {"twin", "model", "rule"}
    teacher.submit(f"{question.prompt}/encoder/remove")
    assert sources(question.keeps_its_word(NEW)) == {"model"}
