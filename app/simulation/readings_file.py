"""Joins a table of readings to a graded file, by prompt and student."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.formats.errors import FileRefused, quoted
from app.formats.names import column_key, tidy
from app.formats.numbers import is_unmarked, parse_points
from app.formats.tables import Table
from app.scoring.arrays import NO_LEVEL
from app.scoring.learner.readings import Readings
from app.simulation.cells import units_of
from app.simulation.graded_file import GradedFile, GradedPrompt, table_with
from app.simulation.rubric_file import items_in


class _Reading(NamedTuple):
    units: int | None = None
    confidence: float = np.nan
    items: str = ""
    line: int = 0
    is_example: bool = False


def with_readings(graded: GradedFile, data: bytes, columns: Sequence[str] = ()) -> GradedFile:
    """Each of `columns` has one reader's points. They go to the nearest level of the scale."""
    table = table_with(data, "student")
    prompts, notes = graded.prompts, list(dict.fromkeys([*graded.notes, *table.notes]))
    for column in [table.column(name) for name in columns] or [table.column("points", "mark")]:
        reader, found = table.header[column], _readings(table, column)
        joined = [_joined(prompt, reader, found) for prompt in prompts]
        read = sum(int(one.counted.sum()) for one in joined)
        if not read:
            raise FileRefused(
                f"Nothing under {quoted(reader)} is for a prompt and student of the graded file."
            )
        total = sum(len(prompt.levels) for prompt in prompts)
        notes.append(f"Answers with a reading under {quoted(reader)}: {read:,} of {total:,}.")
        prompts = [
            replace(prompt, readings=(*prompt.readings, one))
            for prompt, one in zip(prompts, joined, strict=True)
        ]
    return GradedFile(prompts, notes)


def _readings(table: Table, points: int) -> dict[tuple[str, str], _Reading]:
    prompt, student = table.column("prompt", "question"), table.column("student")
    optional = table.find("confidence", "sure"), table.find("items"), table.find("role")
    found = {}
    for line, cells in table.rows:
        confidence, items, role = ("" if at is None else cells[at] for at in optional)
        key = tidy(cells[prompt]), tidy(cells[student])
        if not all(key):
            continue
        if key in found:
            raise FileRefused(f"{quoted(key[1])} has a second row for {quoted(key[0])}.", line)
        found[key] = _Reading(
            None if is_unmarked(cells[points]) else units_of(cells[points], line),
            _confidence(confidence, line),
            items,
            line,
            column_key(role) == "example",
        )
    return found


def _confidence(cell: str, line: int) -> float:
    if is_unmarked(cell):
        return np.nan
    number, percent, _ = cell.partition("%")
    # Never in the thousands, so a comma is a decimal sign.
    chance = float(parse_points(number.replace(",", "."), line=line)) / (100 if percent else 1)
    if not 0 <= chance <= 1:
        raise FileRefused(f"The confidence {quoted(cell)} is not from 0 to 1, or a per cent.", line)
    return chance


def _joined(prompt: GradedPrompt, reader: str, found: dict[tuple[str, str], _Reading]) -> Readings:
    each = [found.get((prompt.name, student), _Reading()) for student in prompt.students]
    levels = [
        NO_LEVEL if one.units is None else np.abs(prompt.points - one.units).argmin()
        for one in each
    ]
    named = [items_in(one.items) for one in each]
    items = sorted(set().union(*named))
    ticks = [tuple(int(item in its) for item in items) for its in named]
    if prompt.rubric and items:
        ticks = [prompt.rubric.ticks(one.items, one.line) for one in each]
    return Readings(
        reader,
        np.array(levels, dtype=np.int64),
        np.array([one.confidence for one in each]),
        np.array(ticks, dtype=np.float64),
        np.array([one.is_example for one in each]),
    )
