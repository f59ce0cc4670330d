"""Fills one item of a teacher's own gradebook export, so that their LMS takes it back."""

from app.formats.gradebooks.filling import fill
from app.formats.gradebooks.reading import SYSTEMS, read_gradebook
from app.formats.gradebooks.records import (
    Change,
    Excess,
    Filled,
    Gradebook,
    Item,
    Member,
    Preview,
    Rows,
    StudentTotal,
)

__all__ = [
    "SYSTEMS",
    "Change",
    "Excess",
    "Filled",
    "Gradebook",
    "Item",
    "Member",
    "Preview",
    "Rows",
    "StudentTotal",
    "fill",
    "read_gradebook",
]
