"""The readers that need no server, with made-up models."""

import numpy as np
import pytest

from app.marks import embeddings
from app.readers import entailment
from app.scoring.text.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, EncoderUnavailable
from app.uploads import preparing
from tests.support.api import body
from tests.support.site import on_one_database

ANSWERS = {
    "Why?": ["the moon pulls the water", "the wind blows on it", "The Moon pulls the water"],
    "Warum?": ["der Mond zieht das Wasser an", "weil der Wind darauf bläst", "keine Ahnung"],
}
ROWS = [(f"s{n}", q, text) for q, texts in ANSWERS.items() for n, text in enumerate(texts)]


class Models:
    def __init__(self):
        self.compared, self.missing = [], set()

    def named(self, name):
        if name in self.missing:
            raise EncoderUnavailable(name)
        return self

    def encode(self, texts):
        return np.full((len(texts), 4), 0.5)

    def merit(self, answers, references):
        self.compared += answers
        return np.array([5.0 if references[0] in answer else -5.0 for answer in answers])


@pytest.fixture
def models(site, monkeypatch):
    site.settings.encoder, models = "default", Models()
    for module in (embeddings, preparing):
        monkeypatch.setattr(module, "encoder_named", models.named)
    monkeypatch.setattr(entailment, "model_named", models.named)
    return models


def prompts(exam):
    return [f"/prompts/{prompt['id']}" for prompt in exam["prompts"]]


@on_one_database
def test_each_question_gets_an_encoder_for_its_language(teacher, models):
    def encoders():
        return [teacher.get(prompt)["encoder"] for prompt in prompts(teacher.upload(ROWS))]

    assert encoders() == [DEFAULT_ENCODER, MULTILINGUAL_ENCODER]
    models.missing.add(MULTILINGUAL_ENCODER)
    assert encoders() == [DEFAULT_ENCODER, None]


def test_english_answers_are_held_against_the_present_model_answer(site, teacher, models):
    exam = teacher.upload(ROWS)
    twin = next(one for one in teacher.scores(exam) if one["text"] == ANSWERS["Why?"][2])

    def merits_with(reference):
        for prompt in prompts(exam):
            body(teacher.client.patch(prompt, json={"reference": reference}))
        for _ in range(2):
            site.start_due(entailment.COMPARE)
        readings = teacher.get(f"/responses/{twin['id']}/explanation")["readings"]
        return [one["merit"] for one in readings]

    assert merits_with("moon") == [5]
    assert models.compared == ANSWERS["Why?"][:2]
    assert "says much the same" in teacher.page(f"/responses/{twin['id']}")
    assert "covers 2 different answers" in teacher.page(prompts(exam)[0])
    late = [{"student": "late", "prompt": "Why?", "text": "it is the sun"}]
    teacher.post(f"/exams/{exam['id']}/responses", items=late)
    assert merits_with("moon") == [5]
    assert models.compared[2:] == ["it is the sun"]
    assert merits_with("wind") == [-5]
    assert merits_with("") == []
    models.missing.add(entailment.DEFAULT_ENTAILMENT)
    assert merits_with("moon") == []
