"""Subword pieces with spaces between them, as four families of tokenizers write them.

Each `find_` function returns the mark if the text is in such pieces, and each `join_` function is the family's decoder.
"""

import re
import unicodedata

_BPE_JOINT = re.compile(r"[^\s@]@@(?:[ \xa0]|$)")
# The expression in subword-nmt's README. Text that was pasted from a page may have no-break spaces.
_BPE_SEPARATOR = re.compile(r"@@[ \xa0]|@@$")
# A Markdown heading has a space after its ##, or starts a line.
_WORDPIECE_JOINT = re.compile(r"\w ##\w")
_WORDPIECE_SEPARATOR = re.compile(r" ##(?=\S)")

_WORD_START = "\u2581"
# Beside other block characters, it is a bar of a chart.
_SENTENCEPIECE_WORD = re.compile(r"(?:^| )\u2581 ?[^\s\u2581-\u2588]")
_FALLBACK_BYTES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")
# Their words are not parted by spaces, so that a whole sentence has one word start.
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
# Few words fall into so many pieces.
_PIECES_OF_NO_WORD = 4

# GPT-2's bytes_to_unicode: printable bytes stand for themselves, and the others are shifted to U+0100 and up.
_PRINTABLE_BYTES = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_SHIFTED_BYTES = [byte for byte in range(0x100) if byte not in _PRINTABLE_BYTES]
_BYTE_OF = {chr(byte): byte for byte in _PRINTABLE_BYTES} | {
    chr(0x100 + index): byte for index, byte in enumerate(_SHIFTED_BYTES)
}
_SHIFTED_SPACE = "Ġ"
_SPACE_INSIDE_PIECE = re.compile("[!-~]Ġ[a-z]")
_SHIFTED_BYTE = re.compile("[\u0100-\u0143]")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_MOST_PIECES_PER_WORD = 4


def find_bpe(text: str) -> list[str]:
    """As subword-nmt and fastBPE write them: "light@@ house". The @@ of a diff stands between spaces."""
    return ["@@"] if "@@" in text and _BPE_JOINT.search(text) else []


def join_bpe(text: str) -> str:
    """Join each piece that ends in @@ to the next."""
    return _BPE_SEPARATOR.sub("", text)


def find_wordpiece(text: str) -> list[str]:
    """As BERT's tokenizer writes them: "light ##house"."""
    return ["##"] if " ##" in text and _WORDPIECE_JOINT.search(text) else []


def join_wordpiece(text: str) -> str:
    """Join each piece that starts with ## to the one before."""
    return _WORDPIECE_SEPARATOR.sub("", text)


def find_sentencepiece(text: str) -> list[str]:
    """As SentencePiece writes them: "▁light house"."""
    return [_WORD_START] if _WORD_START in text and _SENTENCEPIECE_WORD.search(text) else []


def join_sentencepiece(text: str) -> str:
    """Drop the spaces, and make a space of each ▁. Pieces such as <0xE2> are the bytes of a rare character."""
    if _WORD_START not in text:
        return text
    joined = _FALLBACK_BYTES.sub(_fallback_characters, text.replace(" ", ""))
    return joined.replace(_WORD_START, " ").strip(" ")


def _fallback_characters(pieces: re.Match[str]) -> str:
    return _storable_text(bytes.fromhex(pieces[0].replace("<0x", "").replace(">", "")))


def find_leading_word_start(text: str) -> list[str]:
    """A ▁ that was left before decoded words, which would lose their spaces if they were joined as pieces."""
    if not text.startswith(_WORD_START) or _WORD_START in text[1:] or len(text.split()) < _PIECES_OF_NO_WORD:
        return []
    is_unspaced = any(unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) for character in set(text))
    return [] if is_unspaced or _FALLBACK_BYTES.search(text) else [_WORD_START]


def remove_leading_word_start(text: str) -> str:
    """The spaces between the words stay."""
    return text.removeprefix(_WORD_START).lstrip(" ")


def find_byte_level(text: str) -> list[str]:
    """As the tokenizers of GPT-2 and BART write them: "the Ġlight house".

    Ġ is also a letter of Maltese. There it starts few words, and the other letters are no bytes of a text.
    """
    if not _SHIFTED_BYTE.search(text):
        return []
    pieces = text.split()
    if not set("".join(pieces)) <= _BYTE_OF.keys():
        return []
    # A space can only start a piece, unlike the letter in "il-Ġimgħa".
    if len(pieces) > 1 and _SPACE_INSIDE_PIECE.search(text):
        return []
    decoded = join_byte_level(text)
    # An output that was cut off may end inside a character.
    if "\ufffd" in decoded[:-1] or _CONTROL_CHARACTER.search(decoded):
        return []
    inner_spaces = text[1:].count(_SHIFTED_SPACE)
    if inner_spaces * _MOST_PIECES_PER_WORD >= len(pieces):
        return [_SHIFTED_SPACE]
    # A script without spaces shows by its bytes, which join into characters.
    return [] if decoded.removesuffix("\ufffd").isascii() else [_SHIFTED_SPACE]


def join_byte_level(text: str) -> str:
    """Read the pieces' characters as bytes, and those as UTF-8."""
    data = bytearray()
    for piece in text.split(" "):
        if set(piece) <= _BYTE_OF.keys():
            data.extend(_BYTE_OF[character] for character in piece)
        else:
            data.extend(piece.encode())
    return _storable_text(bytes(data)).strip(" ")


def _storable_text(data: bytes) -> str:
    """Broken bytes become U+FFFD, as in the tokenizers. So does NUL, which no database stores."""
    return data.decode(errors="replace").replace("\0", "\ufffd")
