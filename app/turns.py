"""How slow work shares a process with quick requests, such as a grade.

Whoever waits here holds no connection, no turn and none of the server's threads. Whoever has the
write lock never waits here, since those it would wait for may need that lock.
"""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Lock, RLock, Semaphore, local
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from anyio import from_thread, to_thread
from sqlalchemy.orm import Session

from app.db import is_writing, stop_reading

Item = TypeVar("Item")


class _Own(local):
    turn: Semaphore | None = None


_own = _Own()
_builders, _builders_lock = WeakValueDictionary[Hashable, Any](), Lock()


class Turns:
    """Lets only so many threads do one kind of work at once."""

    def __init__(self, most: int) -> None:
        self._free = Semaphore(most)

    @contextmanager
    def turn(self, db: Session, *, needed: bool = True) -> Iterator[None]:
        if not needed or is_writing(db) or _own.turn is self._free:
            yield
            return
        with _without_turn(db):
            _take(db, self._free)
            try:
                yield
            finally:
                _give_back()

    def each(self, db: Session, items: Iterable[Item]) -> Iterator[Item]:
        """A turn for making each, so that a slow download holds neither one nor a connection."""
        left = iter(items)
        while True:
            with self.turn(db):
                item = next(left, None)
                stop_reading(db)
            if item is None:
                return
            yield item


# Python runs one thread at a time, so more than a few would only slow the grades down.
_AT_ONCE = max(2, min(4, (os.cpu_count() or 1) // 2))
CALLS = Turns(_AT_ONCE)
"""For what programs ask for in floods: predictions, listings and exports."""
LONG = Turns(_AT_ONCE)
"""For what takes seconds, apart so that it holds up none of those: big fits and big files."""


@contextmanager
def one_at_a_time(db: Session, what: Hashable) -> Iterator[None]:
    """If it has to wait, the session's snapshot ends."""
    if is_writing(db):
        yield
        return
    with _builders_lock:
        builder = _builders.setdefault(what, RLock())
    with ExitStack() as held:
        if builder.acquire(blocking=False):
            held.callback(builder.release)
        else:
            with waiting(db):
                held.enter_context(builder)
        yield


@contextmanager
def waiting(db: Session) -> Iterator[None]:
    with _without_turn(db), _out_of_the_way(db):
        yield


@contextmanager
def _without_turn(db: Session) -> Iterator[None]:
    held = _give_back()
    try:
        yield
    finally:
        if held:
            _take(db, held)


def _give_back() -> Semaphore | None:
    held, _own.turn = _own.turn, None
    if held:
        held.release()
    return held


def _take(db: Session, free: Semaphore) -> None:
    if not free.acquire(blocking=False):
        with _out_of_the_way(db):
            free.acquire()
    _own.turn = free


@contextmanager
def _out_of_the_way(db: Session) -> Iterator[None]:
    stop_reading(db)
    _add_server_threads(1)
    try:
        yield
    finally:
        _add_server_threads(-1)


def _add_server_threads(more: int) -> None:
    def add() -> None:
        to_thread.current_default_thread_limiter().total_tokens += more

    # A worker's or a command's thread is none of a server's.
    with suppress(RuntimeError):
        from_thread.run_sync(add)
