"""Takes a file from a request, unless it is too big to be worth reading."""

from typing import BinaryIO

from app.formats import limits
from app.formats.errors import FileRefused


def contents(file: BinaryIO | None) -> bytes:
    if file is None:
        return b""
    if file.seek(0, 2) > limits.MAX_FILE_BYTES:
        most = limits.MAX_FILE_BYTES // limits.MEGABYTE
        raise FileRefused(f"The file is larger than {most} MB. Split it.")
    file.seek(0)
    return file.read()
