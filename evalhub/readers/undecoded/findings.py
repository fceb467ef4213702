"""What a sample of one system's or one reference set's texts shows to be undecoded."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalhub.readers.wording import listed

from . import sentence_markers, special_tokens, subwords
from .unicode_forms import Form, compose, decompose, form_of

_SAMPLE_SIZE = 1000
# Only a rare word has an @@, and only a second sentence a <n>. So among many texts, a fifth are proof enough.
_TELLING_SHARE = 0.2
_TELLING_COUNT = 20
# Marks in fewer texts than this are taken for content.
_NOTABLE_SHARE = 0.05
_MOST = 0.5
_MARKS_NAMED = 3
_MARKDOWN_CODE = re.compile(r"^```.*?(?:^```|\Z)|(?<!`)`[^`\s][^`\n]{0,200}(?<! )`(?!`)", re.DOTALL | re.MULTILINE)


class _MarkKind(NamedTuple):
    name: str
    find: Callable[[str], list[str]]
    clean: Callable[[str], str]
    # For a kind that single texts resemble by chance, as a web address in pieces resembles decoded words.
    needs_most_texts: bool = False


# In the order of decoding: special tokens stand among the pieces, and a sentence marker may be in pieces itself.
_MARK_KINDS = [
    _MarkKind("special tokens", special_tokens.find_special_tokens, special_tokens.remove_special_tokens),
    _MarkKind("BPE subword marks", subwords.find_bpe, subwords.join_bpe),
    _MarkKind(
        "a leading subword mark",
        subwords.find_leading_word_start,
        subwords.remove_leading_word_start,
        needs_most_texts=True,
    ),
    _MarkKind("SentencePiece subword marks", subwords.find_sentencepiece, subwords.join_sentencepiece),
    _MarkKind("WordPiece subword marks", subwords.find_wordpiece, subwords.join_wordpiece),
    _MarkKind("byte-level subword marks", subwords.find_byte_level, subwords.join_byte_level),
    _MarkKind("sentence markers", sentence_markers.find_sentence_markers, sentence_markers.break_at_sentence_markers),
]


class Example(NamedTuple):
    """A text, and its item's position."""

    position: int
    text: str


@dataclass(frozen=True)
class Finding:
    """One kind of mark, or a Unicode form, in a sample of texts."""

    # Such as: special tokens ("</s>").
    name: str
    clean: Callable[[str], str]
    example: Example
    # As they are spelled, the commonest first. A Unicode form has none.
    marks: tuple[str, ...] = ()
    # Whether so many texts have it that it cannot be their content.
    is_widespread: bool = True
    # Follows the name in messages. It is not recorded with the system, since it may tell of hidden references.
    detail: str = ""


def sample_positions(count: int) -> Sequence[int]:
    """All of a few positions, or always the same sample of many. A fixed step could miss every second item."""
    if count <= _SAMPLE_SIZE:
        return range(count)
    return sorted(random.Random(0).sample(range(count), _SAMPLE_SIZE))


def sample_of(runs: Sequence[Sequence[str | None]]) -> list[Example]:
    """Some texts that are not empty, from lists that are each in the items' order."""
    examples = []
    for texts in runs:
        drawn = [Example(at, text) for at in sample_positions(len(texts)) if (text := texts[at])]
        if len(drawn) < _TELLING_COUNT:
            # A system may cover only a few of many items.
            written = [Example(at, text) for at, text in enumerate(texts) if text]
            drawn = [written[index] for index in sample_positions(len(written))]
        examples += drawn
    return [examples[index] for index in sample_positions(len(examples))]


def find_marks(sample: Sequence[Example]) -> tuple[list[Finding], list[Example]]:
    """The marks in the order in which to clean them, and the sample without those that are widespread."""
    findings = []
    decoded = list(sample)
    for kind in _MARK_KINDS:
        found = [kind.find(_outside_code(example.text)) for example in decoded]
        marked = [example for example, marks in zip(sample, found, strict=True) if marks]
        share = len(marked) / max(len(sample), 1)
        if share < _NOTABLE_SHARE or (kind.needs_most_texts and share <= _MOST):
            continue
        is_widespread = share > _MOST or (share >= _TELLING_SHARE and len(marked) >= _TELLING_COUNT)
        counts = Counter(mark for marks in found for mark in dict.fromkeys(marks))
        spellings = tuple(sorted(counts, key=lambda mark: (-counts[mark], mark)))
        name = f"{kind.name} ({listed(spellings, _MARKS_NAMED)})"
        findings.append(Finding(name, kind.clean, marked[0], spellings, is_widespread))
        if is_widespread:
            decoded = [Example(position, kind.clean(text)) for position, text in decoded]
    return findings, decoded


def _outside_code(text: str) -> str:
    """In Markdown's code, any mark is content."""
    return _MARKDOWN_CODE.sub("code", text) if "`" in text else text


def sample_form(sample: Sequence[Example]) -> Form | None:
    """As `form_of` gives it for the sample's texts."""
    return form_of([example.text for example in sample])


def find_other_form(sample: Sequence[Example], wanted: Form) -> Finding | None:
    """The sample's form, if it has one, and if bringing it to the wanted one (NFD, or else NFC) changes it."""
    form = sample_form(sample)
    if form in (None, wanted):
        return None
    convert = decompose if wanted is Form.DECOMPOSED else compose
    changed = next((example for example in sample if convert(example.text) != example.text), None)
    return Finding(str(form), convert, changed) if changed else None
