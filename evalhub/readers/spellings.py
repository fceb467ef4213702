"""Texts without what a tokeniser or another tool may have changed."""

import html
import re
import unicodedata

# Tokenisers rewrite quotation marks, and editors leave soft hyphens and characters of no width.
_UNSTABLE = re.compile("[\"'`\u2018-\u201f\xab\xbb\xad\u200b-\u200f\u2060\ufeff]")


def squeezed(text: str) -> str:
    """Without case, spacing, quotation marks and escapes such as &amp;, and in one Unicode form."""
    plain = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    return _UNSTABLE.sub("", "".join(plain.split()))
