import numpy as np

from app import caching
from app.marks import embeddings
from app.scoring.text.encoder import EncoderUnavailable
from app.uploads import preparing
from tests.support.site import DEMO_ANSWERS, DEMO_TRUTH, on_one_database


class Noise:
    def encode(self, texts):
        return np.array([np.random.default_rng(len(text)).normal(size=8) / 3 for text in texts])


def gone(_name):
    raise EncoderUnavailable("gone")


@on_one_database
def test_marks_are_kept_when_their_encoder_is_gone(site, teacher, monkeypatch):
    site.settings.encoder = "noise"
    for module in (embeddings, preparing):
        monkeypatch.setattr(module, "encoder_named", lambda name: Noise())
    exam = teacher.taught_exam(6)
    prompt, before = f"/prompts/{exam['prompts'][0]['id']}", teacher.marks(exam)
    monkeypatch.setattr(embeddings, "encoder_named", gone)
    caching.forget_everything()
    assert "can’t be loaded" not in teacher.page(prompt)

    late = {"student": "late", "prompt": DEMO_ANSWERS[0][1], "text": "nobody wrote this"}
    teacher.post(f"/exams/{exam['id']}/responses", items=[late])
    assert "can’t be loaded" in teacher.page(prompt)
    graded = teacher.work(prompt, DEMO_TRUTH | {("late", late["prompt"]): 0}, 3)
    after = teacher.marks(exam)
    assert len(graded) == 3 and after["late", late["prompt"]][0] is not None
    assert all(after[key] == mark for key, mark in before.items() if after[key][1] == "model")
    assert "can’t be loaded" in teacher.page(prompt)

    assert "can’t be loaded" not in teacher.submit(f"{prompt}/encoder/remove").text
    assert teacher.marks(exam) != after
