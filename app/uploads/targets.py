"""What becomes of each question in a file: a prompt, a new one, or points from the LMS.

A target is text, because it is stored, and sent back in answer to a question about a file.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

from app.exams.models import Prompt
from app.formats.answers import Question
from app.formats.errors import Ambiguous, Choice, FileRefused, quoted
from app.formats.names import lookalike_key, tidy

NEW = "new"
_PROMPT, _UNMARKED = "prompt:", "leave-out:"


def to_prompt(prompt_id: int) -> str:
    return f"{_PROMPT}{prompt_id}"


def left_out_as(name: str) -> str:
    """Not marked here. The LMS's points on it are kept under `name`."""
    return _UNMARKED + name


def left_out_name(target: str) -> str | None:
    return target.removeprefix(_UNMARKED) if target.startswith(_UNMARKED) else None


def identity(question: Question) -> str:
    return f"{_key(question.name)}\n{_key(question.text)}"


def match_questions(
    questions: Sequence[Question],
    prompts: Sequence[Prompt],
    remembered: Mapping[str, str],
    decided: Mapping[str, str],
    worths: Mapping[int, Decimal] | None,
) -> list[str]:
    """A target for each question. One that may be a reworded earlier one is asked about.

    `worths` are the prompts', by id, if the file may have one question for different points.
    """
    labels = {to_prompt(prompt.id): prompt.name for prompt in prompts}
    labels |= {t: name for t in remembered.values() if (name := left_out_name(t)) is not None}
    found, wordings = [], Counter(_key(question.text) for question in questions)
    worded = Counter(_key(prompt.wording) for prompt in prompts)
    for question in questions:
        text, among = _key(question.text), prompts
        target = decided.get(question.name) or remembered.get(identity(question))
        # A name that is only the wording says nothing once several prompts have that.
        is_unclear = wordings[text] == 1 < worded[text] and question.name not in decided
        if worths is not None and (is_unclear or (wordings[text] > 1 and target is None)):
            target, among = None, _of_equal_worth(question, prompts, worths)
        is_valid = target in labels or target in (NEW, left_out_as(question.name))
        found.append(target if is_valid else _evident(question, among))
    absent = {target: label for target, label in labels.items() if target not in found}
    targets: list[str] = []
    for question, target in zip(questions, found, strict=True):
        if target is None and (question.taken or absent):
            raise _which(question, absent, decided)
        if target != NEW and target in targets:
            raise FileRefused(f"The file has {quoted(labels[target])} twice. Remove one of them.")
        targets.append(target or left_out_as(question.name))
    return targets


def _key(text: str) -> str:
    return lookalike_key(tidy(text))


def _evident(question: Question, prompts: Sequence[Prompt]) -> str | None:
    name, text = _key(question.name), _key(question.text)
    # "Q1" with other wording may well be another quiz's first question.
    named = [p for p in prompts if _key(p.name) == name and (text == name or not p.text)]
    same = named or [prompt for prompt in prompts if _key(prompt.wording) == text]
    return to_prompt(same[0].id) if len(same) == 1 else None


def _of_equal_worth(
    question: Question, prompts: Sequence[Prompt], worths: Mapping[int, Decimal]
) -> list[Prompt]:
    """Two random slots may draw one question for different points. A guess would count it twice."""
    same = [prompt for prompt in prompts if _key(prompt.wording) == _key(question.text)]
    known = {round(worths[one.id], 2) for one in same if one.id in worths}
    if question.worth is not None and known:
        worth = round(question.worth, 2)
        return [one for one in same if round(worths.get(one.id, Decimal(-1)), 2) == worth]
    if not same or (question.worth is None and len(known) < 2):
        return same
    advice = "Add Moodle’s Grades report" if known else "Make a new exam from both reports"
    raise FileRefused(
        f"{quoted(question.text)} is worth different points to different students, and "
        f"{'this file' if known else 'this exam'} doesn’t say to whom. {advice}."
    )


def _which(question: Question, absent: Mapping[str, str], decided: Mapping[str, str]) -> Ambiguous:
    choices = {
        **{target: f"It is the same as {quoted(label)}" for target, label in absent.items()},
        NEW: "It is a new question, to be marked here",
        left_out_as(question.name): "It is another question, not to be marked here",
    }
    return Ambiguous(
        f"This exam has no question {quoted(question.text)}. What is it?",
        parameter="question_map",
        choices=[
            Choice(json.dumps({**decided, question.name: target}), label)
            for target, label in choices.items()
        ],
    )
