"""The tables of an HTML page to rows."""

import re
from html import escape
from html.parser import HTMLParser

from app.formats.errors import FileRefused
from app.formats.grid import Grid, Row, check_size, filled_rows
from app.formats.markup import html_to_text

_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|meta|table)[\s>]", re.IGNORECASE
)


def is_web_page(utf8: bytes) -> bool:
    return bool(_OPENING.match(utf8))


def read_web_page(utf8: bytes) -> list[Grid]:
    """A row's line is its number in its table."""
    page = _Tables()
    page.feed(utf8.replace(b"\0", b"").replace(b"\r\n", b"\n").decode())
    if page.depth:
        raise FileRefused("This web page ends in the middle of its table. Download it again.")
    if not page.tables:
        raise FileRefused(
            "This web page has no table. Download the report, not the page around it."
        )
    return [Grid(filled_rows(rows), sheet=f"Table {n}") for n, rows in enumerate(page.tables, 1)]


class _Tables(HTMLParser):
    """Builds no tree, which for deeply nested tags would take quadratic time."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[list[Row]] = []
        self.depth = self._cells = 0
        self._source: list[str] | None = None
        self._words: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.depth += tag == "table"
        if self.depth == 1 and tag == "table":
            self.tables.append([])
        elif self.depth == 1 and tag in ("tr", "td", "th"):
            self._end_cell()
            rows = self.tables[-1]
            if tag == "tr" or not rows:
                rows.append(Row(len(rows) + 1, []))
            if tag != "tr":
                self._source, self._words = [], []
            self._cells += 1
            check_size(len(rows), len(rows[-1].cells), self._cells, len(rows))
        elif self._source is not None:
            self._source.append(self.get_starttag_text() or "")

    def handle_endtag(self, tag: str) -> None:
        if self.depth == 1 and tag in ("table", "tr", "td", "th"):
            self._end_cell()
        elif self._source is not None and tag != "br":
            self._source.append(f"</{tag}>")
        self.depth -= tag == "table" and self.depth > 0

    def handle_data(self, data: str) -> None:
        if self._source is not None:
            self._source.append(escape(data))
            self._words.append(data)

    def _end_cell(self) -> None:
        if self._source is not None:
            # Without tags the cell is plain text, whose line breaks are the student's.
            has_tags = len(self._source) > len(self._words)
            marked_up = f"<div>{''.join(self._source)}</div>"
            text = html_to_text(marked_up) if has_tags else "".join(self._words)
            self.tables[-1][-1].cells.append(text)
        self._source = None
