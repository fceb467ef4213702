"""What a language means for tokenising, and which one to assume when none is given."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from metrics.errors import InputError

# The first word of a letter's Unicode name, for the scripts that the English tokenizer gets wrong.
_LANGUAGE_OF_SCRIPT = {
    "CJK": "zh",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "HANGUL": "ko",
    "THAI": "th",
    "LAO": "lo",
    "KHMER": "km",
    "MYANMAR": "my",
    "TIBETAN": "bo",
}
UNSPACED = frozenset(_LANGUAGE_OF_SCRIPT.values()) - {"ko"}
_TWO_LETTER_CODE = {
    "zho": "zh", "chi": "zh", "cmn": "zh", "yue": "zh", "jpn": "ja", "kor": "ko", "tha": "th", "lao": "lo",
    "khm": "km", "mya": "my", "bod": "bo", "eng": "en", "deu": "de", "fra": "fr", "spa": "es", "rus": "ru",
}  # fmt: skip
# Country codes that people type for the language. Taken as unknown languages, they would get the English tokenizer.
_MISTAKEN_CODES = {"cn": "zh", "jp": "ja", "kr": "ko"}
_SAMPLED_TEXTS = 400
_ENOUGH_WORDS = 40
_ENGLISH = {"the", "and", "of", "that", "with", "it", "you", "this", "are", "be", "from", "not", "have", "they", "at"}


def language_code(tag: str) -> str:
    """The language of a tag such as `de`, `zh-CN` or `zho_Hans`. An empty tag stays empty."""
    tag = tag.strip()
    if not tag:
        return ""
    if not (match := re.fullmatch(r"([A-Za-z]{2,3})((?:[-_][A-Za-z0-9]{2,8})*)", tag)):
        raise InputError(f"{tag!r} is not a language code. Give the outputs' language, such as en, de or zh.")
    code, region = match[1].lower(), match[2][1:]
    if code in _MISTAKEN_CODES:
        raise InputError(f"{tag!r} is a country's code. The language's is {_MISTAKEN_CODES[code]}.")
    # A region is written in capitals (pt-BR), so en-de names a translation's two sides.
    if len(region) == 2 and region.islower() and region not in ("cn", "tw", "hk", "us", "gb", "br"):
        raise InputError(f"{tag!r} looks like a language pair. Give only the outputs' language, such as {region}.")
    return _TWO_LETTER_CODE.get(code, code)


def looks_english(texts: Sequence[str]) -> bool:
    """Whether English function words are as common as in English prose. A few ASCII words count as English."""
    words = re.findall(r"\w+", " ".join(text[:300] for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1]).lower())
    if len(words) < _ENOUGH_WORDS:
        return all(word.isascii() for word in words)
    return sum(word in _ENGLISH for word in words) > 0.05 * len(words)


def language_by_script(texts: Sequence[str]) -> str:
    """The language that the texts' script implies, or "" for any script that spaces divide into words."""
    sample = "".join(text[:100] for text in texts[:: len(texts) // _SAMPLED_TEXTS + 1])
    letters: Counter[str] = Counter()
    # Thai comes first in Unicode of these scripts.
    if sample.isascii() or not re.search("[^\x00-\u0dff\u2000-\u206f]", sample):
        return ""
    for character, count in Counter(sample).items():
        if character.isalpha():
            letters[_LANGUAGE_OF_SCRIPT.get(unicodedata.name(character, "").partition(" ")[0], "")] += count
    # Japanese mixes kana with Chinese characters.
    if letters["ja"] * 10 > letters["zh"]:
        letters["ja"] += letters.pop("zh", 0)
    # One such character says about as much as three Latin letters, of which these texts often hold many.
    letters[""] //= 3
    return max(letters, key=lambda language: (letters[language], not language))
