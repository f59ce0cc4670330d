"""What a language model is told about a question, and what is kept of its reply."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, ValidationError

from app.exams.models import Prompt
from app.exams.scales import Scale, level_for_blanks
from app.lazy import cached_property
from app.marks.readings import Item, items_of
from app.readers.consent import DATA_ONLY
from app.readers.server import MALFORMED, Unread, as_data

MOST_QUOTES = 5
BYTES_PER_TOKEN = 4
REPLY_TOKENS, REPLY_TOKENS_PER_ITEM = 60, 30


class _Tick(BaseModel):
    item: int
    met: bool = True
    quotes: list[str] = []


class _Reply(BaseModel):
    points: Decimal
    confidence: float | None = None
    quotes: list[str] = []
    items: list[_Tick] | None = None


@dataclass(frozen=True)
class Brief:
    question: str
    reference: str
    scale: Scale
    scale_version: int
    items: tuple[Item, ...]
    examples: Sequence[tuple[str, int]] = ()
    """Texts, each with the teacher's level."""

    @classmethod
    def of(cls, prompt: Prompt) -> "Brief":
        items = items_of(prompt)
        return cls(prompt.wording, prompt.reference, prompt.scale, prompt.scale_version, items)

    @property
    def digest(self) -> str:
        """Equal while readings would mean the same. Examples and feedback play no part."""
        parts = [self._rubric, self.scale_version, [item.key for item in self.items]]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    @cached_property
    def instructions(self) -> str:
        """The same for every answer, so that a server can cache it."""
        graded = [{"answer": text, "points": self._points[level]} for text, level in self.examples]
        ticks = '"items": [{"item": its number, "met": true or false, "quotes": [...]}, ...], '
        parts = [
            "You grade one student's answer as this teacher would. Judge meaning, not spelling.",
            f"The question and its rubric:\n{as_data(self._rubric)}",
            f"Other students' answers, with the teacher's points:\n{as_data(graded)}"
            * bool(graded),
            DATA_ONLY,
            "Reply with one JSON object and nothing else:\n"
            f'{{"quotes": [up to {MOST_QUOTES} short phrases that earn points, copied exactly from '
            f'the answer], {ticks * bool(self.items)}"points": one of {self._points}, '
            '"confidence": the chance, from 0 to 1, that the teacher gives just these points}',
        ]
        return "\n\n".join(filter(None, parts))

    @cached_property
    def schema(self) -> dict[str, Any]:
        quotes = {"type": "array", "items": {"type": "string"}}
        number = {"type": "integer", "enum": list(range(1, len(self.items) + 1))}
        tick = _object(item=number, met={"type": "boolean"}, quotes=quotes)
        # The evidence comes first, so that the points can follow from it.
        return _object(
            quotes=quotes,
            **({"items": {"type": "array", "items": tick}} if self.items else {}),
            points={"type": "number", "enum": self._points},
            confidence={"type": "number"},
        )

    @property
    def sample(self) -> tuple[object, object]:
        """A blank answer, the only one whose reading is known without asking."""
        ticks = [{"item": at + 1, "met": False, "quotes": []} for at in range(len(self.items))]
        reply = {"quotes": [], **({"items": ticks} if ticks else {})}
        points = self._points[level_for_blanks(self.scale)]
        return {"answer": ""}, {**reply, "points": points, "confidence": 1}

    def tokens_for(self, texts: Sequence[str]) -> int:
        """A rough guess, with the replies."""
        each = len((self.instructions + as_data(self.sample)).encode())
        sent = len(texts) * each + len("".join(texts).encode())
        each_reply = REPLY_TOKENS + REPLY_TOKENS_PER_ITEM * len(self.items)
        return sent // BYTES_PER_TOKEN + len(texts) * each_reply

    def reading_in(self, found: dict[str, Any], answer: str) -> dict[str, Any]:
        """The columns of a `Reading`."""
        try:
            reply = _Reply.model_validate(found)
        except ValidationError:
            raise Unread(MALFORMED) from None
        points = [level.points for level in self.scale]
        if reply.points not in points:
            raise Unread("The reader gave points that are not on the scale.")
        keys = {number: item.key for number, item in enumerate(self.items, start=1)}
        met = {keys[t.item]: t.quotes for t in reply.items or () if t.met and t.item in keys}
        is_chance = reply.confidence is not None and 0 <= reply.confidence <= 1
        return {
            "level": points.index(reply.points),
            "confidence": reply.confidence if is_chance else None,
            "ticks": list(met) if keys and reply.items is not None else None,
            "quotes": quotes_in(answer, {"": reply.quotes, **met}),
        }

    @cached_property
    def _points(self) -> list[float]:
        return [_number(level.points) for level in self.scale]

    @property
    def _rubric(self) -> dict[str, Any]:
        levels = [
            {"points": points, "for": ": ".join(filter(None, (level.name, level.description)))}
            for points, level in zip(self._points, self.scale, strict=True)
            if level.name or level.description
        ]
        items = [
            {"item": number, "text": item.text, "points": _number(item.points)}
            for number, item in enumerate(self.items, start=1)
        ]
        parts = {
            "question": self.question,
            "model_answers": [line for line in self.reference.splitlines() if line.strip()],
            "possible_points": self._points,
            "levels": levels,
            "items": items,
        }
        return {name: part for name, part in parts.items() if part}


def quotes_in(answer: str, quotes: dict[str, list[str]]) -> dict[str, list[str]]:
    """Those that the answer really holds, as it spells them."""

    def found(quote: str) -> str | None:
        words = map(re.escape, quote.split())
        match = len(quote) <= 2 * len(answer) and re.search(r"\s+".join(words), answer, re.I)
        return match[0] if match else None

    kept = {key: filter(None, map(found, some[:MOST_QUOTES])) for key, some in quotes.items()}
    return {key: once for key, some in kept.items() if (once := list(dict.fromkeys(some)))}


def _object(**properties: Any) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _number(points: Decimal) -> float:
    return int(points) if points == int(points) else float(points)
