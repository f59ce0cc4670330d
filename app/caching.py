"""The process's one cache. Keys hold a version, so entries never go stale, only unused."""

from collections.abc import Callable, Collection, Hashable
from threading import Lock
from typing import Protocol, TypeVar, cast

from cachetools import LRUCache
from sqlalchemy.orm import Session

from app.db import has_changed, step_out
from app.tables import Ref
from app.turns import LONG, one_at_a_time

# A review needs every prompt's pool, and six of 50,000 short answers count as 1.4 GB or more.
CACHE_BYTES = 2 << 30


class Weighed(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Weighed)
Slot = tuple[str, Ref]
"""What an entry is, and the row that it is about."""

# One entry per slot: a new version replaces the old at once instead of crowding others out.
_entries: LRUCache[Slot, tuple[Hashable, Weighed]] = LRUCache(
    CACHE_BYTES, getsizeof=lambda entry: min(entry[1].nbytes + 1024, CACHE_BYTES // 2)
)
_lock = Lock()


def recall(slot: Slot, version: Hashable) -> Weighed | None:
    with _lock:
        entry = _entries.get(slot)
    return entry[1] if entry and entry[0] == version else None


def keep(slot: Slot, version: Hashable, value: Value) -> Value:
    with _lock:
        _entries[slot] = (version, value)
    return value


def remember(slot: Slot, version: Hashable, build: Callable[[], Value]) -> Value:
    found = recall(slot, version)
    return keep(slot, version, build()) if found is None else cast(Value, found)


def remember_slow(
    db: Session, slot: Slot, version: Hashable, build: Callable[[], Value], *, is_long: bool = False
) -> Value:
    """Built once however many ask, and not under the write lock. It may end the snapshot."""
    if (found := recall(slot, version)) is not None:
        return cast(Value, found)
    # Or `build` might rest on rows that stepping out would undo.
    if not has_changed(db):
        step_out(db, slot, lambda: remember_slow(db, slot, version, build, is_long=is_long))

    def in_turn() -> Value:
        with LONG.turn(db, needed=is_long):
            return build()

    with one_at_a_time(db, slot):
        return remember(slot, version, in_turn)


def forget(rows: Collection[Ref]) -> None:
    with _lock:
        for slot in [slot for slot in _entries if slot[1] in rows]:
            del _entries[slot]


def forget_everything() -> None:
    with _lock:
        _entries.clear()
