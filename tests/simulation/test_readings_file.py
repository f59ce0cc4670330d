import numpy as np
import pytest

from app.formats.errors import FileRefused
from app.simulation.graded_file import read_graded_file
from app.simulation.readings_file import with_readings

GRADED = read_graded_file(b"student,prompt,answer,score\na,Q,x,0\nb,Q,y,2\nc,Q,Y,2\nd,Q,z,1\n")


@pytest.mark.parametrize(
    "table",
    [
        "prompt,student,points,confidence,items,role\nQ,c,2,0.9,ab,\nQ,a,0.4,,,\nQ,d,,,,example\n",
        "Readings\n\nSTUDENT;Prompt;Mark;Sure;Items;Role\n"
        " c;Q;2,0;90 %;B, A;\na;Q;0,4;;;\nd;Q;;;;Example",
    ],
)
def test_readings_join_by_student_and_twins_share_one(table):
    (found,) = with_readings(GRADED, table.encode()).prompts[0].readings_of(np.arange(3))
    assert found.levels.tolist() == [0, 2, -1]
    assert np.array_equal(found.confidence, [np.nan, 0.9, np.nan], equal_nan=True)
    assert found.ticks.tolist() == [[0, 0], [1, 1], [0, 0]]
    assert found.examples.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Q,e,1,0.5", "Nothing under “points”"),
        ("Q,a,1,0.5\nQ,a,2,0.5", "second row"),
        ("Q,a,1,90", "not from 0 to 1"),
        ("Q,a,good,1", "good"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(rows, message):
    with pytest.raises(FileRefused, match=message):
        with_readings(GRADED, f"prompt,student,points,confidence\n{rows}".encode())
