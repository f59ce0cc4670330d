"""Units as students write them. Pint is asked about one name at a time, and parses no answer."""

import re
from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

# Pint also reads "a" as a year, "as" as an attosecond and "Nm" as a count of yarn, and picks one
# of several gallons and calories. So only these are converted.
_PREFIXES = {"", "pico", "nano", "micro", "milli", "centi", "kilo", "mega", "giga"}
_METRIC = {
    *("meter", "gram", "second", "liter", "mole", "molar", "kelvin", "newton", "joule", "watt"),
    *("pascal", "bar", "hertz", "volt", "ampere", "ohm", "coulomb", "farad", "henry", "tesla"),
    *("watt_hour", "ampere_hour", "electron_volt", "becquerel", "gray", "sievert"),
    "weber",
}
_OTHERS = {
    *("decimeter", "deciliter", "hectoliter", "hectopascal", "kilocalorie"),
    *("minute", "hour", "day", "week", "year", "inch", "foot", "yard", "mile", "pound", "ounce"),
    *("mile_per_hour", "kilometer_per_hour", "meter_per_second", "cubic_centimeter", "hectare"),
    *("metric_ton", "standard_atmosphere", "millimeter_Hg", "pound_force_per_square_inch"),
    *("degree", "degree_Celsius", "degree_Fahrenheit", "angstrom", "light_year"),
    *("radian", "milliradian"),
}
_ALSO_WORDS = {"a"}
_LONGEST_UNIT, _MOST_NAMES, _LONGEST_RUN = 60, 6, 6

_SPELLED_OUT = [
    (re.compile(pattern, re.IGNORECASE), plain)
    for pattern, plain in {
        r"℃|(?:[°º˚]|\bdeg(?:rees?)?) ?c(?:elsius)?\b": " degC",
        r"℉|(?:[°º˚]|\bdeg(?:rees?)?) ?f(?:ahrenheit)?\b": " degF",
        r"(?:[°º˚]|\bdeg(?:rees?)?) ?k(?:elvins?)?\b": " K",
        r"[°º˚]": " degree",
        r"\bper\b": "/",
        r" squared\b": "^2",
        r" cubed\b": "^3",
        r"\bsq(?:uare|\.)? (\w+)": r"\1^2",
        r"\bcubic (\w+)": r"\1^3",
        r"\^\((-?\d)\)": r"^\1",
        r"/ ?\(([^()/]+)\)$": r"/\1",
    }.items()
]
_FACTOR = re.compile(r"[ *·⋅.]*(/?) *([^\W\d_]+)(?:\^(-?[1-4])|(-[1-4]|[23]))?(?![\w^])")
_SHARES = {"%": 100, "percent": 100, "per cent": 100, "‰": 1000}


class Unit(NamedTuple):
    """An amount of x in it is `x * size + zero` in the base units."""

    size: Fraction
    base: frozenset[tuple[str, int]] = frozenset()
    """Each with its power."""
    zero: Fraction = Fraction(0)


PLAIN = Unit(Fraction(1))


@lru_cache(maxsize=4096)
def units_in(text: str) -> tuple[Unit, ...]:
    """Each way to read `text` as a unit, the usual one first. It may have none."""
    if not text:
        return (PLAIN,)
    if parts := _SHARES.get(text.lower()):
        return (Unit(Fraction(1, parts)),)
    if len(text) > _LONGEST_UNIT:
        return ()
    for pattern, plain in _SPELLED_OUT:
        text = pattern.sub(plain, text)
    choices: list[list[list[tuple[Unit, int]]]] = []
    at, sign = 0, 1
    while at < len(text):
        if not (found := _FACTOR.match(text, at)) or len(choices) == _MOST_NAMES:
            return ()
        # As in J/kg K, all that follows a stroke is below it.
        at, sign = found.end(), -1 if found[1] else sign
        choices.append(_factors(found[2], int(found[3] or found[4] or 1), sign))
    return tuple(_product([one for some in way for one in some]) for way in product(*choices))


def units_meant(text: str) -> set[Unit]:
    """Also with other capitals, a plural s, a sign left out, or m for minutes or miles."""
    spellings = {text, text.lower(), text.upper(), text.capitalize(), f"°{text}", f"{text} C"}
    # In "5 km N" the rest is a direction.
    spellings |= {text.replace(" ", "/"), text.split()[0]}
    spellings |= {re.sub(r"(?<=\w)s\b", "", one) for one in spellings}
    for name in ("min", "mile"):
        spellings |= {name.join(text.rsplit("m", 1)), text.replace("m", name, 1)}
    return {unit for one in spellings for unit in units_in(one)}


@lru_cache(maxsize=256)
def units_like(unit: Unit) -> tuple[Unit, ...]:
    """Those of the same kind that have a name of their own."""
    named = (_named(name) for name in sorted(_METRIC | _OTHERS))
    return tuple(one for one in named if one and one.base == unit.base)


def is_measure(name: str) -> bool:
    """Also one that is not converted, such as months or gallons."""
    return name.isalpha() and bool(_registry().parse_unit_name(name.lower()))


def _factors(letters: str, power: int, sign: int) -> list[list[tuple[Unit, int]]]:
    """One name, or symbols run together, of which the last has the power."""
    whole = _named(letters)
    ways = [[(whole, sign * power)]] if whole else []
    # Speeds are written ms-1 and kms-1 far more often than rates are.
    is_speed = letters.endswith("ms") and power < 0
    if (not whole or is_speed) and (run := _run_together(letters)):
        ways.insert(0, [*((unit, sign) for unit in run[:-1]), (run[-1], sign * power)])
    return ways


def _run_together(letters: str) -> list[Unit]:
    """As in Nm and kgms: the symbols of mechanics and heat, since any would spell most words."""
    symbols = re.findall(r"kg|km|mol|[NJWVAKms]", letters) if len(letters) <= _LONGEST_RUN else []
    if "".join(symbols) != letters or len(set(symbols)) < len(symbols) or letters[0] == "K":
        return []
    return [unit for symbol in symbols if (unit := _named(symbol))]


def _product(factors: list[tuple[Unit, int]]) -> Unit:
    if len(factors) == 1 and factors[0][1] == 1:
        return factors[0][0]
    size, base = Fraction(1), Counter[str]()
    for unit, power in factors:
        size *= unit.size**power
        base.update({name: own * power for name, own in unit.base})
    return Unit(size, frozenset(one for one in base.items() if one[1]))


@lru_cache(maxsize=4096)
def _named(name: str) -> Unit | None:
    if name in _ALSO_WORDS:
        return None
    # Capitals tell symbols apart, and not names: Newtons are newtons.
    spellings = [name, name.lower()] if len(name) > 3 else [name]
    for prefix, unit, _ in (way for one in spellings for way in _registry().parse_unit_name(one)):
        # A prefix in full takes no symbol: kilos are not kiloseconds.
        if prefix and len(name.lower().removeprefix(prefix)) == 1 < len(name) - 1:
            continue
        if (unit in _METRIC and prefix in _PREFIXES) or prefix + unit in _OTHERS:
            size, base = _registry().get_root_units(prefix + unit)
            zero = _registry().Quantity(0, prefix + unit).to(base).magnitude
            powers = (1 * base).unit_items()
            return Unit(Fraction(size), frozenset((n, int(p)) for n, p in powers), Fraction(zero))
    return None


@cache
def _registry() -> Any:
    # Importing it takes most of a second, and most exams have no units.
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)
