import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.scoring.arrays import NO_LEVEL
from app.scoring.text.keys.judgement import BadKey
from app.scoring.text.keys.key import KEYS, Marker, suggested_key


def number(value, tolerance=None, **more):
    return {"kind": "number", "value": value, "tolerance": tolerance, **more}


def words(*accepted, **more):
    return {"kind": "words", "accepted": accepted, **more}


def some_of(need, *items, **more):
    return {"kind": "list", "accepted": [one.split("|") for one in items], "need": need, **more}


def marker(key, points=(0, 1), case_sensitive=False):
    return Marker(KEYS.validate_python(key), points, case_sensitive=case_sensitive)


# A key; then what is right, wrong, and left to the teacher.
CASES = [
    (
        number("0.75"),
        "3/4|6 / 8|75%|75 per cent|0,75|.750|¾|7.5e-1|7,5 × 10⁻¹|p = 3/4|3/4 = 75 %|٠٫٧٥|０.７５",
        "4/3|-0.75|7.5%|75|0.075|1 3/4|1¾|1e999",
        "3:4|3/0|3/4/5|0.75?|0.75 or 0.25|not 0.75|- 0.75|<0.75|0.75 kg|three quarters|1/4 = 0.75"
        "|50/50",
    ),
    (
        number("20 m/s"),
        "20m/s.|72 km/h|72 kph|20 ms-1|20 m s⁻¹|20 m·s^-1|20 Metres per second|2000 cm/s"
        "|v = d/t = 100/5 = 20 m/s|20 m/s = 72 km/h|0.02 kms-1",
        "20 km/h|−20 m/s|20 m|20 s/m|20 m/s²|20 m/s/s|21 m/s|2000 m/s|30|20 mph",
        "20|20 M/S|72 km/H|72 kmh|20 ms|20 m/s N|20 m/s north|20 metres a second|44.7 mph"
        "|20 Meter pro Sekunde|20 m/s = 70 km/h|100/5 = 25 m/s|20 ± 1 m/s|20-25 m/s|72 km h",
    ),
    (number("5 mA"), "0.005 A|5000 µA|5000 uA|5 milliamps", "5 A|5 mV|6 MA", "5 MA|5 ma|5 Ma"),
    (number("3 N m"), "3 Nm|3 N·m|3 newton metres", "3 N/m2|4 Nm", "3 nm"),
    (number("4200 J/(kg K)"), "4.2 kJ/kgK|4200 J/kg°C|4.2 J g-1 K-1", "4200 J", ""),
    (number("20 °C"), "20℃|293.15 K|68 °F|20 degrees Celsius", "30 °C|20 kg", "20 C|20°|20 K|68 F"),
    (
        number("90 min"),
        "1.5 h|1½ hours|5400 s|1 h 30 min|1hr 30mins",
        "90 s|90 kg|1.3 h|1 h 20 min|80",
        "90 m|1:30|1.5 hs|1 3/2 h|1.30 h|1.30|1.5|1h30|1 h 30 m|30 min 1 h|0 h 90 min",
    ),
    (number("5 ft 6 in"), "66 in|5.5 feet", "5 ft 5 in|6 ft", "5.6 ft|5.6|66"),
    (number("2.5 kg"), "2 kg 500 g|2500 grams", "2.5 ks|3", "2.5 kilos|2500|2 kg 500 ml"),
    (number("60 km/h"), "1 km/min", "50 km/h|60 km", "60 kms per hour|1 km/m|60000"),
    (number("30 mph"), "30 mi/h", "30 m/s|40 m/h", "30 m/h|30 m/hr"),
    (number("250 ml"), "0.25 L", "250 l|25 ML", "250 ML|250 Ml"),
    (number("50 J"), "50 Nm", "50 N/m", "50 nm"),
    (number("24 cm2"), "24 sq cm|24 sq. cm", "24 sq m", ""),
    (number("100 °C"), "373.15 degrees kelvin", "90 °C|90", "100 Grad|373 degrees K|212|180 °F"),
    (number("0 °C"), "32 °F", "100 K|5", "273 K|32"),
    (number("£3.50"), "£ 3.5", "£350|3.05", "350|350p"),
    (number("18 months"), "18 months", "16 months", "1.5|1.5 years"),
    (number("3 pm"), "3pm", "", "15.00|15 h|1500|4 pm"),
    (number("300000 km/s"), "3e8 m/s", "310000 km/s", "299792 km/s|3e8"),
    (number("150 m"), "0.15 km", "151 m|149 m", "150.2 m"),
    (number("12.500"), "12.5", "125", "12500"),
    (number("7"), "x = 7", "x = 8", "x² = 7|2x = 7"),
    (number("90°"), "90 degrees|90 deg", "45°|90 rad", "90|1.57 rad"),
    (number("2 m²"), "2 square metres|20 000 cm2", "2 cm^2|2 m3", ""),
    (number("1500"), "1 500|1'500|1,500.0|1.500,0|1.5e3", "150|2,500", "1,500|1.500|1.5k|15,00,0"),
    (number("1/3"), "2/6", "0.25|0.35|0.5", "0.33|33%|0.333...|0.3"),
    (number("3.14"), "3,14|3.140", "3.15|31.4", "3.1416|3.1|pi|3,140"),
    (number("25%"), "0.25|1/4", "2.5%", "25"),
    (number("1914"), "1914.", "1918|1913", "1914-1918|1914 AD"),
    (number("9.81 m/s^2", "1%"), "9.8 m/s2|9.9 N/kg|9.807 ms-2", "9.7 m/s2|10 m/s2", "9.8"),
    (number("0.3 m", "±1 cm"), "0.31 m|29 cm", "0.311 m", ""),
    (number("50%", "1%"), "50.5%", "52%", "51%"),
    (number("$4.50", accepted=["four fifty"]), "4.5 $|four fifty.", "$5|7", "4.50|450 cents|€4.50"),
    (
        words("évaporation", "carbon dioxide", complete=True),
        "Evaporation.|ÉVAPORATION|carbon-dioxide",
        "melting|oxygen",
        "evaperation|evaporating|not evaporation|evaporation?|evaporation or boiling|CO2|carbon"
        "|испарение|it dries up",
    ),
    (words("Paris"), "paris", "", "London"),
    (words("B"), "b", "C", "b or c|Berlin|2"),
    (words("कम"), "कम।", "", "काम"),
    (words("東京"), "東京。", "", "京都|都|とうきょう"),
    (
        words("the Bäume", "Bäume", strict=True),
        "Bäume.|the  Bäume",
        "Baume|bäume|the Bäme|the Baumen",
        "The Bäume|Baeume|Gehölze|two Bäume|some big plants|the Bäumen",
    ),
    (
        words("Je suis allé", strict=True),
        "Je suis allé.",
        "Je suis alle|Je siis allé|Je Suis allé|je suis alle",
        "Je suis allée|Je sui allé|je suis allé",
    ),
    (words("Je suis allé", strict=True, complete=True), "", "Je suis allée|Je sui allé", ""),
]


@pytest.mark.parametrize(("key", "right", "wrong", "left"), CASES)
def test_a_key_settles_only_what_is_certain(key, right, wrong, left):
    levels = {1: right, 0: wrong, NO_LEVEL: left}
    expected = {text: level for level, some in levels.items() for text in some.split("|") if text}
    mark = marker(key).mark
    assert {text: mark(text)[0] for text in expected} == expected


GASES = some_of(2, "helium|He", "neon", "argon", "radon gas")


def test_a_list_earns_a_share_for_each_different_item():
    expected = {
        **dict.fromkeys(["Neon & argon", "1. neon\n2. He", "neon\nargon", "neon, argon, He"], 2),
        **dict.fromkeys(["neon", "helium and He", "neon und Kupfer", "radon gas; copper"], 1),
        "copper, tin": 0,
        **dict.fromkeys(["neon or argon", "not neon and argon", "neon and argen"], NO_LEVEL),
        **dict.fromkeys(["neon, argon, copper", "neon, table salt", "neon?", "and"], NO_LEVEL),
    }
    mark = marker(GASES | {"complete": True}, (0, 1, 2)).mark
    assert {text: mark(text)[0] for text in expected} == expected


def test_in_a_list_of_numbers_a_sign_may_be_part_of_one():
    mark = marker(some_of(2, "2", "3"), (0, 1, 2)).mark
    assert mark("2, 3")[0] == 2
    assert {mark(text)[0] for text in ("2, - 3", "2. 3.", "2 + 3")} == {NO_LEVEL}


def test_an_item_that_the_teacher_may_have_forgotten_is_left_to_them():
    mark = marker(GASES, (0, 1, 2)).mark
    assert [mark(text)[0] for text in ("neon", "neon and xenon", "krypton")] == [1, *[NO_LEVEL] * 2]


def test_a_share_that_is_no_level_is_left_to_the_teacher():
    assert marker(GASES, (0, 1)).mark("neon")[0] == NO_LEVEL
    assert marker(GASES, (-1, 0, 2, 4)).mark("neon")[0] == 2
    assert marker(GASES | {"need": 3}, (0, 0.33, 0.67, 1)).mark("neon, He")[0] == 2


def test_a_lenient_key_respects_a_question_whose_capitals_matter():
    mark = marker(words("CO", "smoke"), case_sensitive=True).mark
    assert [mark(text)[0] for text in ("CO", "Co", "Smoke")] == [1, NO_LEVEL, 1]


@pytest.mark.parametrize(
    "key",
    [
        *map(number, ["fast", "1,500 m", "1/0", "1e9999", "3 or 4"]),
        *(number("15 m/s", tolerance) for tolerance in ("1 kg", "-1", "some")),
        words("..."),
        some_of(3, "neon", "argon"),
        some_of(1, "neon", "argon|Neon"),
    ],
)
def test_a_key_that_makes_no_sense_is_refused(key):
    with pytest.raises(BadKey):
        marker(key)


def test_only_a_quantity_suggests_a_key():
    assert suggested_key("v = 15 m/s.").value == "15 m/s"
    assert not any(map(suggested_key, ["meiosis", "3 branches of government", "1,500", "3 pm", ""]))


def test_monsters_are_left_unread():
    monsters = ["9^9^9^9", "1e99999999", "10^99999999 m", "(" * 140 + "1" + ")" * 140, "9" * 10**6]
    monsters += ["1 m^999999999", "1 " + "m/" * 100 + "m", "__import__('os')", "1 km**9**9**9"]
    assert {marker(number("1 m")).mark(text)[0] for text in monsters} == {NO_LEVEL}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("0159.,/^-e× ms°%½²=()'K!\"\u0301and", max_size=10) | st.text(max_size=6))
def test_any_text_gets_a_level_or_none(text):
    for key in (number("15 m/s"), number("0"), words("a b", strict=True), words("ab"), GASES):
        assert marker(key).mark(text)[0] in (NO_LEVEL, 0, 1)


def test_pint_is_loaded_only_for_a_unit():
    code = "import sys, app.scoring.text.keys.key as k; k.suggested_key('50%'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pint" not in loaded and "app.scoring.text.keys.units" in loaded
