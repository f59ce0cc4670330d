"""A made-up exam to try things on. No real student wrote any of it."""

import random
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from app.accounts.access import Caller
from app.exams.models import Exam
from app.exams.overall import OverallRule
from app.exams.scales import Level, make_scale
from app.exams.service import prompts_of
from app.formats.answers import ReadOptions, read_answers
from app.formats.spreadsheets import csv_chunks
from app.uploads import service


def _content() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("demo.toml").read_text(encoding="utf-8"))


def demo_rows() -> list[tuple[str, str, str, int]]:
    """Student, question, answer, and the points that the answer was written to deserve."""
    content, rng = _content(), random.Random(0)
    abilities = [rng.random() for _ in range(content["students"])]
    rows = []
    for question in content["questions"]:
        levels = question["levels"]
        for number, ability in enumerate(abilities, start=1):
            luck = rng.gauss(0.1, 0.2)
            points = min(max(int((ability + luck) * len(levels)), 0), len(levels) - 1)
            text = rng.choice(question["openings"]) + rng.choice(levels[points]["answers"])
            if rng.random() < 0.6:
                text = f"{text[0].upper()}{text[1:]}."
            if points == 0 and rng.random() < 0.08:
                text = ""
            rows.append((f"Student {number:03}", question["name"], text, points))
    return rows


def create_demo(db: Session, caller: Caller) -> Exam:
    content, options = _content(), ReadOptions()
    rows = (row[:3] for row in demo_rows())
    data = b"".join(csv_chunks(["student", "question", "answer"], rows))
    scales = [
        make_scale(
            Level(Decimal(points), level["name"], level["description"])
            for points, level in enumerate(question["levels"])
        )
        for question in content["questions"]
    ]
    draft = service.Draft.of(read_answers(data, options), dict(enumerate(scales)))
    upload = service.new_upload(db, caller, None, content["name"], options)
    exam = service.create_exam(db, upload, draft)
    exam.is_demo = True
    exam.rule = OverallRule(bands=content["bands"]).model_dump(mode="json")
    for prompt, question in zip(prompts_of(db, exam), content["questions"], strict=True):
        prompt.text, prompt.reference = question["text"], question["reference"]
    return exam
