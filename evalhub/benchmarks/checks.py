"""Warnings about input that can be scored but may not be what the user meant. They need no database."""

from collections.abc import Iterable, Sequence
from itertools import islice

from evalhub.benchmarks.readers import Caution, SystemOutputs
from evalhub.wording import counted, listed
from metrics.batch import Run
from metrics.corpus import Corpus
from metrics.shifts import find_shift, fits_no_item

_NEARLY_ALL = 0.9


def cautions(notes: Iterable[str]) -> list[str]:
    return [note for note in notes if isinstance(note, Caution)]


def reference_gaps(ids: Sequence[str], corpus: Corpus) -> str:
    """Names the items that have no reference, where others have one."""
    lacking = [key for key, references in zip(ids, corpus.references, strict=True) if not references]
    if len(lacking) in (0, len(ids)):
        return ""
    items = f"{counted(len(lacking), 'item')} ({listed(lacking)})"
    return f"Left out of every reference metric, for lack of a reference: {items}."


def shift_warning(system: SystemOutputs, ids: Sequence[str], corpus: Corpus) -> str:
    for texts in system.samples.values():
        if shift := find_shift(texts, corpus.references, corpus.sources):
            place = f"{counted(abs(shift.offset), 'place')} {'later' if shift.offset > 0 else 'earlier'}"
            return (
                f"{system.name} looks shifted: from about item {ids[shift.start]}, each text fits the item {place} "
                f"better than its own. Look for a lost or extra line in {system.file}."
            )
        if fits_no_item(texts, corpus.references):
            return (
                f"The texts of {system.name} fit their own items no better than any others. "
                f"Check that {system.file} is for these items, and in their order."
            )
    return ""


def _copies(texts: Run, originals: Iterable[Sequence[str]]) -> bool:
    pairs, count = zip(texts, originals, strict=True), sum(map(bool, texts))
    others = (text for text, own in pairs if text and text.strip() not in map(str.strip, own))
    return count - len(list(islice(others, count - int(_NEARLY_ALL * count)))) > _NEARLY_ALL * count


def copies_references(system: SystemOutputs, corpus: Corpus) -> bool:
    return any(_copies(texts, corpus.references) for texts in system.samples.values())


def copy_warning(system: SystemOutputs, corpus: Corpus) -> str:
    """For a file given in the wrong place."""
    if any(_copies(texts, zip(corpus.sources)) for texts in system.samples.values()):
        return f"All or nearly all the texts of {system.name} are the items' sources."
    return ""
