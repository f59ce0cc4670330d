import io
import zipfile

import pytest

from app.formats import limits
from app.formats.errors import Ambiguous, FileRefused
from app.formats.tables import read_table
from tests.formats.files import as_xlsx


def cells(data):
    table = read_table(data.encode() if isinstance(data, str) else data)
    return [table.header, *(row.cells for row in table.rows)]


def refusal(data):
    with pytest.raises(FileRefused) as caught:
        cells(data)
    return caught.value


def edited_workbook(rows, part, old, new):
    output = io.BytesIO()
    source = zipfile.ZipFile(io.BytesIO(as_xlsx(Answers=rows)))
    assert old in source.read(part)
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old, new) if name == part else content)
    return output.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("word", ["Zoë", "€5", "20 °C", "doesn’t", "„ß“", "Ã", "½", "+AGE- ~{"])
def test_short_files_decode(encoding, word):
    data = f"id,q\ns1,{word}\n".encode(encoding)
    table = read_table(data)

    if table.language_doubt:
        assert encoding == table.language_doubt[0].value == "cp1252"
        table = read_table(data, code_page=encoding)
    assert (table.header, table.rows[0].cells) == (["id", "q"], ["s1", word])


@pytest.mark.parametrize(
    ("encoding", "named", "answers"),
    [
        ("cp1252", "Western", ["Perché è così", "Søren Ødegård", "ça dépend"]),
        ("cp1250", "Central", ["Roślina potrzebuje światła", "woda i słońce", "źródło ciepła"]),
        ("cp1251", "Cyrillic", ["Растению нужен свет", "вода и солнце", "не знаю"]),
        ("cp1253", "Greek", ["Το φυτό χρειάζεται φως", "νερό και ήλιος", "δεν ξέρω"]),
        ("cp1254", "Turkish", ["Bitki ışığa ihtiyaç duyar", "su ve güneş", "sıcaklık değişir"]),
        ("cp1255", "Hebrew", ["הצמח צריך אור", "מים ושמש", "לא יודע"]),
        ("cp1256", "Arabic", ["النبات يحتاج إلى الضوء", "الماء والشمس", "لا أعرف"]),
        ("cp1257", "Baltic", ["Augalų lapai sugeria šviesą", "saulės šiluma", "nėra drėgmės"]),
        ("cp874", "Thai", ["พืชต้องการแสง", "น้ำและแสงแดด", "ไม่รู้"]),
        ("cp932", "Japanese", ["植物は光が必要です", "水と太陽", "わかりません"]),
        ("cp949", "Korean", ["식물은 빛이 필요하다", "물과 태양", "모르겠습니다"]),
        ("gbk", "Simplified", ["植物需要阳光", "水和太阳", "不知道"]),
        ("cp950", "Traditional", ["植物需要陽光", "水和太陽", "不知道"]),
    ],
)
def test_plain_csv_from_excel_in_any_language_of_windows(encoding, named, answers):
    text = "id;q\r\n" + "".join(f"s{number};{text}\r\n" for number, text in enumerate(answers))

    table = read_table(text.encode(encoding))

    assert [row.cells[1] for row in table.rows] == answers
    assert named in table.notes[0]


@pytest.mark.parametrize(
    ("code_page", "name"), [("cp1257", "Šarūnas"), ("cp1254", "Şule"), ("cp1251", "Олег")]
)
def test_a_named_code_page_settles_a_lone_name_and_leaves_unicode_alone(code_page, name):
    for encoding in (code_page, "utf-8", "utf-16"):
        table = read_table(f"id,q\ns1,{name}\n".encode(encoding), code_page=code_page)

        assert table.rows[0].cells == ["s1", name]


def test_a_far_off_guess_at_the_language_raises_no_question():
    for row in ("José García,Q1,café", "s1,Q1,It’s “cold” – 5 °C", "s1,Q1,Größe und Maße"):
        table = read_table(f"student,question,answer\n{row}\n".encode("cp1252"))

        assert (table.rows[0].cells, table.language_doubt) == (row.split(","), [])


def test_a_code_page_that_cannot_read_the_file_is_named():
    with pytest.raises(FileRefused, match="read as Japanese text"):
        read_table("id,q\ns1,Zoë\n".encode("cp1252"), code_page="cp932")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_big_file(encoding):
    data = ("id,q\n" + f"s1,{'x' * 300}\n" * 1000 + "s2,é\n").encode(encoding)

    assert read_table(data, code_page="cp1252").rows[-1].cells == ["s2", "é"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;b\n1;x, y, z\n2;x, y, z\n", [["a", "b"], ["1", "x, y, z"], ["2", "x, y, z"]]),
        ("a;b, or c?\n1;x, y\n2;z\n", [["a", "b, or c?"], ["1", "x, y"], ["2", "z"]]),
        ("a,b\n1, x\n", [["a", "b"], ["1", " x"]]),
        ('a, b,"c"\n1, 2,"x, y"\n', [["a", "b", "c"], ["1", "2", "x, y"]]),
        ('a, b\n1, "x, y"\n', [["a", "b"], ["1", "x, y"]]),
        ('a,b\n1,20" wide\n', [["a", "b"], ["1", '20" wide']]),
        ("a,b\n-5,'tis\n'=,'-'\n", [["a", "b"], ["-5", "'tis"], ["'=", "'-'"]]),
        ('\ufeff"a","b"\n"x","\'=1"\n', [["a", "b"], ["x", "'=1"]]),
        ("```csv\na,b\n1,2\n```\n", [["a", "b"], ["1", "2"]]),
        (",a,b\n0,1,2\n1,3,4\n", [["", "a", "b"], ["0", "1", "2"], ["1", "3", "4"]]),
        ("a,b,c\n1,2\n3,4,5,,\n", [["a", "b", "c"], ["1", "2", ""], ["3", "4", "5"]]),
        ("Who,,What,\na,b,c,d\n1,2,3,4\n", [list("abcd"), list("1234")]),
        ("a,b\n1,x\0" + "y" * 200, [["a", "b"], ["1", "x" + "y" * 200]]),
    ],
)
def test_cells_are_as_typed(text, expected):
    assert cells(text) == expected


def test_lines_are_the_files_own():
    table = read_table(b'sep=;\nTitle\n\nA;Student ID\n1;"x\ny"\n\n2;z\n')

    assert (table.header_line, [row.line for row in table.rows]) == (4, [5, 8])
    assert (table.find("student_id"), table.find("other")) == (1, None)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('2,"never closed', "never closes"),
        ('2,"Spring" tides', "quotation mark"),
        ("2,ice, mostly", "3 cells but the header has 2"),
    ],
)
def test_broken_rows_are_refused_by_line(row, cause):
    refused = refusal(f"a,b\n1,x\n{row}\n3,z\n")

    assert refused.line == 3
    assert cause in refused.message


def test_a_repeated_column_cannot_be_chosen():
    with pytest.raises(FileRefused, match="Two columns"):
        read_table(b"score,score\n1,2\n").column("Score")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \r\n,,\n", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        (as_xlsx(Answers=[["a"]])[:900], "damaged"),
    ],
    ids=["nothing", "blanks", "picture", "old workbook", "cut workbook"],
)
def test_other_files_are_refused(data, cause):
    assert cause in refusal(data).message


def test_workbook_numbers_read_as_shown():
    rows = [list("abcde"), [417, 20250000123, 0.1 + 0.2, True, "007"]]

    assert cells(as_xlsx(Answers=rows))[1] == ["417", "20250000123", "0.3", "TRUE", "007"]


def test_two_tables_in_a_workbook_are_asked_about():
    data = as_xlsx(One=[["a", "b"], [1, 2]], Two=[["c", "d"], [3, 4]])

    asked = refusal(data)

    assert isinstance(asked, Ambiguous)
    assert (asked.parameter, [choice.value for choice in asked.choices]) == (
        "sheet",
        ["One", "Two"],
    )
    assert read_table(data, "Two").header == ["c", "d"]


@pytest.mark.parametrize("far_away", [b'r="XFD1048576"', b"r='ALL1000000'"])
def test_a_far_away_cell_is_refused_before_loading(far_away):
    data = edited_workbook([["a", "b"], [1, 2]], "xl/worksheets/sheet1.xml", b'r="B2"', far_away)

    assert "stray cells" in refusal(data).message


def test_far_away_formatting_is_harmless():
    styled = b'<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    data = edited_workbook(
        [["a", "b"], [1, 2]], "xl/worksheets/sheet1.xml", b"</sheetData>", styled
    )

    assert cells(data) == [["a", "b"], ["1", "2"]]


def test_a_false_count_of_texts_is_refused():
    count = b'uniqueCount="99999999999"'
    data = edited_workbook([["a", "b"]], "xl/sharedStrings.xml", b'uniqueCount="2"', count)

    assert "cells" in refusal(data).message


@pytest.mark.parametrize(
    ("limit", "value", "data", "cause"),
    [
        ("MAX_FILE_BYTES", 5, b"a,b\n1,2\n", "larger than"),
        ("MAX_ROWS", 1, b"a,b\n1,2\n3,4\n", "rows"),
        ("MAX_COLUMNS", 2, b"a,b,c\n1,2,3\n", "columns"),
        ("MAX_CELLS", 5, b"a,b\n1,2\n3,4\n", "cells"),
        ("MAX_UNPACKED_BYTES", 1000, as_xlsx(Answers=[["a", "b"]]), "Unpacked"),
        ("MAX_UNPACKED_BYTES", 10**5, as_xlsx(Answers=[["x" * 9000] * 20]), "Unpacked"),
    ],
    ids=["file", "rows", "columns", "cells", "unpacked", "text shared by many cells"],
)
def test_limits(monkeypatch, limit, value, data, cause):
    assert cells(data)
    monkeypatch.setattr(limits, limit, value)

    assert cause in refusal(data).message
