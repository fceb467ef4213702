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
# The languages that are written without spaces between words.
UNSPACED = frozenset(_LANGUAGE_OF_SCRIPT.values()) - {"ko"}
_TWO_LETTER_CODE = {
    "zho": "zh", "chi": "zh", "cmn": "zh", "yue": "zh", "jpn": "ja", "kor": "ko", "tha": "th", "lao": "lo",
    "khm": "km", "mya": "my", "bod": "bo", "eng": "en", "deu": "de", "fra": "fr", "spa": "es", "rus": "ru",
}  # fmt: skip
# Country codes that people type for the language. Taken as unknown languages, they would get the English tokenizer.
_MISTAKEN_CODES = {"cn": "zh", "jp": "ja", "kr": "ko"}
_TAG = re.compile(r"(?P<language>[A-Za-z]{2,3})(?P<subtags>(?:[-_][A-Za-z0-9]{2,8})*)")
_REGIONS_OFTEN_IN_LOWER_CASE = ("cn", "tw", "hk", "us", "gb", "br")
# Thai comes first in Unicode of the scripts above. The second range is general punctuation.
_THAI_OR_LATER = re.compile("[^\x00-\u0dff\u2000-\u206f]")

# A guess reads the beginnings of an even sample of the texts.
_SAMPLED_TEXTS = 400
_CHARACTERS_READ_FOR_WORDS = 300
_CHARACTERS_READ_FOR_SCRIPT = 100
_ENOUGH_WORDS = 40
_LEAST_ENGLISH_SHARE = 0.05
# Japanese mixes kana with Chinese characters, up to this many for each.
_MOST_KANJI_PER_KANA = 10
# One character of those scripts says about as much as three Latin letters, of which such texts often hold many.
_LETTERS_PER_CHARACTER = 3
_ENGLISH = {"the", "and", "of", "that", "with", "it", "you", "this", "are", "be", "from", "not", "have", "they", "at"}


def language_code(tag: str) -> str:
    """The language of a tag such as `de`, `zh-CN` or `zho_Hans`. An empty tag stays empty."""
    tag = tag.strip()
    if not tag:
        return ""
    match = _TAG.fullmatch(tag)
    if not match:
        raise InputError(f"{tag!r} is not a language code. Give the outputs' language, such as en, de or zh.")
    code = match["language"].lower()
    region = match["subtags"].lstrip("-_")
    if code in _MISTAKEN_CODES:
        raise InputError(f"{tag!r} is a country's code. The language's is {_MISTAKEN_CODES[code]}.")
    # A region is written in capitals (pt-BR), so en-de names a translation's two sides.
    if len(region) == 2 and region.islower() and region not in _REGIONS_OFTEN_IN_LOWER_CASE:
        raise InputError(f"{tag!r} looks like a language pair. Give only the outputs' language, such as {region}.")
    return _TWO_LETTER_CODE.get(code, code)


def even_sample(texts: Sequence[str], most: int) -> Sequence[str]:
    """At most that many of the texts, at equal steps."""
    step = len(texts) // most + 1
    return texts[::step]


def looks_english(texts: Sequence[str]) -> bool:
    """Whether English function words are as common as in English prose. A few ASCII words count as English."""
    sample = " ".join(text[:_CHARACTERS_READ_FOR_WORDS] for text in even_sample(texts, _SAMPLED_TEXTS))
    words = re.findall(r"\w+", sample.lower())
    if len(words) < _ENOUGH_WORDS:
        return all(word.isascii() for word in words)
    return sum(word in _ENGLISH for word in words) > _LEAST_ENGLISH_SHARE * len(words)


def language_by_script(texts: Sequence[str]) -> str:
    """The language that the texts' script implies, or "" for any script that spaces divide into words."""
    sample = "".join(text[:_CHARACTERS_READ_FOR_SCRIPT] for text in even_sample(texts, _SAMPLED_TEXTS))
    if sample.isascii() or not _THAI_OR_LATER.search(sample):
        return ""
    letters: Counter[str] = Counter()
    for character, count in Counter(sample).items():
        if character.isalpha():
            script = unicodedata.name(character, "").partition(" ")[0]
            letters[_LANGUAGE_OF_SCRIPT.get(script, "")] += count
    if letters["ja"] * _MOST_KANJI_PER_KANA > letters["zh"]:
        letters["ja"] += letters.pop("zh", 0)
    letters[""] //= _LETTERS_PER_CHARACTER
    # A tie goes to the scripts with spaces.
    return max(letters, key=lambda language: (letters[language], language == ""))
