"""What a key makes of one answer."""

from enum import StrEnum
from fractions import Fraction
from typing import NamedTuple

LONGEST_ANSWER = 300
"""In characters. A key leaves anything longer unread, which bounds its work on any text."""


class BadKey(ValueError):
    """Its message is for the teacher."""


class Why(StrEnum):
    """Each value is shown as it stands."""

    ACCEPTED = "It is an accepted answer."
    EQUAL = "It is the right amount."
    WITHIN = "It is within the tolerance."
    OTHER_AMOUNT = "It is another amount."
    OTHER_UNIT = "Its unit measures something else."
    MISSPELT = "Its spelling, accents or capitals differ."
    UNLISTED = "It is not among the accepted answers."
    COUNTED = "Each different accepted item earns an equal share."
    NO_UNIT = "The number is right, but it has no unit."
    NO_OTHER_UNIT = "It has no unit, and may be right in another."
    UNCLEAR_UNIT = "Its unit is unclear."
    ROUNDED = "It may be the right amount, rounded."
    TWO_READINGS = "It can be read in two ways."
    OTHER_ENDING = "It has another ending, which may be right too."
    NEAR_MISS = "It is close to an accepted answer."
    TOO_MANY = "It names more than was asked for, and not all are accepted."
    NO_LEVEL = "The scale has no level for its share of the points."
    UNREAD = "It is not in a form that the key reads."


class Addition(NamedTuple):
    """What the key could be told to accept."""

    text: str
    like: str = ""
    """In a list, the item that it seems to be another name for."""


class Judgement(NamedTuple):
    share: Fraction | None
    """Of the points. None leaves the answer to the teacher."""
    why: Why
    unknown: tuple[Addition, ...] = ()
    """The items of a list that were not accepted."""


def right(why: Why) -> Judgement:
    return Judgement(Fraction(1), why)


def wrong(why: Why) -> Judgement:
    return Judgement(Fraction(0), why)


def unsure(why: Why) -> Judgement:
    return Judgement(None, why)
