"""Whether a long text has the structure of its references (Wang et al. 2022)."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from pydantic import Field

from metrics.arrays import Floats
from metrics.base import Metric, Options, ratio
from metrics.batch import Batch, Run
from metrics.corpus import Corpus, CorpusFacts
from metrics.documents import section_name, sections_of
from metrics.errors import InputError
from metrics.overlap.words import words

_MOST_SECTIONS = 20


class SectionOptions(Options):
    sections: str = Field("", max_length=2000)
    """The sections that count, in order, comma-separated. Empty: those of the references."""

    @property
    def names(self) -> list[str]:
        return list(filter(None, map(section_name, self.sections.split(","))))


def _headings(text: str) -> list[str]:
    return [name for name, _ in sections_of(text)[1:]]


class SectionOrder(Metric[SectionOptions]):
    """The percentage of outputs that have each of a reference's headings once, in its order. Others are ignored."""

    name = "section_order"
    title = "Section order"
    options_type = SectionOptions
    highest = 100
    decimals = 1

    def __init__(self, options: SectionOptions, facts: CorpusFacts) -> None:
        super().__init__(options, facts)
        self.needs = None if options.names else "references"

    def statistics(self, batch: Batch) -> Floats:
        named = self.options.names
        wanted = [[named] if named else list(filter(None, map(_headings, texts))) for texts in batch.references]
        values = np.full(len(batch.outputs), np.nan)
        for index, output in enumerate(batch.outputs):
            if orders := wanted[index % batch.items]:
                own = _headings(output)
                values[index] = 100 * any(list(filter(set(order).__contains__, own)) == order for order in orders)
        return values.reshape(batch.runs, batch.items, 1)


class SectionLengths(Metric[SectionOptions]):
    """How far a section's mean length in words is from the references', in percent, averaged over the sections.

    An absent section has the length 0. By default the sections are those that most references have.
    """

    name = "section_lengths"
    title = "Section-length mismatch"
    options_type = SectionOptions
    higher_is_better = False
    decimals = 1

    def prepare(self, corpus: Corpus, outputs_of: Callable[[str], Run]) -> None:
        references = list(chain.from_iterable(corpus.references))
        counts = Counter(name for text in references for name in dict.fromkeys(_headings(text)))
        usual = [name for name, count in counts.most_common(_MOST_SECTIONS) if 2 * count > len(references)]
        self._names = list(dict.fromkeys(self.options.names or usual))
        for name in self._names or [""]:
            if name not in counts:
                problem = f"No reference has the heading {name!r}" if name else "The references share no heading"
                raise InputError(f"{problem}. A heading looks like `# History`, `== History ==` or `[history]`.")

    def _lengths(self, texts: Sequence[str]) -> Floats:
        """[text, section]. Under a heading that does not count, the section before it goes on."""
        columns, cells, bodies = {name: at for at, name in enumerate(self._names)}, [], []
        for row, text in enumerate(texts):
            column = None
            for name, body in sections_of(text):
                if (column := columns.get(name, column)) is not None:
                    cells.append(row * len(columns) + column)
                    bodies.append(body)
        lengths = words(bodies).lengths if bodies else None
        return np.bincount(cells, lengths, len(texts) * len(columns)).reshape(len(texts), -1).astype(float)

    def statistics(self, batch: Batch) -> Floats:
        lengths = self._lengths(batch.texts)
        own, theirs = batch.of_outputs(lengths), batch.over_references(np.add, lengths[None, : batch.first_output])
        theirs = np.broadcast_to(theirs / batch.reference_counts[:, None], own.shape)
        return np.where(theirs.any(-1, keepdims=True), np.concatenate([own, theirs], -1), np.nan)

    def item_values(self, statistics: Floats) -> Floats:
        own, theirs = np.split(statistics, 2, -1)
        return 100 * ratio(ratio(abs(own - theirs), theirs).sum(-1), (theirs > 0).sum(-1))
