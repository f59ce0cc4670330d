"""Exams of any size, made by varying Powergrading's short answers. Each keeps its score."""

import random
import string
from collections import defaultdict

from benchmarks.scored_rows import read_rows

OPENINGS = ("", "", "i think", "it is", "maybe", "answer:", "probably", "um", "i believe", "well")
ENDINGS = ("", "", "i guess", "i think", "of course", "?", "!", "right", "or so", "not sure")


def varied_rows(file, students, prompts, share):
    """(student, prompt, answer, score). `share` get a slip and filler; most others are twins."""
    originals, rng = defaultdict(list), random.Random(0)
    for row in read_rows(file):
        originals[row["prompt"]].append((row["answer"], int(row["score"])))
    sources, rows = list(originals.values()), []
    for student in range(students):
        for prompt in range(prompts):
            answer, score = rng.choice(sources[prompt % len(sources)])
            answer = _varied(answer, rng) if rng.random() < share else answer
            rows.append((f"{student:06}", f"Q{prompt + 1}", answer, score))
    return rows


def _varied(answer, rng):
    place = rng.randrange(len(answer) + 1)
    slipped = answer[:place] + rng.choice(string.ascii_lowercase) + answer[place + 1 :]
    return f"{rng.choice(OPENINGS)} {slipped} {rng.choice(ENDINGS)}".strip()


def truth_of(rows):
    return {(student, prompt): score for student, prompt, _, score in rows}
