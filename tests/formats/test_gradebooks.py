from decimal import Decimal

import pytest

from app.formats.errors import Ambiguous, FileRefused
from app.formats.gradebooks import StudentTotal, fill, read_gradebook
from tests.formats.files import as_csv, as_xlsx

OLD = {"a": "1.00", "b": "2.00", "c": "EX", "d": "3.00", "e": ""}
PEOPLE = [(letter, f"00{number}", old) for number, (letter, old) in enumerate(OLD.items(), 1)]
GRADEBOOKS = {
    "canvas": [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Lab (1)", "Quiz (2)", "A (3)"],
        ["", "", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "", "9.00", "5.00", "(read only)"],
        *([f"{s}, Zoë", 10 - int(n), n, s, "7a", "8", old, "50"] for s, n, old in PEOPLE),
    ],
    "moodle": [
        ["Last name", "ID number", "Username", "Lab (Real)", "Quiz (Real)", "Course total (Real)"],
        *([s, n, s, "8", old or "-", "9"] for s, n, old in PEOPLE),
    ],
    "blackboard": [
        [
            *("First Name", "Username", "Student ID", "Total [Total Pts: up to 14 Score] |3"),
            *("Lab [Total Pts: 9 Score] |1", "Quiz [Total Pts: 5 Score] |2"),
        ],
        *(["Zoë", s, n, "9", "8", old] for s, n, old in PEOPLE),
    ],
    "brightspace": [
        [
            *("OrgDefinedId", "Username", "Last Name", "Lab Points Grade <Numeric MaxPoints:9>"),
            *("Quiz Points Grade <Numeric MaxPoints:5 Weight:10>", "End-of-Line Indicator"),
        ],
        *([f"#{n}", f"#{s}", s, "8", old, "#"] for s, n, old in PEOPLE),
    ],
}
WRITTEN = {
    "canvas": "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (2)\r\n"
    '"a, Zoë",9,001,a,7a,5.5\r\n"b, Zoë",8,002,b,7a,2\r\n',
    "moodle": "ID number,Username,Quiz (Real)\r\n001,a,5.5\r\n002,b,2\r\n",
    "blackboard": '"First Name","Username","Quiz [Total Pts: 5 Score] |2"\r\n'
    '"Zoë","a","5.5"\r\n"Zoë","b","2"\r\n',
    "brightspace": "OrgDefinedId,Username,Quiz Points Grade,End-of-Line Indicator\r\n"
    "#001,#a,5.5,#\r\n#002,#b,2,#\r\n",
}


def total(key, points="1", feedback=None, **identifiers):
    return StudentTotal(key, f"Student {key}", identifiers, points and Decimal(points), feedback)


TOTALS = [
    total("A", "5.50", username="A"),
    total("002", "2"),
    total("c", username="c"),
    total("d", None, sis_id="004"),
    total("z", username="z"),
]


def filled(rows, totals):
    gradebook = read_gradebook(rows if isinstance(rows, bytes) else as_csv(rows))
    return fill(gradebook, gradebook.items[-1], totals)


def keys(students):
    return [student.key for student in students]


@pytest.mark.parametrize("system", GRADEBOOKS)
@pytest.mark.parametrize("save", [as_csv, lambda rows: as_xlsx(Grades=rows)], ids=["csv", "xlsx"])
def test_only_matched_marked_students_are_written(system, save):
    gradebook = read_gradebook(save(GRADEBOOKS[system]))
    result = fill(gradebook, gradebook.items[1], TOTALS)
    preview = result.preview

    assert [item.title for item in gradebook.items] == ["Lab", "Quiz"]
    assert result.data.decode("utf-8-sig") == WRITTEN[system]
    assert result.name == f"{gradebook.label}-Quiz.csv"
    assert [(c.old, c.new, c.is_changed) for c in preview.changes] == [
        ("1.00", 5.5, True),
        ("2.00", 2, False),
    ]
    assert (keys(preview.excused), keys(preview.missing_mark)) == (["c"], ["d"])
    assert keys(preview.not_in_gradebook) == ["z"]
    assert [member.identifiers["username"] for member in preview.not_in_exam] == ["e"]
    assert preview.above_maximum == ([] if system == "moodle" else preview.changes[:1])


@pytest.mark.parametrize("system", GRADEBOOKS)
def test_filling_twice_counts_nothing_twice(system):
    once = filled(GRADEBOOKS[system], TOTALS).data

    again = filled(once, [total("a", "5.5", username="a"), total("b", "2", username="b")])

    assert again.data == once
    assert not any(change.is_changed for change in again.preview.changes)


@pytest.mark.parametrize(
    "totals",
    [
        [total("a", username="a", sis_id="002")],
        [total("a", username="a", sis_id="777")],
        [total("a", username="a"), total("001", sis_id="001")],
    ],
    ids=["two rows", "another id", "two students"],
)
def test_doubtful_matches_are_listed_not_written(totals):
    preview = filled(GRADEBOOKS["canvas"], totals).preview

    assert (preview.changes, preview.ambiguous) == ([], totals)


def test_names_and_ids_of_another_kind_never_match():
    totals = [total("001"), total("002"), total("6"), total("e, Zoë"), total("x", sis_id="5")]

    preview = filled(GRADEBOOKS["canvas"], totals).preview

    assert [change.matched_on for change in preview.changes] == ["SIS User ID"] * 2
    assert preview.not_in_gradebook == totals[2:]


def test_blackboard_gets_back_the_encoding_it_sent():
    result = filled(as_csv(GRADEBOOKS["blackboard"], "utf-16", delimiter="\t"), TOTALS)

    assert result.name.endswith(".xls")
    assert result.data.decode("utf-16") == WRITTEN["blackboard"].replace(",", "\t")


def test_an_item_that_canvas_would_ignore_is_not_offered():
    rows = [list(row) for row in GRADEBOOKS["canvas"]]
    rows[0][5] = "Lab Final Score (1)"
    gradebook = read_gradebook(as_csv(rows))

    with pytest.raises(Ambiguous) as asked:
        gradebook.item(rows[0][5])

    assert asked.value.choices == [("Quiz (2)", "Quiz")]


def test_another_file_is_refused():
    with pytest.raises(FileRefused, match="not a gradebook"):
        read_gradebook(b"student,prompt,answer\ns1,q1,a\n")
