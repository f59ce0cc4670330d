"""Takes a file from a request, unless it is too big to be worth reading."""

from typing import BinaryIO

from app.formats import limits
from app.formats.errors import FileRefused
from app.formats.limits import MEGABYTE


def is_big(size: int | None) -> bool:
    """Whether a file of so many bytes takes seconds to read."""
    return (size or 0) > MEGABYTE


def contents(file: BinaryIO | None) -> bytes:
    if file is None:
        return b""
    if file.seek(0, 2) > limits.MAX_FILE_BYTES:
        most = limits.MAX_FILE_BYTES // limits.MEGABYTE
        raise FileRefused(f"The file is larger than {most} MB. Split it.")
    file.seek(0)
    return file.read()
