"""Reads a fully graded long table: a row an answer, with its prompt and its score."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from app.formats.errors import Ambiguous, FileRefused, quoted
from app.formats.names import column_key, tidy
from app.formats.numbers import is_unmarked
from app.formats.tables import Table, read_table
from app.points import MAX_LEVELS, from_units, to_units
from app.scoring.arrays import NO_LEVEL, Flags, Ints
from app.scoring.learner.hints import NO_HINTS, Hints
from app.scoring.learner.readings import Readings
from app.scoring.text.twins import twin_key
from app.simulation.cells import units_of
from app.simulation.rubric_file import ItemList

BLANK = -1
REFERENCE_SEPARATOR = " | "
TRAINING_SPLITS = ("", "train", "training")


@dataclass(frozen=True)
class GradedPrompt:
    name: str
    hints: Hints
    points: Ints
    """The scale, rising, in the units of `app.points`."""
    texts: list[str]
    """The first of each set of twins."""
    text_of: Ints
    """For each response, its position in `texts`, or BLANK."""
    levels: Ints
    """For each response, its score as a position in `points`."""
    for_testing: Flags
    """For each response, whether its `split` is anything but empty or `train`."""
    case_sensitive: bool
    students: list[str]
    """For each response; empty where the file names none."""
    readings: tuple[Readings, ...] = ()
    """With an entry for each response."""
    rubric: ItemList | None = None
    ticks: Ints | None = None
    """Responses by the rubric's items."""

    def readings_of(self, texts: Ints) -> tuple[Readings, ...]:
        """For those positions in `texts`: the first twin's that was an example, or else read."""
        by_text = []
        for one in self.readings:
            worth = (one.levels != NO_LEVEL) + (0 if one.examples is None else 2 * one.examples)
            order = np.lexsort((-worth, self.text_of))
            by_text.append(one.take(order[np.searchsorted(self.text_of[order], texts)]))
        return tuple(by_text)


@dataclass(frozen=True)
class GradedFile:
    prompts: list[GradedPrompt]
    notes: list[str]


class _Response(NamedTuple):
    line: int
    student: str
    text: str
    units: int
    for_testing: bool
    ticks: tuple[int, ...]


def read_graded_file(
    data: bytes,
    *,
    score_column: str = "score",
    scale: Sequence[Decimal] = (),
    hints: Mapping[str, Hints] | None = None,
    case_sensitive: bool = False,
    rubrics: Mapping[str, ItemList] | None = None,
) -> GradedFile:
    """The file's prompts in order. Without a `scale`, each has the scores that it was given."""
    table = table_with(data, "answer")
    rubrics = rubrics or {}
    responses = _responses_by_prompt(table, score_column, rubrics)
    if rubrics and not rubrics.keys() & responses.keys():
        raise FileRefused("None of its questions is in the --rubric file.")
    notes = list(table.notes)
    if left_out := len(table.rows) - sum(map(len, responses.values())):
        notes.append(f"Rows with neither an answer nor a score, left out: {left_out:,}.")

    prompts = []
    for name, its_responses in responses.items():
        if any(twin_key(response.text) for response in its_responses):
            rubric = rubrics.get(name)
            points = (
                np.array(rubric.tally.totals()) if rubric else _points(name, its_responses, scale)
            )
            its_hints = (hints or {}).get(name, NO_HINTS)
            prompt = _prompt(name, its_responses, points, its_hints, case_sensitive)
            if rubric:
                ticks, with_items = (
                    [one.ticks for one in its_responses],
                    replace(its_hints, items=rubric.texts),
                )
                prompt = replace(prompt, hints=with_items, rubric=rubric, ticks=np.array(ticks))
            prompts.append(prompt)
        else:
            notes.append(f"Every answer to {quoted(name)} is blank, so it is left out.")
    if not prompts:
        raise FileRefused("There are no answers under the column names.")
    if hints is not None and (unhinted := [p.name for p in prompts if p.name not in hints]):
        notes.append(
            f"Questions missing from the prompts file: {len(unhinted):,}, "
            f"the first being {quoted(unhinted[0])}."
        )
    return GradedFile(prompts, notes)


def read_hints(data: bytes) -> dict[str, Hints]:
    """Each prompt's wording and reference answers, from a table with a row a prompt."""
    table = table_with(data, "prompt")
    prompt = table.column("prompt")
    question, reference = table.find("question"), table.find("reference")
    if question is None and reference is None:
        raise FileRefused("There is no column “question” or “reference”.", table.header_line)
    hints = {}
    for _, cells in table.rows:
        references = "" if reference is None else cells[reference]
        hints[tidy(cells[prompt])] = Hints(
            question="" if question is None else cells[question],
            references=tuple(filter(str.strip, references.split(REFERENCE_SEPARATOR))),
        )
    return hints


def table_with(data: bytes, column: str) -> Table:
    try:
        return read_table(data, prefer=lambda table: table.find(column) is not None)
    except Ambiguous as unclear:
        raise FileRefused(f"{unclear.message} Save that sheet as a file of its own.") from unclear


def _responses_by_prompt(
    table: Table, score_column: str, rubrics: Mapping[str, ItemList]
) -> dict[str, list[_Response]]:
    """Where a prompt has a rubric, its score follows from its items."""
    prompt, answer = table.column("prompt", "question"), table.column("answer")
    split, student = table.find("split"), table.find("student")
    items = table.column("items") if rubrics else None
    score = table.find(score_column) if rubrics else table.column(score_column)
    responses = defaultdict(list)
    for line, cells in table.rows:
        name, points = tidy(cells[prompt]), "" if score is None else cells[score]
        if items is not None and (rubric := rubrics.get(name)):
            ticks = rubric.ticks(cells[items], line)
            units = rubric.total(ticks) if twin_key(cells[answer]) else rubric.tally.blank
        elif is_unmarked(points):
            if twin_key(cells[answer]):
                raise FileRefused("This answer has no score. Grade it or remove the row.", line)
            continue
        elif not name:
            raise FileRefused(f"The cell under {quoted(table.header[prompt])} is empty.", line)
        else:
            ticks, units = (), units_of(points, line)
        for_testing = split is not None and column_key(cells[split]) not in TRAINING_SPLITS
        who = "" if student is None else tidy(cells[student])
        responses[name].append(_Response(line, who, cells[answer], units, for_testing, ticks))
    return responses


def _points(name: str, responses: list[_Response], scale: Sequence[Decimal]) -> Ints:
    units = set(map(to_units, scale)) or {response.units for response in responses}
    for response in responses:
        if response.units not in units:
            score = f"{from_units(response.units):f}"
            raise FileRefused(f"The score {score} is not one of the --levels.", response.line)
    if len(units) > MAX_LEVELS:
        raise FileRefused(
            f"The question {quoted(name)} has {len(units):,} different scores, and a scale can "
            f"have {MAX_LEVELS}. Round them, or name another column with --score-column."
        )
    if len(units) == 1:  # A scale needs a second level, even if nobody earned it.
        units.add(to_units(1) if 0 in units else 0)
    return np.array(sorted(units), dtype=np.int64)


def _prompt(
    name: str, responses: list[_Response], points: Ints, hints: Hints, case_sensitive: bool
) -> GradedPrompt:
    texts: list[str] = []
    position_of, text_of = {"": BLANK}, []
    for response in responses:
        key = twin_key(response.text, case_sensitive=case_sensitive)
        if key not in position_of:
            position_of[key] = len(texts)
            texts.append(response.text)
        text_of.append(position_of[key])
    return GradedPrompt(
        name=name,
        hints=hints,
        points=points,
        texts=texts,
        text_of=np.array(text_of, dtype=np.int64),
        levels=np.searchsorted(points, [response.units for response in responses]),
        for_testing=np.array([response.for_testing for response in responses]),
        case_sensitive=case_sensitive,
        students=[response.student for response in responses],
    )
