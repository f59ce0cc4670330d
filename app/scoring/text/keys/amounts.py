"""Judges an answer against a quantity."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from math import log10

from app.scoring.text.keys.judgement import BadKey, Judgement, Why, right, unsure, wrong
from app.scoring.text.keys.quantities import Number, Quantity, quantity_in
from app.scoring.text.keys.units import PLAIN, Unit, is_measure, units_in, units_like, units_meant
from app.scoring.text.twins import twin_key

_MOST_ROUNDING = Fraction(1, 20)
"""Of the right amount. What is further off is another amount, however few digits it has."""
_MOST_KEY_ROUNDING = Fraction(1, 100)
"""Of a key that ends in zeros, as 300000 km/s does."""
_MOST_PARTS = 60
"""That a unit is split into after a point, as an hour is."""
_LETTERS = r"[^\W\d⁰¹²³⁴-⁹]+"
_NAME = re.compile(rf"{_LETTERS}(?: ?/ ?{_LETTERS}|\({_LETTERS}\))?")
"""Of what is being worked out: v, speed, d/t or P(heads), but not x²."""
_IN_TWO_UNITS = re.compile(rf"(\d+) ?({_LETTERS}) ?(\d+) ?({_LETTERS})")
_HALF_OF_THE_DAY = re.compile(r"[ap]\.? ?m\.?", re.IGNORECASE)


class Amount:
    def __init__(self, value: str, tolerance: str | None) -> None:
        (self.number, *others), self.written_unit = _typed(value)
        # A key of 12.500 may have been meant as thousands.
        self._other_readings = [one.value for one in others]
        self.may_be_time_of_day = bool(
            _HALF_OF_THE_DAY.fullmatch(self.written_unit) and self.number.value < 13
        )
        # A unit that can't be converted, such as € or apples, is right only as the key has it.
        label = Unit(Fraction(1), frozenset({(self.written_unit, 1)}))
        self.unit = next(iter(units_in(self.written_unit)), label)
        self._is_label = self.unit is label
        self._rounding = _rounding_of(self.number)
        self._meant = cache(self._units_meant)
        self.margins = self._margins(tolerance) if tolerance else None
        """How far off an answer is surely allowed to be, and how far perhaps, in the key's unit."""

    def _margins(self, tolerance: str) -> list[Fraction]:
        (number, *_), written = _typed(re.sub(r"^\s*(±|\+/?-)", "", tolerance))
        if number.value < 0:
            raise BadKey("A tolerance can’t be below zero.")
        unit = next(iter(self._units(written or self.written_unit)), None)
        margins = []
        if unit and unit.base == self.unit.base and (unit.base or self.written_unit or not written):
            margins.append(number.value * unit.size / self.unit.size)
        # For a key of 50%, 1% may be one point or a hundredth of it.
        if unit and written and not unit.base:
            margins.append(number.value * unit.size * abs(self.number.value))
        if not margins:
            raise BadKey(f"The tolerance “{tolerance}” needs a % or a unit that fits the answer’s.")
        return [min(margins), max(margins)]

    def judge(self, text: str) -> Judgement:
        *working, last = (part.strip() for part in text.removesuffix(".").split("="))
        if (answer := _quantity(last)) is None:
            return unsure(Why.UNREAD)
        found = self._judge(answer)
        if self.may_be_time_of_day and found.share == 0:
            return unsure(Why.UNREAD)
        for part in working:
            if part and not _NAME.fullmatch(part) and not self._leads_to(part, answer, found):
                return unsure(Why.UNREAD)
        return found

    def _leads_to(self, working: str, answer: Quantity, found: Judgement) -> bool:
        """Working that disagrees with its result may earn something, or spoil it."""
        if (step := _quantity(working)) is None:
            return False
        same = not step.unit and step.numbers[0].value == answer.numbers[0].value
        return same or self._judge(step).share == found.share == 1

    def _judge(self, answer: Quantity) -> Judgement:
        found = [self._judge_one(number, answer.unit) for number in answer.numbers]
        is_keys_way = answer.numbers[0].decimal_sign == (self.number.decimal_sign or ".")
        if found[0].share == found[-1].share or (found[0].share and is_keys_way):
            return found[0]
        return unsure(Why.TWO_READINGS)

    def _units(self, written: str) -> tuple[Unit, ...]:
        if written == self.written_unit:
            return (self.unit,)
        return units_in(written)

    def _judge_one(self, number: Number, written: str) -> Judgement:
        if not written and self.unit.base:
            return self._judge_bare(number)
        fitting = [unit for unit in self._units(written) if unit.base == self.unit.base]
        if not fitting:
            is_certain = units_in(written) and not self._may_mean(written)
            return wrong(Why.OTHER_UNIT) if is_certain else unsure(Why.UNCLEAR_UNIT)
        unit = fitting[0]
        if (found := self._compare(number, unit)).share != 0:
            return found
        readings = [unit, *self._meant(written)]
        # "What percentage?" is answered with 25 or 25%, and a rise of 10 °C is one of 18 °F.
        if (not unit.base and PLAIN in (unit, self.unit)) or unit.zero != self.unit.zero:
            readings += [self.unit, unit._replace(zero=self.unit.zero)]
        return unsure(Why.TWO_READINGS) if self._may_be_right(number, readings) else found

    def _judge_bare(self, number: Number) -> Judgement:
        """350 may be pence, and 120 minutes."""
        if (found := self._compare(number, self.unit)).share != 0:
            return unsure(Why.NO_UNIT)
        if self._is_label and is_measure(self.written_unit):
            return unsure(Why.NO_OTHER_UNIT)
        readings = [self.unit, *(() if self._is_label else units_like(self.unit))]
        if number.value and self.number.value:
            ratio = abs(self.number.value / number.value)
            places = round(log10(ratio.numerator) - log10(ratio.denominator))
            readings.append(self.unit._replace(size=self.unit.size * Fraction(10) ** places))
        return unsure(Why.NO_OTHER_UNIT) if self._may_be_right(number, readings) else found

    def _may_be_right(self, number: Number, units: list[Unit]) -> bool:
        return any(
            self._compare(one, unit).share != 0
            for unit in dict.fromkeys(units)
            for one in (number, *self._as_on_a_clock(number, unit))
        )

    def _as_on_a_clock(self, number: Number, unit: Unit) -> Iterator[Number]:
        """1.30 h may be 1 h 30 min, and 5.6 ft may be 5 ft 6 in."""
        if not number.decimal_sign or not unit.base or self._is_label:
            return
        whole, part = divmod(number.value, 1)
        for smaller in units_like(self.unit):
            parts = unit.size / smaller.size
            if parts.denominator == 1 and part / number.step < parts <= _MOST_PARTS:
                yield Number(whole + part / number.step / parts)

    def _units_meant(self, written: str) -> list[Unit]:
        if not written or self._is_label or not self.unit.base:
            return []
        own = [self.unit] if written.lower() == self.written_unit.lower() else []
        return own + [unit for unit in units_meant(written) if unit.base == self.unit.base]

    def _may_mean(self, written: str) -> bool:
        """As M/S may mean m/s, 20° 20 °C and 5 m 5 min."""
        if self._is_label or not self.unit.base:
            return True
        ours, theirs = (re.sub(r"\W", "", one).lower() for one in (self.written_unit, written))
        is_cut_short = self.written_unit.isalpha() and ours.startswith(theirs)
        return ours == theirs or is_cut_short or bool(self._meant(written))

    def _compare(self, number: Number, unit: Unit) -> Judgement:
        key, ratio = self.number, unit.size / self.unit.size
        value, size = number.value * ratio, abs(key.value)
        if unit.zero != self.unit.zero:
            shift = (unit.zero - self.unit.zero) / self.unit.size
            # 0 °C is rounded to 273 K.
            value, size = value + shift, max(size, abs(key.value - shift))
        off = abs(value - key.value)
        if not off:
            return right(Why.EQUAL)
        if self.margins and off <= self.margins[0]:
            return right(Why.WITHIN)
        if value in self._other_readings:
            return unsure(Why.TWO_READINGS)
        if self.margins:
            return unsure(Why.TWO_READINGS) if off <= self.margins[1] else wrong(Why.OTHER_AMOUNT)
        # A fraction has no digits to go by, so 0.3 may do for 1/3.
        is_near = off <= _MOST_ROUNDING * size or (number.decimal_sign and not key.step)
        if is_near and off < max(_last_place(number) * ratio, self._rounding):
            return unsure(Why.ROUNDED)
        return wrong(Why.OTHER_AMOUNT)


def _quantity(text: str) -> Quantity | None:
    """Also 1 h 30 min, as so many of the smaller unit."""
    if parts := _IN_TWO_UNITS.fullmatch(text):
        large, small = (next(iter(units_in(parts[at])), PLAIN) for at in (2, 4))
        if large.base and large.base == small.base and not (large.zero or small.zero):
            each = large.size / small.size
            if each.denominator == 1 and int(parts[3]) < each:
                total = int(parts[1]) * each + int(parts[3])
                return Quantity((Number(total, Fraction(1)),), parts[4])
    return quantity_in(text)


def _last_place(number: Number) -> Fraction:
    """300,000 may have been rounded to the hundred thousand."""
    if number.decimal_sign or not number.step or not number.value:
        return number.step
    digits = str(number.value / number.step)
    return Fraction(number.step * 10 ** (len(digits) - len(digits.rstrip("0"))))


def _rounding_of(key: Number) -> Fraction:
    """How far off the key itself may be. A single zero at its end is no sign of rounding."""
    if (place := _last_place(key)) <= 10 * key.step:
        return key.step / 2
    return min(place / 2, _MOST_KEY_ROUNDING * abs(key.value))


def _typed(text: str) -> Quantity:
    """A teacher's quantity, which must have one meaning."""
    found = _quantity(twin_key(text, case_sensitive=True).removesuffix("."))
    if found is None or not (units_in(found.unit) or re.fullmatch(r"\D{1,30}", found.unit)):
        raise BadKey(f"“{text}” is not a number with or without a unit, such as 0.5 or 15 m/s.")
    if len(found.numbers) > 1 and found.numbers[0].decimal_sign == ",":
        raise BadKey(
            f"The comma in “{text}” could stand before decimals or thousands. "
            "Write decimals with a point, and thousands with no sign."
        )
    return found
