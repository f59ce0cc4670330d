"""A gradebook as an LMS exports it, and as it goes back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple

from app.formats.errors import Ambiguous, Choice, quoted
from app.formats.gradebooks.feedback import Feedback
from app.formats.tables import Row, Table

Excess = Literal["cap", "write"]
"""What to do with a mark above the item's maximum."""

Rows = Literal["all", "new-feedback", "same-feedback"]
"""Everyone, or one of two files, of which the second has no feedback column."""


class Item(NamedTuple):
    """A column that can take marks. `key` is its header, which no other item has."""

    key: str
    title: str
    points_possible: Decimal | None


class Member(NamedTuple):
    """A student's row in the gradebook. `identifiers` are named as a Student's are."""

    name: str
    identifiers: Mapping[str, str]
    row: Row


@dataclass(frozen=True)
class StudentTotal:
    """`points` is None for a student who still lacks a mark. `answers` are what was marked."""

    key: str
    name: str | None
    identifiers: Mapping[str, str]
    points: Decimal | None
    feedback: str | None = None
    answers: Sequence[str] = ()


class Change(NamedTuple):
    """`old` is the gradebook's cell as it stands; `matched_on` names the id column that matched."""

    student: StudentTotal
    member: Member
    matched_on: str
    old: str
    new: Decimal
    is_changed: bool
    feedback: Feedback


class Download(NamedTuple):
    data: bytes
    suffix: str
    media_type: str


@dataclass(frozen=True)
class System:
    """One LMS's gradebook.

    `is_bounded`: it refuses a mark below 0 or above the item's maximum.
    `feedback_column`: where an item's present feedback is, in a system that takes feedback.
    `answer_column`: where each student's work is, in a file that has it beside the mark.
    """

    key: str
    label: str
    id_columns: Callable[[Table], Mapping[str, int | None]]
    recognises: Callable[[Table], bool]
    items: Callable[[Table], list[Item]]
    write: Callable[[Table, Item, list[Change]], Download]
    is_bounded: bool = False
    feedback_column: Callable[[Table, Item], int | None] | None = None
    answer_column: Callable[[Table], int | None] | None = None


def named(**headers: Sequence[str]) -> Callable[[Table], Mapping[str, int | None]]:
    """`id_columns` for a system whose headers are always the same."""
    return lambda table: {kind: table.find(*names) for kind, names in headers.items()}


@dataclass(frozen=True)
class Gradebook:
    system: System
    items: list[Item]
    members: list[Member]
    table: Table

    def item(self, key: str | None) -> Item:
        for item in self.items:
            if item.key == key:
                return item
        lack = f"The gradebook has no item {quoted(key)}. " if key else ""
        raise Ambiguous(
            f"{lack}Which item should take the marks?",
            parameter="item",
            choices=[Choice(item.key, item.title) for item in self.items],
        )

    @property
    def label(self) -> str:
        return self.system.label


@dataclass
class Preview:
    """Each of our students is in exactly one of the first six lists; only `changes` are written.

    `ambiguous`: their ids point at several rows, or share a row with another of our students.
    `rewritten`: the file shows other work of theirs than was marked.
    `above_maximum` repeats those of `changes` that exceed the item's maximum, or did.
    `feedback_left_out`: there is some, but the export doesn't show what it would replace.
    `feedback_retyped`: they get none from here, but theirs goes back as the export's plain text.
    """

    changes: list[Change] = field(default_factory=list)
    excused: list[StudentTotal] = field(default_factory=list)
    missing_mark: list[StudentTotal] = field(default_factory=list)
    not_in_gradebook: list[StudentTotal] = field(default_factory=list)
    ambiguous: list[StudentTotal] = field(default_factory=list)
    rewritten: list[StudentTotal] = field(default_factory=list)
    not_in_exam: list[Member] = field(default_factory=list)
    above_maximum: list[Change] = field(default_factory=list)
    feedback_left_out: bool = False
    feedback_retyped: list[StudentTotal] = field(default_factory=list)


@dataclass(frozen=True)
class Filled:
    data: bytes
    name: str
    media_type: str
    preview: Preview
