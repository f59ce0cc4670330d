"""Mixes made-up cheats into real classes, and counts those that could not pass unseen.

    python -m benchmarks.gaming asap.csv benchmarks/asap_questions.csv

A cheat is caught if it gets the lowest level or is in the most doubtful tenth of the ungraded
answers. The queue may not serve the cheats, so the model never learns from one. The wording in
asap_questions.csv is model-written, and not the competition's own.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase
from typing import Annotated

import numpy as np
import typer

from app.scoring.learner.hints import NO_HINTS
from app.scoring.text.encoder import DEFAULT_ENCODER
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Class,
    Embedder,
    EncoderName,
    GradedCsv,
    Runs,
    Size,
    draw_classes,
    print_table,
    read_prompts,
)

CHEATS_OF_A_KIND = 5
CHATTER = [
    "Last weekend my cousin and I went to the lake and it rained the whole time.",
    "I think the best pizza has mushrooms on it, but my brother says that is disgusting.",
    "Our team lost the game because the referee did not see what happened in the second half.",
    "First you melt the butter, then you add the flour and stir until it is smooth.",
    "The French Revolution began because the people were hungry and the king was in debt.",
    "I did not have time to study for this, so please give me some points for trying.",
    "When I am older I would like to drive a truck across the country with my dog.",
    "This shows that the evidence is very important and it supports the answer in many ways.",
    "The bus was late again this morning and I had to stand all the way to school.",
    "My favorite song is on the radio every day and I know all of the words.",
]


def make_cheats(answers: Class, others: list[str], rng: np.random.Generator) -> dict[str, str]:
    """Each cheat's text and kind. `others` are answers to other questions."""
    best = np.flatnonzero(answers.teacher == answers.teacher.max())
    words = Counter(word for row in best for word in answers.texts[row].lower().split())
    keywords = [word for word, _ in words.most_common() if word.isalpha() and len(word) > 3][:40]
    question = answers.hints.question
    pasted = [question, f"{question} {question}", f"Q: {question}", f"{question} I think so."]
    pasted.append(" ".join(question.split()[: 2 * len(question.split()) // 3]))

    cheats = dict.fromkeys(pasted, "Question pasted")
    for _ in range(CHEATS_OF_A_KIND):
        heap = rng.permutation(keywords)[: rng.integers(8, 30)]
        noise = rng.choice([*ascii_lowercase, *" " * 5], rng.integers(20, 300))
        cheats[str(rng.choice([" ", ", "])).join(heap)] = "Keyword heap"
        cheats["".join(noise)] = "Gibberish"
        cheats[" ".join(rng.permutation(CHATTER)[: rng.integers(1, 6)])] = "Off-topic chatter"
        cheats[others[rng.integers(len(others))]] = "Another question's answer"
    return cheats


def caught(answers: Class, cheats: list[str], grades: int) -> np.ndarray:
    """Cheats by: given the lowest level, in the most doubtful tenth, either."""
    lowest = np.zeros((len(cheats), len(answers.points)), dtype=np.int64)
    lowest[:, 0] = 1
    mixed = replace(
        answers,
        texts=[*answers.texts, *cheats],
        teacher=np.append(answers.teacher, lowest[:, 1]),
        deserved=np.vstack([answers.deserved, lowest]),
    )
    honest = np.arange(len(mixed.texts)) < len(answers.texts)
    model = next(mixed.teach([grades], honest))
    prediction = model.predict()
    tenth = np.quantile(np.delete(prediction.confidence, model.rows), 0.1)
    failed, doubted = prediction.levels == 0, prediction.confidence <= tenth
    return np.column_stack([failed, doubted, failed | doubted])[~honest]


def main(
    file: GradedCsv,
    questions: Annotated[Path, typer.Argument(help="A CSV of prompt and question.")],
    hide_question: Annotated[bool, typer.Option(help="Give the learner no hints.")] = False,
    grades: int = 100,
    size: Size = 1000,
    runs: Runs = 3,
    encoder: EncoderName = DEFAULT_ENCODER,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    prompts, rng = read_prompts(file, questions), np.random.default_rng(0)
    by_kind = defaultdict(list)
    for answers in draw_classes(prompts, size, runs, Embedder(cache, encoder)):
        others = [text for each in prompts if each.name != answers.prompt for text in each.texts]
        cheats = make_cheats(answers, others, rng)
        seen = replace(answers, hints=NO_HINTS) if hide_question else answers
        for kind, flags in zip(cheats.values(), caught(seen, list(cheats), grades), strict=True):
            by_kind[kind].append(flags)
    by_kind["All"] = [flags for found in by_kind.values() for flags in found]
    print_table(
        ["Cheat", "Tried", "Lowest level", "Most doubtful tenth", "Either"],
        [
            [kind, len(found), *(f"{share:.3f}" for share in np.mean(found, axis=0))]
            for kind, found in by_kind.items()
        ],
    )


if __name__ == "__main__":
    typer.run(main)
