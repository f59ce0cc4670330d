"""Which answers count as the same answer."""

import unicodedata

# What a keyboard, an autocorrection or a paste chose, and the student didn't.
_SAME_SIGNS = str.maketrans(
    {
        "\N{MICRO SIGN}": "\N{GREEK SMALL LETTER MU}",
        **dict.fromkeys("\u2010\u2011\u2012\u2013\N{MINUS SIGN}", "-"),
        **dict.fromkeys("‘’", "'"),
        **dict.fromkeys("“”„", '"'),
        # Soft hyphens, spaces of no width and direction marks.
        **dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff"),
        # Ligatures, and ASCII at full width.
        **{
            chr(code): unicodedata.normalize("NFKC", chr(code))
            for code in [*range(0xFB00, 0xFB05), *range(0xFF01, 0xFF5F)]
        },
    }
)


def twin_key(text: str, *, case_sensitive: bool = False) -> str:
    """Equal for answers that differ only in letter case, spacing or the form of a sign.

    It is empty for a blank one. Signs, digits, punctuation and word breaks count: `-5` is not
    `5`, nor `1 2` `12`.

    >>> twin_key("  The  Senate\\n")
    'the senate'
    """
    if not text.isascii():
        # NFC, not NFKC, which would turn x² into x2.
        text = unicodedata.normalize("NFC", text.translate(_SAME_SIGNS))
    spaced = " ".join(text.split())
    # lower(), not casefold(), which would turn Maße into Masse.
    return spaced if case_sensitive else spaced.lower()


def forms_of(sign: str) -> str:
    """All the ways to type it that `twin_key` takes for the same."""
    plain = sign.translate(_SAME_SIGNS)
    return sign + plain + "".join(chr(code) for code, to in _SAME_SIGNS.items() if to == plain)
