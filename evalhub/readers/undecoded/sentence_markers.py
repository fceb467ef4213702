"""The markers that summarization data and models put around or between sentences."""

import re

# <t> is from Gehrmann et al.'s CNN/DailyMail, <S> from the arXiv and PubMed sets, <q> from PreSumm, <n> from PEGASUS
# and [X_SEP] from ProphetNet.
_MARKER = re.compile(r"</?[tS]>|<[nq]>|\[X_SEP\]")
_CLOSING_TAG = re.compile(r"</[nq]>")
# Pairs enclose the whole text, unlike the <t> of a generic type.
_ENCLOSING = re.compile(r"^\s*<([tS])>")
# Between two sentences, and so neither in "bitset<n> bits" nor in "--jobs=<n>".
_PARTING = re.compile(r"""(?:(?<=[.!?"'\u3002])|(?<=\S )|(?<=\w)(?=<.>[\w"']))(<[nq]>|\[X_SEP\])(?= ?[\w"'`(])""")


def find_sentence_markers(text: str) -> list[str]:
    """The markers that enclose or part the text's sentences. With a closing tag, <q> and <n> are HTML or XML."""
    if not _MARKER.search(text):
        return []
    markers = [] if _CLOSING_TAG.search(text) else _PARTING.findall(text)
    if enclosing := _ENCLOSING.match(text):
        markers += [f"<{enclosing[1]}>", f"</{enclosing[1]}>"]
    return markers


def break_at_sentence_markers(text: str) -> str:
    """One sentence a line, which is how ROUGE-Lsum tells them apart."""
    if not _MARKER.search(text) or _CLOSING_TAG.search(text):
        return text
    sentences = [sentence.strip() for sentence in _MARKER.split(text)]
    return "\n".join(sentence for sentence in sentences if sentence)
