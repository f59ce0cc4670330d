import pytest

from app.errors import Invalid
from app.exams.scales import listed
from app.uploads.scales import parse_scale


@pytest.mark.parametrize(
    ("typed", "levels"),
    [
        ("2", "0, 1, 2"),
        ("1.5", "0, 0.5, 1, 1.5"),
        ("0-3", "0, 1, 2, 3"),
        (" 1 to 3 ", "1, 2, 3"),
        ("0–1 by 0,5", "0, 0.5, 1"),
        ("-1-1", "-1, 0, 1"),
        ("-1,0,1", "-1, 0, 1"),
        ("0,4", "0, 4"),
        ("2 0 1", "0, 1, 2"),
        ("0; 0,5; 1", "0, 0.5, 1"),
    ],
)
def test_a_scale_is_read_as_a_teacher_types_it(typed, levels):
    assert listed(parse_scale(typed)) == levels


@pytest.mark.parametrize(
    "typed", ["", "0", "good, bad", "0-1 by 0", "0-1 by 0.3", "5000", "0, 0,5, 1", "1.2.3"]
)
def test_anything_else_is_refused(typed):
    with pytest.raises(Invalid, match="is not a scale"):
        parse_scale(typed)
