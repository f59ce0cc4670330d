"""The text of an answer or question that an LMS stored as HTML."""

import html
import re

from selectolax.lexbor import LexborHTMLParser

from app.formats import limits
from app.formats.errors import FileRefused, quoted

_BLOCKS = "p, div, li, tr, pre, blockquote, h1, h2, h3, h4, h5, h6"
# These systems also hold plain text, such as a<b, so only a whole, known tag shows that it is HTML.
_TAG = re.compile(
    r"</(?:p|div|span|li|td|pre|blockquote|h\d|b|i|u|s|a|em|strong|su[bp]|code|font|math)>"
    r"|<(?:p|div|br|img)(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:\w{2,10}|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
# Private-use characters stand for the breaks that the markup makes, while its own spacing goes.
_BREAK, _SPACE = "\U0010fffd", "\U0010fffc"
_BREAKS = re.compile(f" ?{_BREAK}[ {_BREAK}]*")
_SPACING = re.compile(r"[ \t\r\n\xa0]+")


def without_entities(text: str) -> str:
    """Only whole ones, so that an address with `&section=2` stays as it is."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def html_to_text(source: str) -> str:
    r"""One line a paragraph. What would change the meaning if dropped leaves a trace.

    >>> html_to_text("<p>10<sup>2</sup> &lt; x</p><p><img alt='graph'></p>")
    '10^2 < x\n[image: graph]'
    """
    if not _TAG.search(source):
        return without_entities(source)
    if source.count("<") > limits.MAX_TAGS_IN_A_CELL:
        raise FileRefused(
            f"The cell {quoted(source)} has more than {limits.MAX_TAGS_IN_A_CELL:,} HTML tags."
        )
    page = LexborHTMLParser(source)
    page.strip_tags(["script", "style", "annotation"])
    for node in page.css("pre"):
        for text in [each for each in node.traverse(include_text=True) if each.is_text_node]:
            text.replace_with(text.text().replace("\n", _BREAK).replace(" ", _SPACE))
    for selector, before, after in (
        (_BLOCKS, _BREAK, _BREAK),
        ("br", _BREAK, ""),
        ("td, th", "", " "),
        ("s, del, strike", "[struck out: ", "]"),
        ("mfrac > :first-child", "", "/"),
        ("msup > :first-child", "", "^"),
        ("msub > :first-child", "", "_"),
        ("msqrt", "√(", ")"),
    ):
        for node in page.css(selector):
            node.insert_before(before)
            node.insert_after(after)
    for node in page.css("sup, sub"):
        sign, is_simple = "^" if node.tag == "sup" else "_", node.text().lstrip("-−").isalnum()
        node.insert_before(sign if is_simple else f"{sign}(")
        node.insert_after("" if is_simple else ")")
    for node in page.css("img, video, audio, iframe"):
        kind = "image" if node.tag == "img" else "media"
        label = node.attributes.get("data-equation-content") or node.attributes.get("alt")
        node.insert_before(f"[{kind}: {label}]" if label else f"[{kind}]")
    words = _SPACING.sub(" ", page.body.text() if page.body else "")
    return _BREAKS.sub("\n", words).strip().replace(_SPACE, " ")
