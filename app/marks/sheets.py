"""A sheet: every mark of one version of a prompt, and how it is stored."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from app.arrays import pack, unpack
from app.caching import remember
from app.exams.rubrics import UNJUDGED, Outcome, Rubric, as_ticks
from app.exams.scales import Level, Scale, level_of
from app.lazy import cached_property
from app.marks.models import FrozenSheet, StoredSheet
from app.points import from_units
from app.scoring.arrays import NO_LEVEL, Flags, Ints
from app.scoring.learner.forecast import Forecast
from app.tables import random_stamp

ARRAYS = (
    *("response", "student", "group", "level", "source", "confidence", "probabilities"),
    *("confirmed", "apart", "verdict", "flags"),
)
RUBRIC_ARRAYS = ("ticks", "adjustment")
OUTCOMES_KEPT = 512
FORECASTS = ("forecast", "external_forecast")
AMENDED = "amended"
"""The `model_key` of a released sheet with some marks changed. No live sheet follows one."""


@dataclass(frozen=True)
class MadeBy:
    """What gave a sheet's model marks."""

    recipe: str
    evidence: list[str]
    scale_version: int
    encoder_lost: bool = False
    """Its marks were kept from an earlier sheet, since the embeddings can't be had now."""
    model: str = ""
    """The start of its `model_key`. Sheets of the first release have none."""

    @property
    def name(self) -> str:
        return f"{self.recipe}/{self.model}".removesuffix("/")


@dataclass(frozen=True)
class Sheet:
    """Arrays have a place for each response, in rising order of id."""

    prompt_id: int
    version: int
    model_key: str
    scale: Scale
    forecast: Forecast | None
    """How many of the model's marks here are expected to be right."""
    external_forecast: Forecast | None
    """Likewise for another system's."""
    response: Ints
    student: Ints
    group: Ints
    level: Ints
    source: Ints
    confidence: NDArray[np.float32]
    """NaN where no machine gave the mark."""
    probabilities: NDArray[np.float32]
    confirmed: Flags
    apart: Flags
    verdict: Ints
    """Like the two before it, as in `Resolution`."""
    flags: NDArray[np.uint8]
    """The learner's reasons to distrust a mark of its own: each a sum of `Flag`s."""
    made_by: MadeBy | None
    """None without model marks, and on sheets of the first release."""
    rubric: Rubric | None = None
    ticks: NDArray[np.int8] = field(default_factory=lambda: np.zeros((0, 0), np.int8))
    """Responses by items, where there is a rubric. NO_LEVEL for a mark that is points alone."""
    adjustment: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in ARRAYS + RUBRIC_ARRAYS * bool(self.rubric)}

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    def points(self, level: int) -> Decimal | None:
        return None if level == NO_LEVEL else self.scale[level].points

    def points_of(self, response_id: int) -> Decimal | None:
        return self.points(next(iter(self.level[self.response == response_id]), NO_LEVEL))

    def outcome(self, response_id: int) -> Outcome | None:
        """The items behind a mark, if it was given by a rubric."""
        if self.rubric is None:
            return None
        place = self.response.searchsorted(response_id)
        return self._outcome_of(
            self.ticks[place].tobytes(), self.level[place], self.adjustment[place]
        )

    @cached_property
    def _outcome_of(self) -> Callable[[bytes, int, int], Outcome | None]:
        """An export asks for every answer's, and most are the same as another's."""
        rubric, scale = self.rubric, self.scale

        def outcome(row: bytes, level: int, adjustment: int) -> Outcome | None:
            ticks = as_ticks(np.frombuffer(row, np.int8).tolist())
            if rubric is None or level == NO_LEVEL or UNJUDGED in ticks:
                return None
            return rubric.outcome(ticks, scale[level].points, from_units(adjustment))

        return lru_cache(OUTCOMES_KEPT)(outcome)

    def feedback(self, response_id: int, level: int) -> str:
        """What goes to a student with their mark, besides any comment."""
        if outcome := self.outcome(response_id):
            return str(outcome)
        return "" if level == NO_LEVEL else self.scale[level].feedback

    @cached_property
    def all_feedback(self) -> NDArray[np.object_]:
        """Each response's `feedback`, worked out once for those that are marked alike."""
        marks = self.level.astype(np.int64)[:, None]
        if self.rubric:
            marks = np.column_stack([marks, self.adjustment, self.ticks])
        as_bytes = np.ascontiguousarray(marks).view(f"V{marks.itemsize * marks.shape[1]}")[:, 0]
        _, first, alike = np.unique(as_bytes, return_index=True, return_inverse=True)
        said = map(self.feedback, self.response[first].tolist(), self.level[first].tolist())
        return np.array(list(said), object)[alike]


def load_sheet(db: Session, sheet_id: int, version: int) -> Sheet:
    def load() -> Sheet:
        stored = db.get_one(StoredSheet, sheet_id)
        forecasts = {name: Forecast(**one) for name, one in (stored.forecast or {}).items()}
        arrays = unpack(stored.arrays)
        arrays.setdefault("flags", np.zeros(len(arrays["level"]), np.uint8))
        return Sheet(
            prompt_id=stored.prompt_id,
            version=stored.version,
            model_key=stored.model_key,
            scale=tuple(Level.from_stored(level) for level in stored.levels),
            forecast=forecasts.get("forecast"),
            external_forecast=forecasts.get("external_forecast"),
            made_by=MadeBy(**stored.made_by) if stored.made_by else None,
            rubric=Rubric.from_stored(stored.rubric) if stored.rubric else None,
            **arrays,
        )

    return remember(("stored sheet", (StoredSheet, sheet_id)), version, load)


def stored_id(db: Session, prompt_id: int, version: int) -> int | None:
    return db.scalar(
        select(StoredSheet.id).where(
            StoredSheet.prompt_id == prompt_id, StoredSheet.version == version
        )
    )


def store_sheet(db: Session, sheet: Sheet) -> int:
    """Keep a prompt's newest sheet, and of its others only those that a freeze needs."""
    db.execute(
        delete(StoredSheet).where(
            StoredSheet.prompt_id == sheet.prompt_id,
            ~exists().where(FrozenSheet.sheet_id == StoredSheet.id),
        )
    )
    return add_sheet(db, sheet)


def add_sheet(db: Session, sheet: Sheet) -> int:
    stored = StoredSheet(
        prompt_id=sheet.prompt_id,
        version=sheet.version,
        model_key=sheet.model_key,
        levels=[level.stored() for level in sheet.scale],
        forecast={name: asdict(one) for name in FORECASTS if (one := getattr(sheet, name))},
        made_by=asdict(sheet.made_by) if sheet.made_by else None,
        rubric=sheet.rubric.stored() if sheet.rubric else None,
        arrays=pack(**sheet.arrays),
    )
    db.add(stored)
    db.flush()
    return stored.id


def widen_sheets(db: Session, prompt_id: int, old: Scale, new: Scale) -> None:
    """Give the sheets on one scale a wider one. No mark moves, and checks can still compare."""
    # The extra last place is where NO_LEVEL points.
    positions = np.array([*(level_of(new, level.points) for level in old), NO_LEVEL])
    for stored in db.scalars(select(StoredSheet).filter_by(prompt_id=prompt_id)):
        was = {level.points: level for level in map(Level.from_stored, stored.levels)}
        if list(was) != [level.points for level in old]:
            continue
        arrays = unpack(stored.arrays)
        chances = np.zeros((len(arrays["level"]), len(new)), np.float32)
        chances[:, positions[:-1]] = arrays["probabilities"]
        moved = {name: positions[arrays[name]] for name in ("level", "verdict")}
        stored.levels = [was.get(level.points, level).stored() for level in new]
        # The new version keeps every process from serving its cached copy.
        stored.arrays = pack(**arrays | moved | {"probabilities": chances})
        stored.version = random_stamp()
