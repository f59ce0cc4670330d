"""Marks late answers twice: from outside the pool, and after they have joined it.

    python -m benchmarks.late_answers traps.csv --prompts traps.prompts.csv
    python -m benchmarks.late_answers asap.csv --grades 100

Rows whose `split` is `late` are the late answers. Without any, 20 are drawn beside each class.
"""

import time

import numpy as np
import typer

from app.simulation.graded_file import BLANK
from benchmarks.classes import (
    DEFAULT_CACHE,
    Cache,
    Embedder,
    GradedCsv,
    PromptsCsv,
    Size,
    class_of,
    print_table,
    read_prompts,
)
from benchmarks.scored_rows import read_rows

DRAWN, SURE, TIMED = 20, 0.8, 1_000


def main(
    file: GradedCsv,
    grades: int = 1000,
    size: Size = 1000,
    prompts: PromptsCsv = None,
    cache: Cache = DEFAULT_CACHE,
) -> None:
    embed, rows = Embedder(cache), read_rows(file)
    has_late = any(row.get("split") == "late" for row in rows)
    truth, outside, inside, seconds = [], [], [], []
    for prompt in read_prompts(file, prompts):
        order = np.random.default_rng(0).permutation(np.flatnonzero(prompt.text_of != BLANK))
        is_late = np.arange(len(order)) < DRAWN
        if has_late:
            splits = np.array([row["split"] for row in rows if row["prompt"] == prompt.name])
            is_late = splits[order] == "late"
        on_time, late = np.sort(order[~is_late][:size]), order[is_late]
        if not len(late):
            continue
        before, after = (
            class_of(prompt, each, embed) for each in (on_time, np.append(on_time, late))
        )
        model, texts = (
            next(before.teach([grades])),
            [prompt.texts[at] for at in prompt.text_of[late]],
        )
        graded = np.array([after.texts.index(before.texts[row]) for row in model.rows])
        joined = after.fit(graded).predict(np.array([after.texts.index(text) for text in texts]))
        alone = model.mark(texts, embed(texts))
        truth += prompt.levels[late].tolist()
        outside += zip(alone.levels, alone.confidence, strict=True)
        inside += zip(joined.levels, joined.confidence, strict=True)

        many = (texts * TIMED)[:TIMED]
        vectors, clocks = embed(many), [time.process_time()]
        for count in (1, TIMED):
            model.mark(many[:count], vectors[:count])
            clocks.append(time.process_time())
        seconds.append(np.diff(clocks))

    found = {"Outside the pool": np.transpose(outside), "In the pool": np.transpose(inside)}
    print_table(
        ["", "Late answers", "Wrong", f"Wrong at a confidence of {SURE} or more", "Right at that"],
        [
            [
                name,
                len(truth),
                np.sum(wrong := marks != truth),
                *(np.sum(each & (confidence >= SURE)) for each in (wrong, ~wrong)),
            ]
            for name, (marks, confidence) in found.items()
        ],
    )
    marks, confidence = np.abs(np.subtract(*found.values()))
    print(f"Same mark: {np.mean(marks == 0):.3f}. Confidence moves {confidence.mean():.3f}.")
    one, many = 1000 * np.median(seconds, axis=0)
    print(f"CPU ms, without embedding: {one:.0f} for one text, {many:.0f} for {TIMED}.")


if __name__ == "__main__":
    typer.run(main)
