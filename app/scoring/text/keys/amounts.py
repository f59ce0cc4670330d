"""Judges an answer against a quantity."""

import re
from fractions import Fraction
from functools import cache

from app.scoring.text.keys.judgement import BadKey, Judgement, Why, right, unsure, wrong
from app.scoring.text.keys.quantities import Number, Quantity, quantity_in
from app.scoring.text.keys.units import PLAIN, Unit, units_in
from app.scoring.text.twins import twin_key

_MOST_ROUNDING = Fraction(1, 20)
"""Of the right amount. What is further off is another amount, however few digits it has."""
_NAME = re.compile(r"[^\W\d]+(?: ?/ ?[^\W\d]+|\([^\W\d]+\))?")
"""Of what is being worked out: v, speed, d/t or P(heads)."""


class Amount:
    def __init__(self, value: str, tolerance: str | None) -> None:
        self.number, self.written_unit = _typed(value)
        # A unit that can't be converted, such as € or apples, is right only as the key has it.
        label = Unit(Fraction(1), frozenset({(self.written_unit, 1)}))
        self.unit = next(iter(units_in(self.written_unit)), label)
        self._is_label = self.unit is label
        self._most_rounding = _MOST_ROUNDING * abs(self.number.value)
        self._may_mean = cache(self._may_mean_its_unit)
        self.margins = self._margins(tolerance) if tolerance else None
        """How far off an answer is surely allowed to be, and how far perhaps, in the key's unit."""

    def _margins(self, tolerance: str) -> list[Fraction]:
        number, written = _typed(re.sub(r"^\s*(±|\+/?-)", "", tolerance))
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
        if (answer := quantity_in(last)) is None:
            return unsure(Why.UNREAD)
        found = self._judge(answer)
        for part in working:
            if part and not _NAME.fullmatch(part) and not self._leads_to(part, answer, found):
                return unsure(Why.UNREAD)
        return found

    def _leads_to(self, working: str, answer: Quantity, found: Judgement) -> bool:
        """Working that disagrees with its result may earn something, or spoil it."""
        if (step := quantity_in(working)) is None:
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
            as_written = self._compare(number, self.unit)
            return unsure(Why.NO_UNIT) if as_written.share != 0 else as_written
        fitting = [unit for unit in self._units(written) if unit.base == self.unit.base]
        if not fitting:
            is_certain = units_in(written) and not self._may_mean(written)
            return wrong(Why.OTHER_UNIT) if is_certain else unsure(Why.UNCLEAR_UNIT)
        unit = fitting[0]
        found = self._compare(number, unit)
        # "What percentage?" is answered with 25 or 25%, and a rise of 10 K is one of 10 °C.
        is_loose = (not unit.base and PLAIN in (unit, self.unit)) or unit.zero != self.unit.zero
        if found.share == 0 and is_loose and self._compare(number, self.unit).share != 0:
            return unsure(Why.TWO_READINGS)
        return found

    def _may_mean_its_unit(self, written: str) -> bool:
        """As M/S may mean m/s, 20° 20 °C and 5 m 5 min. In "5 km N" the rest is a direction."""
        if self._is_label or not self.unit.base:
            return True
        ours, theirs = (re.sub(r"\W", "", one).lower() for one in (self.written_unit, written))
        is_cut_short = self.written_unit.isalpha() and ours.startswith(theirs)
        meant = [written.lower(), written.upper(), written.split()[0], f"°{written}"]
        meant += [f"{written} C", written.replace(" ", "/"), written.replace("m", "min")]
        meant += [written.removesuffix("s")]
        bases = [unit.base for one in meant for unit in units_in(one)]
        return ours == theirs or is_cut_short or self.unit.base in bases

    def _compare(self, number: Number, unit: Unit) -> Judgement:
        key, ratio = self.number, unit.size / self.unit.size
        value = number.value * ratio
        if unit.zero != self.unit.zero:
            value += (unit.zero - self.unit.zero) / self.unit.size
        off = abs(value - key.value)
        if not off:
            return right(Why.EQUAL)
        if self.margins:
            if off <= self.margins[0]:
                return right(Why.WITHIN)
            return unsure(Why.TWO_READINGS) if off <= self.margins[1] else wrong(Why.OTHER_AMOUNT)
        if off <= self._most_rounding and off < max(_last_place(number) * ratio, key.step / 2):
            return unsure(Why.ROUNDED)
        return wrong(Why.OTHER_AMOUNT)


def _last_place(number: Number) -> Fraction:
    """300,000 may have been rounded to the hundred thousand."""
    if number.decimal_sign or not number.step or not number.value:
        return number.step
    digits = str(number.value / number.step)
    return Fraction(number.step * 10 ** (len(digits) - len(digits.rstrip("0"))))


def _typed(text: str) -> tuple[Number, str]:
    """A teacher's quantity, which must have one meaning."""
    found = quantity_in(twin_key(text, case_sensitive=True).removesuffix("."))
    if found is None or not (units_in(found.unit) or re.fullmatch(r"\D{1,30}", found.unit)):
        raise BadKey(f"“{text}” is not a number with or without a unit, such as 0.5 or 15 m/s.")
    if len(found.numbers) > 1 and found.numbers[0].decimal_sign == ",":
        raise BadKey(
            f"The comma in “{text}” could stand before decimals or thousands. "
            "Write decimals with a point, and thousands with no sign."
        )
    return found.numbers[0], found.unit
