"""A limit on requests a minute. Each process counts its own, so that counting costs no query."""

from collections.abc import Iterator
from itertools import count
from threading import Lock
from time import monotonic

from cachetools import TTLCache

from app.errors import TooOften

WINDOW_SECONDS = 60
MOST_COUNTED = 100_000


class RequestRate:
    """The `limits` package would start a thread for nearly every request, at 1 ms each."""

    def __init__(self, per_minute: int, counted_by: str) -> None:
        """0 means no limit."""
        self.limit, self.counted_by, self._lock = per_minute, counted_by, Lock()
        self._windows: TTLCache[str, tuple[float, Iterator[int]]] = TTLCache(
            MOST_COUNTED, WINDOW_SECONDS, monotonic
        )

    def count(self, key: str) -> None:
        with self._lock:
            now = monotonic()
            ends, requests = self._windows.setdefault(key, (now + WINDOW_SECONDS, count(1)))
            is_over = 0 < self.limit < next(requests)
        if is_over:
            raise TooOften(
                f"Too many requests came from this {self.counted_by}. Try again in a minute.",
                ends - now,
            )
