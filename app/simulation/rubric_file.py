"""Reads a table of rubric items, and the cells that name those ticked."""

import re
from collections import defaultdict
from dataclasses import dataclass

from app.formats.errors import FileRefused, quoted
from app.formats.names import tidy
from app.formats.numbers import is_unmarked
from app.formats.tables import Table
from app.points import MAX_LEVELS
from app.scoring.tally import MAX_ITEMS, Tally, TooManySums
from app.simulation.cells import units_of

_ITEM = re.compile(r"\d+|[^\W\d_]")
NOTHING = ("none", "0")


@dataclass(frozen=True)
class ItemList:
    texts: tuple[str, ...]
    tally: Tally

    def ticks(self, cell: str, line: int) -> tuple[int, ...]:
        """`cell` names items by their places: a or 1 is the first."""
        numbers = {int(n) if n.isdecimal() else ord(n) - ord("a") + 1 for n in items_in(cell)}
        every = range(1, len(self.texts) + 1)
        if numbers - set(every):
            raise FileRefused(
                f"{quoted(cell)} is not among this question’s {len(every)} items. Name those "
                "ticked by letter or number, such as “a c” or “1, 3”.",
                line,
            )
        return tuple(int(number in numbers) for number in every)

    def total(self, ticks: tuple[int, ...]) -> int:
        return int(self.tally.total(self.tally.sums(ticks)[0]))


def items_in(cell: str) -> frozenset[str]:
    typed = cell.strip().lower()
    return frozenset(() if typed in NOTHING or is_unmarked(typed) else _ITEM.findall(typed))


def read_rubrics(table: Table) -> dict[str, ItemList]:
    """By prompt, from a row an item. A prompt's limits can be on any one of its rows."""
    prompt, text = table.column("prompt", "question"), table.column("item", "text")
    points = table.column("points")
    names = ("start_points", "min_points", "max_points")
    columns = {name: at for name in names if (at := table.find(name)) is not None}
    items: dict[str, list[tuple[str, int]]] = defaultdict(list)
    limits: dict[str, dict[str, int]] = defaultdict(dict)
    for line, cells in table.rows:
        if not ((name := tidy(cells[prompt])) and cells[text].strip()):
            raise FileRefused("Each row needs its question and its item’s text.", line)
        items[name].append((cells[text].strip(), units_of(cells[points], line)))
        for limit, at in columns.items():
            units = None if is_unmarked(cells[at]) else units_of(cells[at], line)
            if units is not None and limits[name].setdefault(limit, units) != units:
                raise FileRefused(f"{quoted(name)} has two values of {limit}.", line)
    if not items:
        raise FileRefused("There are no items under the column names.")
    return {name: _item_list(name, its, limits[name]) for name, its in items.items()}


def _item_list(name: str, items: list[tuple[str, int]], limits: dict[str, int]) -> ItemList:
    texts, points = zip(*items, strict=True)
    added = sum(max(one, 0) for one in points)
    start = limits.get("start_points", 0 if added else limits.get("max_points", 0))
    floor, cap = limits.get("min_points", 0), limits.get("max_points", start + added)
    tally = Tally(points, start, floor, cap)
    try:
        is_usable = len(points) <= MAX_ITEMS and floor < cap and len(tally.totals()) <= MAX_LEVELS
    except TooManySums:
        is_usable = False
    if not is_usable:
        raise FileRefused(
            f"The rubric of {quoted(name)} needs at most {MAX_ITEMS} items and {MAX_LEVELS} "
            "different totals, and a max_points above its min_points."
        )
    return ItemList(texts, tally)
