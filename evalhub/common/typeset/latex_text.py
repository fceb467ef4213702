"""Any text as LaTeX that compiles, and that loses no character."""

import re
import textwrap
import unicodedata
from itertools import groupby

from evalhub.common.typeset.glyphs import glyph, is_greek
from evalhub.common.typeset.plain_text import one_line

# TeX would join these pairs into a dash or a quote.
_LIGATURE = re.compile(r"([-,‘’])(?=\1)|([!?])(?=‘)")
_RANGE = re.compile(r"(?<=\d)\\textendash\{\}(?=\d)")
# In em. A longer word could stick out of a narrow column.
_LONGEST_WORD = 12
_PIECE_OF_WORD = re.compile(r"[^|/:+,_]{1,12}[|/:+,_]?|.")
_SOURCE_LINE = 110

_STAND_IN_MACRO = r"""% pdfLaTeX shows a character that it lacks by its number, such as [U+732B].
% For the characters themselves, use XeLaTeX or LuaLaTeX with a font that has them.
\providecommand{\evalhubtext}[2]{\ifdefined\Umathchar#1\else#2\fi}"""
_CYRILLIC_MACRO = r"""\DeclareFontFamily{U}{evalhubcyr}{}
\DeclareFontShape{U}{evalhubcyr}{m}{n}{<->wncyr10}{}
\providecommand{\evalhubcyrillic}[1]{{\usefont{U}{evalhubcyr}{m}{n}\symbol{#1}\kern0pt}}"""


def composed(text: str) -> str:
    """On one line, with each accent joined to its letter."""
    return unicodedata.normalize("NFC", one_line(text))


def width_of(text: str) -> float:
    """The text's width in em, when pdfLaTeX sets it in Times."""
    return sum(glyph(character).width for character in text)


def lacks_glyphs(text: str) -> bool:
    """Whether pdfLaTeX would show some of it by numbers."""
    return any(glyph(character).code.startswith("[U+") for character in composed(text))


def escaped(text: str) -> str:
    """The text as LaTeX, for a place where it stays on one line."""
    parts = []
    for stands_in, characters in groupby(composed(text), lambda character: glyph(character).stands_in):
        run = "".join(characters)
        code = "".join(glyph(character).code for character in run)
        # A Greek letter on its own is a symbol, as in τ=0.7.
        if stands_in and not is_greek(run):
            code = rf"\evalhubtext{{{run}}}{{{code}}}"
        parts.append(code)
    without_ligatures = _LIGATURE.sub(r"\g<0>{}", "".join(parts))
    return _RANGE.sub("--", without_ligatures)


def pieces_of(word: str) -> list[str]:
    """Where a word that is too long may be broken: after its punctuation, or else anywhere."""
    return _PIECE_OF_WORD.findall(word)


def paragraph(text: str) -> str:
    """For running text, in which addresses, signatures and scripts without spaces may be broken."""
    words = []
    for word in composed(text).split():
        pieces = pieces_of(word) if width_of(word) > _LONGEST_WORD else [word]
        words.append(r"\allowbreak ".join(escaped(piece) for piece in pieces))
    # TeX cannot read a line of any length.
    return textwrap.fill(" ".join(words), _SOURCE_LINE, break_long_words=False, break_on_hyphens=False)


def macros_for(body: str) -> list[str]:
    """The definitions that must stand before this LaTeX, if it has other scripts."""
    macros = {r"\evalhubtext": _STAND_IN_MACRO, r"\evalhubcyrillic": _CYRILLIC_MACRO}
    return [definition for name, definition in macros.items() if name in body]
