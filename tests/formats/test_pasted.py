import pytest

from app.formats.answers import ReadOptions, answers_in, parse
from app.formats.errors import FileRefused
from app.formats.pasted import pasted_file


def read(text, shape):
    file = answers_in(parse(pasted_file(text, shape), b""), ReadOptions())
    return [one.text for one in file.answers], [one.name or one.key for one in file.people]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("Student\tWhy?\r\nAnn\tIt melts, so\r\nBen\tIt is 3:1\r\n", "table"),
        ("\nAnn\tIt melts, so\r\n\t\r\nBen\tIt is 3:1", "named"),
        ("Ann: It melts, so\n\nBen:It is 3:1\n", "named"),
        ("Ann, It melts, so\nBen, It is 3:1", "named"),
        ("Ann\tIt melts, so\t\nBen\tIt is 3:1\t\t", "named"),
    ],
)
def test_each_way_to_paste_gives_the_same_class(text, shape):
    assert read(text, shape) == (["It melts, so", "It is 3:1"], ["Ann", "Ben"])


def test_quotes_stay_unless_a_spreadsheet_added_them():
    answers, students = read('"Hamlet"\n"Two ""short""\nlines"\n"open\n5" nail', "bare")

    assert answers == ['"Hamlet"', 'Two "short"\nlines', '"open', '5" nail']
    assert students == [f"Student {number}" for number in (1, 2, 3, 4)]


def test_a_sign_between_digits_is_part_of_the_answer_unless_there_is_no_other():
    assert read("Ann, 1:2\nBen, at 12:30", "named") == (["1:2", "at 12:30"], ["Ann", "Ben"])
    assert read("101:12\n102:7", "named") == (["12", "7"], ["101", "102"])


def test_a_short_row_has_blank_answers():
    assert read("Ann\t1\t2\nBen\t3", "named")[0] == ["1", "2", "3", ""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" \n", "Paste the"), ("Ann: a\nBen b", "colon"), ("Quiz 3\nAnn\ta", "“Quiz 3”")],
)
def test_what_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(FileRefused, match=cause):
        pasted_file(text, "named")
