"""Excel workbooks to rows."""

import io
import re
from collections.abc import Sequence
from decimal import Decimal
from zipfile import ZIP_DEFLATED, ZipFile

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from app.formats.errors import FileRefused
from app.formats.grid import Grid, Row, filled_rows
from app.formats.workbook_size import check_workbook_size

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_NEVER_COMPUTED = re.compile(rb'<c (r="\w+")[^<>]*><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')
_SAVE_AGAIN = "Open it and save it as an Excel workbook (.xlsx) or as “CSV UTF-8”."


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_OFFICE))


def read_workbook(data: bytes) -> list[Grid]:
    """The visible sheets."""
    if data.startswith(_OLD_OFFICE):
        raise FileRefused(f"This is an Excel 97-2003 file or has a password. {_SAVE_AGAIN}")
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            names = set(archive.namelist())
            if "xl/workbook.xml" not in names or names & {"xl/workbook.bin", "content.xml"}:
                raise FileRefused(
                    "This is a zip archive or another kind of document, not an Excel workbook. "
                    + _SAVE_AGAIN
                )
            if check_workbook_size(archive):
                data = _with_formulas_as_text(archive)
        return _sheets(data)
    except (FileRefused, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        # Damage shows as any of a dozen zip, XML and codec errors, or as a Rust panic, which is
        # not an Exception and has no importable class.
        raise FileRefused(f"This workbook is damaged or incomplete. {_SAVE_AGAIN}") from error


def _with_formulas_as_text(archive: ZipFile) -> bytes:
    """Moodle stores an answer that starts with "=" as a formula without a value."""
    output, as_text = io.BytesIO(), rb'<c \1 t="inlineStr"><is><t>=\2</t></is></c>'
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, _NEVER_COMPUTED.sub(as_text, archive.read(name)))
    return output.getvalue()


def _sheets(data: bytes) -> list[Grid]:
    grids = []
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
                values: Sequence[Sequence[object]] = cells.to_python(
                    skip_empty_area=False, preserve_errors=True
                )
                rows = (Row(line, list(map(_text, row))) for line, row in enumerate(values, 1))
                grids.append(Grid(filled_rows(rows), sheet=sheet.name))
    return grids


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Spreadsheets show 15 digits; past them is only binary noise.
        return format(Decimal(f"{value:.15g}"), "f")
    return value.value if isinstance(value, CellError) else str(value)
