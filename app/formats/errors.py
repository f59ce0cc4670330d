"""Why a file was not read, in a teacher's words."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple


class Choice(NamedTuple):
    value: str
    label: str


class FileRefused(Exception):
    """The file cannot be used. `message` starts with the line, where there is one."""

    def __init__(self, message: str, line: int | None = None) -> None:
        self.message = f"Line {line}: {message}" if line else message
        self.line = line or None
        super().__init__(self.message)


class Ambiguous(FileRefused):
    """The file can be read in more than one way; the option named `parameter` settles it."""

    def __init__(
        self,
        message: str,
        line: int | None = None,
        *,
        parameter: str,
        choices: Iterable[Choice] = (),
    ) -> None:
        super().__init__(message, line)
        self.parameter = parameter
        self.choices = list(choices)

    def __reduce__(self) -> tuple[object, ...]:
        # Background jobs pickle what they raise, and the default passes no keyword arguments.
        return partial(type(self), parameter=self.parameter), (self.message,), self.__dict__


def quoted(text: str) -> str:
    """A value from a file, short enough for a message."""
    words = " ".join(text.split())
    return f"“{words}”" if len(words) <= 60 else f"“{words[:59]}…”"


def listed(texts: Iterable[str], most: int = 8) -> str:
    every = list(texts)
    shown = ", ".join(map(quoted, every[:most]))
    return shown if len(every) <= most else f"{shown} and {len(every) - most:,} more"
