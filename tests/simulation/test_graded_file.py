from decimal import Decimal

import pytest

from app.formats.errors import FileRefused
from app.scoring.learner.hints import Hints
from app.simulation.graded_file import BLANK, read_graded_file, read_hints

HEADER = "prompt,answer,score\n"


def read(text, **options):
    return read_graded_file(text.encode(), **options)


def test_twins_share_a_text_and_each_prompt_gets_its_own_scale():
    graded = read(
        "Question;ANSWER;Score;Split\n"
        "gas;CO;1,5;Ｔrain.\ngas; co ;0;Test\ngas;;0;\nmetal;NA;2;train\n gas ;air;0;train\n"
    )
    gas, metal = graded.prompts
    assert (gas.name, gas.texts, gas.text_of.tolist()) == ("gas", ["CO", "air"], [0, 0, BLANK, 1])
    assert gas.points[gas.levels].tolist() == [15_000, 0, 0, 0]
    assert gas.for_testing.tolist() == [False, True, False, False]
    assert (metal.texts, metal.points.tolist()) == (["NA"], [0, 20_000])


def test_case_can_count_and_the_scale_and_column_can_be_given():
    scale = [Decimal(0), Decimal(1), Decimal(2)]
    text = "prompt,answer,mark\nq,CO,2\nq,Co,1\n"
    (prompt,) = read(text, score_column="mark", scale=scale, case_sensitive=True).prompts
    assert (prompt.texts, prompt.levels.tolist()) == (["CO", "Co"], [2, 1])


def test_what_is_left_out_is_noted():
    graded = read(HEADER + "a,yes,1\na,,-\nb,,0\n", hints={"b": Hints()})
    assert [prompt.name for prompt in graded.prompts] == ["a"]
    assert graded.notes == [
        "Rows with neither an answer nor a score, left out: 1.",
        "Every answer to “b” is blank, so it is left out.",
        "Questions missing from the prompts file: 1, the first being “a”.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (HEADER, "no answers"),
        ("prompt,answer\nq,yes\n", "no column “score”"),
        (HEADER + "q,yes,1\nq,no,\n", "Line 3: This answer has no score"),
        (HEADER + "q,yes,good\n", "Line 2: “good” is not a number"),
        (HEADER + 'q,yes,"1,250"\n', "Line 2: “1,250” can be read in two ways"),
        (HEADER + "q,no,0\n,yes,1\n", "Line 3: The cell under “prompt” is empty"),
        (HEADER + "".join(f"q,yes,{score}\n" for score in range(102)), "102 different scores"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_replayed_is_refused_with_the_reason(text, message):
    with pytest.raises(FileRefused, match=message):
        read(text)


def test_a_score_off_the_given_scale_names_its_line():
    with pytest.raises(FileRefused, match=r"Line 3: The score \d.* --levels"):
        read(HEADER + "q,yes,1\nq,so so,0.5\n", scale=[Decimal(0), Decimal(1)])


def test_hints_split_alternative_references():
    hints = read_hints(b"Prompt,Question,Reference\nq,Which gas?,CO2 | carbon dioxide\nr,Why?,\n")
    assert hints == {"q": Hints("Which gas?", ("CO2", "carbon dioxide")), "r": Hints("Why?")}
    with pytest.raises(FileRefused, match="“question” or “reference”"):
        read_hints(b"prompt,wording\nq,Why?\n")
