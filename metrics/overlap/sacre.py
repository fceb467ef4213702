"""sacrebleu's tokenizers, score formulas and signatures, around our own counting."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Literal

from sacrebleu.metrics import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp
from sacrebleu.tokenizers.tokenizer_zh import TokenizerZh

from metrics.arrays import Floats
from metrics.base import Metric, OptionsT
from metrics.extras import require_extra
from metrics.language import UNSPACED
from metrics.overlap.tokens import JOINS, SEPARATES, STANDS_ALONE, Alphabet, Words, split

TokenizerName = Literal["auto", "13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"]
# A lone surrogate, which no decoded text holds. It divides joined words, and marks a word as already tokenised.
_MARK = "\ud800"
_TOKENIZER_OF_LANGUAGE = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}


def _classify_as_chinese(character: str) -> tuple[int, str]:
    if character.isspace():
        return SEPARATES, character
    # Private in sacrebleu: its own list of the characters that `zh` sets apart.
    if TokenizerZh._is_chinese_char(character):
        return STANDS_ALONE, character
    return JOINS, character


def _classify_as_token(character: str) -> tuple[int, str]:
    flags = SEPARATES if character.isspace() else STANDS_ALONE
    return flags, character


_CHINESE = Alphabet(_classify_as_chinese)
_EACH_CHARACTER = Alphabet(_classify_as_token)


class SacreMetric(Metric[OptionsT]):
    """A metric whose corpus score and signature come from the sacrebleu metric with the same options.

    `item_values` and `aggregate` are the same formula over arrays: a call for each item or resample is too slow.
    """

    libraries = ("sacrebleu",)

    @abstractmethod
    def create_counterpart(self) -> Any:
        """The sacrebleu metric with these options."""

    @cached_property
    def counterpart(self) -> Any:
        """That metric, ready to give its signature."""
        counterpart = self.create_counterpart()
        # sacrebleu would set this on reading the references, which it is never given.
        counterpart.num_refs = self.facts.reference_count
        return counterpart

    def corpus_value(self, statistics: Floats) -> float:
        totals = statistics.sum(axis=0)
        # Means over samples can be fractions, which sacrebleu's BLEU would cut to whole lengths.
        if (totals % 1).any():
            return super().corpus_value(statistics)
        # Private in sacrebleu: its public methods take only texts, and would count everything again.
        return float(self.counterpart._compute_score_from_stats(totals.tolist()).score)

    def settings(self) -> dict[str, Any]:
        info = self.counterpart.get_signature().info
        # The library's version is recorded beside the signature, so that an upgrade does not split a column.
        return {key: value for key, value in info.items() if value is not None and key not in ("version", "nrefs")}


def tokenizer_for(name: TokenizerName, language: str) -> str:
    """The tokenizer that an option means, where `auto` follows the language."""
    chosen: str = name
    if name == "auto":
        chosen = _TOKENIZER_OF_LANGUAGE.get(language, "char" if language in UNSPACED else "13a")
    if chosen.endswith("-mecab"):
        require_extra("languages", "Splitting Japanese or Korean into words")
    return chosen


def tokenised(texts: Sequence[str], name: str, *, lowercase: bool) -> Words:
    """The tokens that sacrebleu's BLEU counts."""
    if lowercase:
        texts = [text.lower() for text in texts]
    if name == "none":
        return split(texts)
    if name == "char":
        return split(texts, _EACH_CHARACTER)
    tokenizer = BLEU(tokenize=name).tokenizer
    try:
        if name == "13a":
            marked = [_tokenised_whole(tokenizer, text) if _may_join_words(text) else text for text in texts]
            return _word_by_word(split(marked), tokenizer)
        if name == "zh":
            marked = [_tokenised_whole(tokenizer, text) if _has_stop_at_an_end(text) else text for text in texts]
            return _word_by_word(split(marked, _CHINESE), TokenizerRegexp())
        return split([tokenizer(text.rstrip()) for text in texts])
    finally:
        forget_texts(type(tokenizer), Tokenizer13a, TokenizerRegexp)


def forget_texts(*tokenizer_types: Any) -> None:
    """sacrebleu keeps its last 65,536 inputs whatever their size, which a long-lived worker cannot afford."""
    for kind in tokenizer_types:
        # Undocumented in sacrebleu: the cache is an `lru_cache` around `__call__`.
        if hasattr(kind.__call__, "cache_clear"):
            kind.__call__.cache_clear()


def _may_join_words(text: str) -> bool:
    """13a deletes these two, which can join words across white space."""
    return "-\n" in text or "<skipped>" in text


def _has_stop_at_an_end(text: str) -> bool:
    """Unlike 13a, zh does not pad the text, so a full stop or comma at either end is a case of its own."""
    stripped = text.strip()
    return stripped != stripped.strip(".,")


def _tokenised_whole(tokenizer: Callable[[str], str], text: str) -> str:
    """The text's tokens, each marked so that `_word_by_word` leaves it alone."""
    return " ".join(_MARK + token for token in tokenizer(text.rstrip()).split())


def _word_by_word(words: Words, tokenizer: Callable[[str], str]) -> Words:
    """These tokenizers never look across white space, so each distinct word needs them only once."""
    replacements = list(words.vocabulary)
    pending = []
    for index, word in enumerate(replacements):
        if word.isalnum():
            continue
        if word[0] == _MARK:
            replacements[index] = word[1:]
        else:
            pending.append(index)
    # One call serves all the words, with a mark on either side of each.
    pending_words = [replacements[index] for index in pending]
    joined = tokenizer(f"\t{_MARK}\t".join(["", *pending_words, ""]))
    for index, tokens in zip(pending, joined.split(_MARK)[1:-1], strict=True):
        replacements[index] = tokens
    return words.rewritten(replacements)
