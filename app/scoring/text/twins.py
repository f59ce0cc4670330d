"""Which answers count as the same answer."""

import unicodedata


def twin_key(text: str, *, case_sensitive: bool = False) -> str:
    """Equal for answers that differ only in letter case or spacing; empty for a blank one.

    Signs, digits, punctuation and word breaks count: `-5` is not `5`, nor `1 2` `12`.

    >>> twin_key("  The  Senate\\n")
    'the senate'
    """
    # NFC, not NFKC, which would turn x² into x2.
    spaced = " ".join(unicodedata.normalize("NFC", text).split())
    # lower(), not casefold(), which would turn Maße into Masse.
    return spaced if case_sensitive else spaced.lower()
