"""A key as it is stored and sent, and the levels that it gives."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, TypeAdapter

from app.scoring.arrays import NO_LEVEL
from app.scoring.text.keys.amounts import Amount
from app.scoring.text.keys.judgement import LONGEST_ANSWER, BadKey, Judgement, Why, right, unsure
from app.scoring.text.keys.quantities import quantity_in
from app.scoring.text.keys.units import units_in
from app.scoring.text.keys.words import AcceptedWords, NamedItems, words_of
from app.scoring.text.twins import twin_key

MOST_ACCEPTED, MOST_NAMES = 300, 30
Judge = Callable[[str], Judgement]
Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_ANSWER)
]
Complete = Annotated[bool, Field(description="Whether a single word like none of these is wrong.")]


class _Key(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class NumberKey(_Key):
    kind: Literal["number"]
    value: Text = Field(examples=["15 m/s"])
    tolerance: Text | None = Field(default=None, examples=["1%", "0.1 m/s"])
    accepted: list[Text] = Field(
        default=[], max_length=MOST_ACCEPTED, description="Answers that are right as they stand."
    )


class WordsKey(_Key):
    kind: Literal["words"]
    accepted: list[Text] = Field(min_length=1, max_length=MOST_ACCEPTED)
    strict: bool = Field(default=False, description="About spelling, accents and capitals.")
    complete: Complete = False


class ListKey(_Key):
    kind: Literal["list"]
    accepted: list[Annotated[list[Text], Field(min_length=1, max_length=MOST_NAMES)]] = Field(
        min_length=1, max_length=MOST_ACCEPTED, description="Each item's names."
    )
    need: int = Field(ge=1)
    complete: Complete = False


Key = Annotated[NumberKey | WordsKey | ListKey, Field(discriminator="kind")]
KEYS = TypeAdapter[Key](Key)


def needs_capitals(key: Key | None) -> bool:
    return isinstance(key, NumberKey) or (isinstance(key, WordsKey) and key.strict)


def suggested_key(model_answer: str) -> NumberKey | None:
    """For a model answer that is a quantity."""
    text = twin_key(model_answer, case_sensitive=True).removesuffix(".").rpartition("=")[2].strip()
    found = quantity_in(text) if len(text) <= LONGEST_ANSWER else None
    if found is None or not (found.unit in tuple("$€£¥₹") or units_in(found.unit)):
        return None
    try:
        amount = Amount(text, None)
    except BadKey:
        return None
    return None if amount.may_be_time_of_day else NumberKey(kind="number", value=text)


class Marker:
    """A key on a scale of rising `points`. It raises BadKey for one that makes no sense."""

    def __init__(self, key: Key, points: Sequence[float], *, case_sensitive: bool) -> None:
        self._judge, self._points = _judge_of(key, case_sensitive), points

    def mark(self, text: str) -> tuple[int, Judgement]:
        """The level, or NO_LEVEL where the answer is left to the teacher; and why."""
        # Twins must be read alike.
        text = twin_key(text, case_sensitive=True)
        found = self._judge(text) if 0 < len(text) <= LONGEST_ANSWER else unsure(Why.UNREAD)
        if found.share is None:
            return NO_LEVEL, found
        level = self._level(found.share)
        return level, found._replace(why=Why.NO_LEVEL) if level == NO_LEVEL else found

    def _level(self, share: Fraction) -> int:
        """A share between two levels is never rounded, except as 0.33 stands for a third."""
        points = self._points
        if share in (0, 1):
            return int(share) * (len(points) - 1)
        least = max(points[0], 0)
        span = points[-1] - least
        off, level = min((abs(one - least - share * span), at) for at, one in enumerate(points))
        return level if off < span / 200 else NO_LEVEL


def _judge_of(key: Key, capitals: bool) -> Judge:
    if isinstance(key, ListKey):
        return NamedItems(key.accepted, key.need, complete=key.complete).judge
    if isinstance(key, WordsKey):
        return AcceptedWords(
            key.accepted, strict=key.strict, capitals=capitals, complete=key.complete
        ).judge
    amount, also = Amount(key.value, key.tolerance), set(map(words_of, key.accepted))
    return lambda text: (
        right(Why.ACCEPTED) if also and words_of(text) in also else amount.judge(text)
    )
