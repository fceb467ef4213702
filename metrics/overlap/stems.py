"""Snowball's stems, in the languages that it knows."""

import Stemmer


def stemmer_language(language: str) -> str:
    """The language to stem in: English where none is known, and "none" where Snowball has no stemmer."""
    try:
        Stemmer.Stemmer(language or "en")
    except KeyError:
        return "none"
    return language or "en"


def stems(words: list[str], language: str) -> list[str]:
    """Each word's stem, or the words themselves where the language has no stemmer."""
    language = stemmer_language(language)
    if language == "none":
        return words
    # The words are distinct, so a cache would only cost time.
    stemmer = Stemmer.Stemmer(language, maxCacheSize=0)
    # Some stemmers reduce a short word to nothing.
    return [stem or word for stem, word in zip(stemmer.stemWords(words), words, strict=True)]
