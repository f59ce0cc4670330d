"""A key as the editor's fields hold it, which may be half typed."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, StringConstraints, ValidationError

from app.errors import Invalid
from app.scoring.text.keys.judgement import LONGEST_ANSWER
from app.scoring.text.keys.key import KEYS, MOST_ACCEPTED, MOST_NAMES, Key, ListKey, NumberKey

Typed = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100_000)]
_BETWEEN_NAMES = re.compile(r";|,(?!\d)")


def _lines(typed: str) -> list[str]:
    return [line.strip() for line in typed.splitlines() if line.strip()]


def _names(line: str) -> list[str]:
    return [name.strip() for name in _BETWEEN_NAMES.split(line) if name.strip()]


class KeyFields(BaseModel):
    kind: Literal["number", "words", "list"] = "words"
    value: Typed = ""
    tolerance: Typed = ""
    also: Typed = ""
    words: Typed = ""
    strict: bool = False
    items: Typed = ""
    need: Typed = "2"
    complete: bool = False

    @classmethod
    def of(cls, key: Key) -> "KeyFields":
        if isinstance(key, NumberKey):
            also = "\n".join(key.accepted)
            return cls(kind=key.kind, value=key.value, tolerance=key.tolerance or "", also=also)
        if isinstance(key, ListKey):
            items = "\n".join(map(", ".join, key.accepted))
            return cls(kind=key.kind, items=items, need=str(key.need), complete=key.complete)
        words = "\n".join(key.accepted)
        return cls(kind=key.kind, words=words, strict=key.strict, complete=key.complete)

    def key(self) -> Key:
        fields: dict[str, Any] = {"complete": self.complete}
        if self.kind == "number":
            fields = {"value": self.value, "tolerance": self.tolerance or None}
            fields["accepted"] = _lines(self.also)
        elif self.kind == "words":
            fields |= {"accepted": _lines(self.words), "strict": self.strict}
        else:
            fields |= {
                "accepted": [*filter(None, map(_names, _lines(self.items)))],
                "need": self.need,
            }
        if not fields.get("value", fields["accepted"]):
            raise Invalid("Type what is right first.")
        try:
            return KEYS.validate_python({"kind": self.kind, **fields})
        except ValidationError as fault:
            if "need" in fault.errors()[0]["loc"]:
                raise Invalid("Say how many items earn full marks, such as 2.") from fault
            raise Invalid(
                f"A key takes up to {MOST_ACCEPTED} lines, {MOST_NAMES} names for an item, "
                f"and {LONGEST_ANSWER} characters for an answer."
            ) from fault

    def accept_also(self, text: str, like: str) -> None:
        """In a list, as another name for the item `like`, or without one as a new item."""
        field = {"number": "also", "words": "words", "list": "items"}[self.kind]
        lines = _lines(getattr(self, field))
        at = next((at for at, line in enumerate(lines) if like in _names(line)), None)
        if at is None:
            lines.append(text)
        else:
            lines[at] += f", {text}"
        setattr(self, field, "\n".join(lines))
