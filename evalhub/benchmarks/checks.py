"""Warnings about input that can be scored but may not be what the user meant. They need no database."""

from collections.abc import Sequence

from evalhub.benchmarks.readers import SystemOutputs
from evalhub.wording import counted, listed
from metrics.corpus import Corpus
from metrics.shifts import find_shift


def reference_gaps(ids: Sequence[str], corpus: Corpus) -> str:
    """Names the items that have no reference, where others have one."""
    lacking = [key for key, references in zip(ids, corpus.references, strict=True) if not references]
    if len(lacking) in (0, len(ids)):
        return ""
    items = f"{counted(len(lacking), 'item')} ({listed(lacking)})"
    return f"Left out of every reference metric, for lack of a reference: {items}."


def shift_warning(system: SystemOutputs, ids: Sequence[str], corpus: Corpus) -> str:
    for outputs in system.samples.values():
        if shift := find_shift(outputs, corpus.references, corpus.sources):
            place = f"{counted(abs(shift.offset), 'place')} {'later' if shift.offset > 0 else 'earlier'}"
            return (
                f"{system.name} looks shifted: from about item {ids[shift.start]}, each output fits the item {place} "
                f"better than its own. Look for a lost or extra line in {system.file}."
            )
    return ""
