"""A small rule-based rewriter from informal to formal English. It changes words and punctuation, never syntax."""

import re

CHAT_SPELLINGS = {
    "u": "you", "ya": "you", "y'all": "you all", "ur": "your", "r": "are", "em": "them", "b4": "before",
    "pls": "please", "plz": "please", "thx": "thank you", "ty": "thank you", "sry": "sorry", "rly": "really",
    "tho": "though", "thru": "through", "till": "until", "cuz": "because", "bc": "because", "ppl": "people",
    "tmrw": "tomorrow", "w/o": "without", "&": "and", "asap": "as soon as possible", "btw": "incidentally",
    "fyi": "for your information", "imo": "in my opinion", "tbh": "to be honest", "idk": "I do not know",
}  # fmt: skip
SLANG = {
    "gonna": "going to", "wanna": "want to", "gotta": "have to", "kinda": "somewhat", "sorta": "somewhat",
    "dunno": "do not know", "yeah": "yes", "yep": "yes", "nope": "no", "hey": "hello", "hi": "hello", "yo": "hello",
    "you guys": "you", "guy": "man", "folks": "people", "kids": "children", "buddy": "friend", "mom": "mother",
    "dad": "father", "bucks": "dollars", "stuff": "things", "super": "very", "totally": "completely",
    "awesome": "excellent", "weird": "strange", "a ton of": "many", "lots of": "many", "for sure": "certainly",
}  # fmt: skip
IRREGULAR_CONTRACTIONS = {"can't": "cannot", "won't": "will not", "shan't": "shall not", "let's": "let us"}
REPLACEMENTS = CHAT_SPELLINGS | SLANG | IRREGULAR_CONTRACTIONS
ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would"}

_REPLACEABLE = re.compile(rf"(?<![\w'])(?:{'|'.join(map(re.escape, REPLACEMENTS))})(?![\w'])", re.IGNORECASE)
# "Ain't" stays, because its expansion depends on the subject.
_CONTRACTION = re.compile(rf"\b(?!ain't)(\w+?)({'|'.join(ENDINGS)})\b", re.IGNORECASE)
# After a noun, 's may be a possessive.
_PRONOUN_IS = re.compile(r"\b(it|he|she|that|there|here|what|who|where)'s\b", re.IGNORECASE)
_INTERJECTION = re.compile(r",? *\b(?:lol|lmao|omg|smh|ngl|ugh|(?:ha){2,})\b,?", re.IGNORECASE)
_EMOJI = re.compile(r"[\U0001F300-\U0001FAFF\u2600-\u27BF\uFE0F]|(?<!\S)[:;]-?[()DP](?!\S)")
_STRETCHED_LETTER = re.compile(r"([a-z])\1{2,}")
# "May" and "march" are left out: they are verbs too.
_CAPITALISED_WORD = re.compile(
    r"\b(?:i|(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|april|june|july|august"
    r"|(?:septem|octo|novem|decem)ber)\b"
)
_SENTENCE_START = re.compile(r"(?:^|[.?] )[a-z]")


def formalise(text: str) -> str:
    text = _INTERJECTION.sub("", _EMOJI.sub("", text.replace("’", "'")))
    text = _STRETCHED_LETTER.sub(r"\1", text)
    text = _REPLACEABLE.sub(lambda match: REPLACEMENTS[match[0].casefold()], text)
    return _capitalise(_punctuate(_expand_contractions(text)))


def _expand_contractions(text: str) -> str:
    text = _CONTRACTION.sub(lambda match: f"{match[1]} {ENDINGS[match[2].lower()]}", text)
    return _PRONOUN_IS.sub(r"\1 is", text)


def _punctuate(text: str) -> str:
    text = re.sub(r" ?[.!?]+(?= |$)", lambda match: "?" if "?" in match[0] else ".", " ".join(text.split()))
    text = text.lstrip(".?, ")
    return f"{text}." if text[-1:].isalnum() else text


def _capitalise(text: str) -> str:
    text = _CAPITALISED_WORD.sub(lambda match: match[0].capitalize(), text)
    return _SENTENCE_START.sub(lambda match: match[0].upper(), text)
