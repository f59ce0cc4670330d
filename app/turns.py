"""How slow work shares a process with quick requests, such as a grade.

Whoever waits here holds no connection, no turn and none of the server's threads. Whoever has the
write lock never waits here, since those it would wait for may need that lock.
"""

import os
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Lock, RLock, local
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from anyio import from_thread, to_thread
from sqlalchemy.orm import Session

from app.db import is_writing, stop_reading

ROWS_PER_TURN = 500

Item = TypeVar("Item")


class _Line:
    """A semaphore that serves in order, so that giving a turn back really passes it on."""

    def __init__(self, places: int) -> None:
        self._free, self._waiting, self._lock = places, deque[Event](), Lock()

    def join(self) -> Event:
        """It is set once the turn has come."""
        called = Event()
        with self._lock:
            if self._free:
                self._free -= 1
                called.set()
            else:
                self._waiting.append(called)
        return called

    def leave(self) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1


class _Own(local):
    turn: _Line | None = None


_own = _Own()
_builders, _builders_lock = WeakValueDictionary[Hashable, Any](), Lock()


class Turns:
    """Lets only so many threads do one kind of work at once."""

    def __init__(self, most: int) -> None:
        self._line = _Line(most)

    @contextmanager
    def turn(self, db: Session, *, needed: bool = True) -> Iterator[None]:
        if not needed or is_writing(db) or _own.turn is self._line:
            yield
            return
        with _without_turn(db):
            _take(db, self._line)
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
"""For what programs ask for in floods: predictions, and the marks behind a listing."""
BULK = Turns(1)
"""For many rows in plain Python, which two threads do no quicker. Each turn must be short."""
LONG = Turns(_AT_ONCE)
"""For what takes seconds, apart so that it holds up none of those: big fits and big files."""


def pass_turn(db: Session) -> None:
    """Let those who wait for this thread's turn go first. It may end the snapshot."""
    if not is_writing(db):
        with _without_turn(db):
            pass


def passing_turns(db: Session, rows: Iterable[Item]) -> Iterator[Item]:
    for count, row in enumerate(rows, start=1):
        yield row
        if count % ROWS_PER_TURN == 0:
            pass_turn(db)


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


def _give_back() -> _Line | None:
    held, _own.turn = _own.turn, None
    if held:
        held.leave()
    return held


def _take(db: Session, line: _Line) -> None:
    called = line.join()
    try:
        if not called.is_set():
            with _out_of_the_way(db):
                called.wait()
    except BaseException:
        # As when the database is lost. The turn will still come, and must go to the next.
        called.wait()
        line.leave()
        raise
    _own.turn = line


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
