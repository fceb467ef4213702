"""Fonts, and the room that texts take in them. All lengths are in points."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from textwrap import wrap

from matplotlib import get_data_path
from matplotlib.font_manager import FontProperties, fontManager, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

TYPE_SIZE = 7
LINE_HEIGHT = 9
# matplotlib brings both. The second has a box for every letter, which is about as wide as a Chinese one.
_OWN_FONT = "DejaVu Sans"
_BOX_FONT = "Last Resort High-Efficiency"
_REGULAR_WEIGHT = 400
# Control codes, and what else XML cannot hold.
UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Lettering:
    """The fonts of one plot, in the order in which a letter is looked for."""

    families: tuple[str, ...] = (_OWN_FONT, _BOX_FONT)
    # Letters that none of them has.
    missing: frozenset[str] = frozenset()

    @property
    def font(self) -> FontProperties:
        """The fonts as matplotlib takes them."""
        return FontProperties(family=list(self.families), size=TYPE_SIZE)

    def legible(self, text: str) -> str:
        """On one line, and with its code point in place of each letter that cannot be drawn."""
        return "".join(
            f"[{ord(letter):04X}]" if letter in self.missing or UNWRITABLE.match(letter) else letter
            for letter in re.sub("[\t\n]", " ", text)
        )

    def width(self, text: str) -> float:
        """The width of one line, as it is drawn."""
        return float(text_to_path.get_text_width_height_descent(self.legible(text), self.font, ismath=False)[0])

    def widest(self, texts: Iterable[str]) -> float:
        """The width of the widest of them, or 0 if there are none."""
        return max((self.width(text) for text in texts), default=0)

    def lines(self, text: str, width: float, most: int | None = None) -> list[str]:
        """The text broken into lines of at most that width."""
        # No letter is narrower than a quarter of the type's size.
        letters = min(len(text), int(4 * width / TYPE_SIZE))
        while True:
            lines = wrap(text, max(letters, 2), max_lines=most, placeholder="…")
            if letters <= 2 or all(self.width(line) <= width for line in lines):
                return lines
            letters = int(0.95 * letters)


def embeddable_lettering(texts: Iterable[str]) -> Lettering:
    """For a PNG or PDF, which cannot count on its reader's fonts. The server's fill in for what ours lacks."""
    missing = {letter for text in texts for letter in text if letter.isprintable()}
    missing -= _letters_in(_OWN_FONT, missing)
    families = [_OWN_FONT]
    # Listing the server's fonts opens each of them.
    candidates = _server_families() if missing else []
    for family in candidates:
        found = _letters_in(family, missing)
        if found:
            families.append(family)
            missing -= found
    return Lettering((*families, _BOX_FONT), frozenset(missing))


def _font_of(family: str) -> FT2Font:
    return get_font(fontManager.findfont(FontProperties(family=[family])))


def _is_truetype(family: str) -> bool:
    """The table's version is 0.5 where the outlines are PostScript's, which PDF readers may then complain of."""
    profile = _font_of(family).get_sfnt_table("maxp")
    return profile is not None and profile["version"][0] == 1


def _letters_in(family: str, letters: set[str]) -> set[str]:
    font = _font_of(family)
    return {letter for letter in letters if font.get_char_index(ord(letter))}


def _server_families() -> list[str]:
    """Those with a plain face, the fittest first. matplotlib's own are mostly for formulas, and are left out."""
    names = {
        font.name
        for font in fontManager.ttflist
        if font.style == "normal"
        and font.weight == _REGULAR_WEIGHT
        and not Path(font.fname).is_relative_to(get_data_path())
    }
    return sorted(names, key=lambda name: (not _is_truetype(name), "Sans" not in name, name))
