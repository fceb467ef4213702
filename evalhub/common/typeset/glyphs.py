"""How pdfLaTeX sets a character with no package, and how wide that is in Times."""

import string
import unicodedata
from functools import cache
from typing import NamedTuple


class Glyph(NamedTuple):
    """One character in LaTeX."""

    code: str
    # In em, the font's size. It errs on the wide side.
    width: float
    # Whether the code only stands in for the character, which an engine with Unicode fonts sets better.
    stands_in: bool = False


def _commands(names: str, pattern: str) -> dict[str, str]:
    """From words such as `§textsection`: a character, and the name of its command."""
    return {word[0]: pattern.replace("NAME", word[1:]) for word in names.split()}


_AS_THEY_ARE = set(
    string.ascii_letters
    + string.digits
    + " !()*+,-./:;=?@[]‘’“”ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿŒœŁłı"
)
_TEXT_SYMBOLS = _commands(
    r"\textbackslash ~textasciitilde ^textasciicircum <textless >textgreater "
    "'textquotesingle –textendash —textemdash −textminus …dots ¡textexclamdown ¿textquestiondown §S ¶P †dag ‡ddag "
    "•textbullet ·textperiodcentered °textdegree ©textcopyright ®textregistered ™texttrademark €texteuro £pounds "
    "¥textyen ¢textcent ±textpm ×texttimes ÷textdiv µtextmu ¹textonesuperior ²texttwosuperior ³textthreesuperior "
    "¼textonequarter ½textonehalf ¾textthreequarters ªtextordfeminine ºtextordmasculine "
    "‰textperthousand",
    r"\NAME{}",
)
# LaTeX's default encoding lacks these, and not every document loads T1.
_T1_SYMBOLS = _commands(
    '"textquotedbl „quotedblbase ‚quotesinglbase «guillemotleft »guillemotright ‹guilsinglleft ›guilsinglright '
    "ðdh ÐDH þth ÞTH đdj ĐDJ",
    r"\UseTextSymbol{T1}{\NAME}",
)
_MATH_SYMBOLS = _commands(
    "↑uparrow ↓downarrow →rightarrow ←leftarrow ↔leftrightarrow ⇒Rightarrow ≤leq ≥geq ≠neq ≈approx ∞infty ∈in "
    "√surd ∑Sigma ∆Delta",
    r"$\NAME$",
)
_GREEK = (
    _commands(
        "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho "
        "σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma "
        "ΥUpsilon ΦPhi ΨPsi ΩOmega",
        r"\NAME",
    )
    # TeX has no commands for the letters that look like Latin ones.
    | _commands("ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX", r"\mathrm{NAME}")
    | {"ο": "o"}
)
_SYMBOLS = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {"`": r"\`{}", "´": r"\'{}", "\u2010": "-{}", "\u2011": "-{}"}
    # Times' own bar would be read as the letter l in a signature.
    | {"|": "$|$"}
    | _TEXT_SYMBOLS
    | _T1_SYMBOLS
    | _MATH_SYMBOLS
)
# By combining character.
_ACCENTS = {
    "\u0300": r"\`",
    "\u0301": r"\'",
    "\u0302": r"\^",
    "\u0303": r"\~",
    "\u0304": r"\=",
    "\u0306": r"\u",
    "\u0307": r"\.",
    "\u0308": r"\"",
    "\u030a": r"\r",
    "\u030b": r"\H",
    "\u030c": r"\v",
    "\u0323": r"\d",
    "\u0326": r"\textcommabelow",
    "\u0327": r"\c",
    "\u0328": r"\UseTextAccent{T1}{\k}",
}
_GREEK_ACCENTS = {"\u0301": r"\acute", "\u0308": r"\ddot"}
# The places of the letters in the AMS's Cyrillic font, which comes with every LaTeX.
_CYRILLIC = {
    letter: place
    for first, letters in {
        0: "ЊЉЏЭІЄЂЋњљџэієђћЮЖЙЁѴѲЅЯюжйёѵѳѕя",
        65: "АБЦДЕФГХИЈКЛМНОПЧРСТУВЩШЫЗ",
        94: "ЬЪ",
        97: "абцдефгхијклмнопчрстувщшыз",
        126: "ьъ",
    }.items()
    for place, letter in enumerate(letters, first)
}
# That font lacks these Ukrainian letters, which look like Latin ones.
_LOOK_ALIKES = {"ї": "ï", "Ї": "Ï"}
# From Adobe's metrics of Times-Roman.
_WIDTHS = {
    character: width
    for width, characters in {
        0.25: " ,.'",
        0.278: "ijlt:;/",
        0.333: "frI()[]-!|‘’",
        0.389: "sJ",
        0.444: "acez?“”„",
        0.5: "0123456789bdghknopquvxy*_#$–†",
        0.564: "FPS+=−↑↓",
        0.611: "ELTZ",
        0.667: "BCR",
        0.722: "ADGHKNOQUVXYw",
        0.778: "m&",
        1.2: "…",
    }.items()
    for character in characters
}
_WIDEST = 1.07
_CARON_WIDTH = 0.27
_GREEK_WIDTH = 1.0
_CYRILLIC_CAPITAL_WIDTH = 1.25
_CYRILLIC_SMALL_WIDTH = 0.92


def is_greek(character: str) -> bool:
    """Whether it is one of the plain letters that formulas use."""
    return character in _GREEK


@cache
def glyph(character: str) -> Glyph:
    """A character that pdfLaTeX cannot set is shown by its number, such as [U+732B]."""
    letter, *accents = list(unicodedata.normalize("NFD", character))
    width = _WIDTHS.get(letter, _WIDEST)
    if character in _AS_THEY_ARE:
        return Glyph(character, width)
    if character in _SYMBOLS:
        return Glyph(_SYMBOLS[character], _WIDTHS.get(character, _WIDEST))
    if character in _CYRILLIC:
        width = _CYRILLIC_CAPITAL_WIDTH if character.isupper() else _CYRILLIC_SMALL_WIDTH
        return Glyph(rf"\evalhubcyrillic{{{_CYRILLIC[character]}}}", width, stands_in=True)
    if character in _LOOK_ALIKES:
        return glyph(_LOOK_ALIKES[character])._replace(stands_in=True)
    if character in _GREEK:
        return Glyph(f"${_GREEK[character]}$", _GREEK_WIDTH, stands_in=True)
    if len(accents) == 1:
        accent = accents[0]
        if letter in _GREEK and accent in _GREEK_ACCENTS:
            return Glyph(f"${_GREEK_ACCENTS[accent]}{{{_GREEK[letter]}}}$", _GREEK_WIDTH, stands_in=True)
        if letter in string.ascii_letters and accent in _ACCENTS:
            # Times sets a caron beside a tall letter, which widens it.
            return Glyph(f"{_ACCENTS[accent]}{{{letter}}}", width + _CARON_WIDTH)
    number = f"[U+{ord(character):04X}]"
    return Glyph(rf"{number}\allowbreak ", sum(_WIDTHS[each] for each in number), stands_in=True)
