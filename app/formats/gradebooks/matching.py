"""Which gradebook row is which student's. Only ids count, never names."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol

# One system's username is often another's email address.
_COMPARABLE = {"email": ("email", "username"), "username": ("username", "email")}
_NUMBERED = ("lms_id", "sis_id")


class Listed(Protocol):
    @property
    def identifiers(self) -> Mapping[str, str]: ...


class Keyed(Listed, Protocol):
    @property
    def key(self) -> str: ...


class Matches:
    """`found[i]` maps each member that student i could be to the kind of id that says so."""

    def __init__(self, students: Sequence[Keyed], members: Sequence[Listed]) -> None:
        self._students, self._members = students, members
        self._index: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for position, member in enumerate(members):
            for kind, value in member.identifiers.items():
                self._index[kind, value.casefold()].append(position)
        key_kinds = self._kinds_of_bare_keys()
        self.found = [self._candidates(student, key_kinds) for student in students]
        self.claims = Counter(member for candidates in self.found for member in candidates)

    def is_certain(self, student: int) -> bool:
        if len(self.found[student]) != 1:
            return False
        [member] = self.found[student]
        ours, theirs = self._students[student].identifiers, self._members[member].identifiers
        # Spreadsheets drop leading zeros, which is no sign of another person.
        return self.claims[member] == 1 and all(
            ours[kind].lstrip("0").casefold() == theirs[kind].lstrip("0").casefold()
            for kind in _NUMBERED
            if ours.get(kind) and theirs.get(kind)
        )

    def _kinds_of_bare_keys(self) -> list[str]:
        """What a plain file's ids are: the kind that fits most of them.

        Trying every kind for each student would give the marks of one who is not in the gradebook
        to whoever has the same number as another kind of id.
        """
        keys = {student.key.casefold() for student in self._students if _has_bare_key(student)}
        hits = Counter(kind for kind, value in self._index if value in keys)
        return [kind for kind, count in hits.items() if count == max(hits.values())]

    def _candidates(self, student: Keyed, key_kinds: list[str]) -> dict[int, str]:
        ids = [
            (kind, value)
            for own_kind, value in student.identifiers.items()
            for kind in _COMPARABLE.get(own_kind, (own_kind,))
        ]
        bare = [(kind, student.key) for kind in key_kinds if _has_bare_key(student)]
        return self._look_up(ids) or self._look_up(bare)

    def _look_up(self, ids: list[tuple[str, str]]) -> dict[int, str]:
        found: dict[int, str] = {}
        for kind, value in ids:
            for member in self._index.get((kind, value.casefold()), ()):
                found.setdefault(member, kind)
        return found


def _has_bare_key(student: Keyed) -> bool:
    return student.key.casefold() not in map(str.casefold, student.identifiers.values())
