"""Warnings about input that can be scored but may not be what the user meant. They need no database."""

from collections.abc import Iterable, Sequence
from itertools import islice

from evalhub.benchmarks.copies import NEARLY_ALL
from evalhub.common.wording import counted, listed
from evalhub.readers import Caution
from metrics.batch import Run
from metrics.corpus import Corpus


def cautions(notes: Iterable[str]) -> list[str]:
    """Those of a reader's notes that deserve a warning."""
    return [note for note in notes if isinstance(note, Caution)]


def reference_gaps(ids: Sequence[str], corpus: Corpus) -> str:
    """Names the items that have no reference, where others have one."""
    lacking = [key for key, references in zip(ids, corpus.references, strict=True) if not references]
    if len(lacking) in (0, len(ids)):
        return ""
    items = f"{counted(len(lacking), 'item')} ({listed(lacking)})"
    return f"Left out of every reference metric, for lack of a reference: {items}."


def source_copy_warning(name: str, samples: Iterable[Run], sources: Sequence[str]) -> str:
    """For a file given in the wrong place."""
    for texts in samples:
        written = sum(1 for text in texts if text)
        pairs = zip(texts, sources, strict=True)
        other_texts = (text for text, source in pairs if text and text.strip() != source.strip())
        # Counting stops once enough differ, so most files are cleared by their first lines.
        enough = written - int(NEARLY_ALL * written)
        differing = len(list(islice(other_texts, enough)))
        if written - differing > NEARLY_ALL * written:
            return f"All or nearly all the texts of {name} are the items' sources."
    return ""
