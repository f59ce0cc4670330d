"""Reads a number and what follows it. The text is matched, and never evaluated."""

import re
import unicodedata
from fractions import Fraction
from functools import cache
from typing import NamedTuple

_RAISED = re.compile("[⁺⁻⁰¹²³⁴-⁹]+")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_SIGNS = str.maketrans("−⁄∕÷٫٬٪", "-///.'%")
_POWER = r"\(?(?P<{}>[+-]?\d{{1,3}})\)?"
_QUANTITY = re.compile(
    rf"""(?P<sign>[+-]?)(?:(?P<currency>[$€£¥₹])\ ?)?(?:
        (?:(?P<whole>\d+)\ )?(?P<above>\d+(?:\.\d+)?)\ ?/\ ?(?P<below>\d+(?:\.\d+)?)
      | 10\^{_POWER.format("alone")}
      | (?P<digits>[.,]?\d+(?:[.,]\d+|[ ']\d{{3}}(?!\d))*)
        (?:[eE](?P<e>[+-]?\d{{1,3}})|\ ?[x×*·⋅]\ ?10\^{_POWER.format("times")})?
    )\ ?(?P<unit>(?:[^\W\d_]|[%‰°˚℃℉$€£¥₹]|/\ ?[^\W\d_]).*)?""",
    re.VERBOSE,
)


class Number(NamedTuple):
    value: Fraction
    step: Fraction = Fraction(0)
    """What one in its last written digit is worth. A fraction is exact."""
    decimal_sign: str = ""


class Quantity(NamedTuple):
    numbers: tuple[Number, ...]
    """Two where a sign may stand before decimals or thousands, as in 1,500. Decimals come first."""
    unit: str


def quantity_in(text: str) -> Quantity | None:
    """`text` is a twin key, and must be one quantity from end to end."""
    text = _RAISED.sub(lambda found: "^" + unicodedata.normalize("NFKC", found[0]), text)
    text = _VULGAR.sub(lambda found: " " + unicodedata.normalize("NFKC", found[0]), text)
    text = " ".join(text.translate(_SIGNS).replace("**", "^").split())
    if not (found := _QUANTITY.fullmatch(text)):
        return None
    if found["below"]:
        above, below = Fraction(found["above"]), Fraction(found["below"])
        # 50/50 may be odds, and 1 200/3 is no mixed number.
        if below in (0, above) or (found["whole"] and above >= below):
            return None
        numbers = [Number(int(found["whole"] or 0) + above / below)]
    else:
        power = int(found["e"] or found["times"] or found["alone"] or 0)
        numbers = _numbers(found["digits"] or "1", power)
    if found["sign"] == "-":
        numbers = [one._replace(value=-one.value) for one in numbers]
    unit = (found["currency"] or "") + (found["unit"] or "")
    return Quantity(tuple(numbers), unit) if numbers else None


def _numbers(digits: str, power: int) -> list[Number]:
    """Every reading that some country's way of writing numbers allows."""
    numbers = {}
    for sign, grouping in ((".", ", '"), (",", ". '")):
        whole, has_sign, decimals = digits.partition(sign)
        grouped = re.fullmatch(rf"\d*|(?!0)\d{{1,3}}([{grouping}])\d{{3}}(?:\1\d{{3}})*", whole)
        if grouped and (decimals.isdecimal() or not has_sign):
            step = _power_of_ten(power - len(decimals))
            value = int(re.sub(r"\D", "", whole) + decimals) * step
            numbers[len(decimals)] = Number(value, step, has_sign)
    return sorted(numbers.values())


@cache
def _power_of_ten(power: int) -> Fraction:
    return Fraction(10) ** power
