import Stemmer


def stemmer_language(language: str) -> str:
    """The language to stem in: English where none is known, and "none" where Snowball has no stemmer."""
    try:
        Stemmer.Stemmer(language or "en")
    except KeyError:
        return "none"
    return language or "en"


def stems(words: list[str], language: str) -> list[str]:
    if (language := stemmer_language(language)) == "none":
        return words
    # Some stemmers reduce a short word to nothing.
    return [stem or word for stem, word in zip(Stemmer.Stemmer(language, 0).stemWords(words), words, strict=True)]
