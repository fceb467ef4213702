"""Whether a long text has the structure of its references (Wang et al. 2022)."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from pydantic import Field

from metrics.arrays import Floats, divide_or_zero
from metrics.base import Metric, Options
from metrics.batch import Batch, Run
from metrics.corpus import Corpus, CorpusFacts
from metrics.documents import section_name, sections_of
from metrics.errors import InputError
from metrics.overlap.words import words

_MOST_SECTIONS = 20
_HEADING_HINT = "A heading looks like `# History`, `== History ==` or `[history]`."


class SectionOptions(Options):
    """Which sections a text is expected to have."""

    sections: str = Field("", max_length=2000)
    """The sections that count, in order and separated by commas. If it is empty, those of the references count."""

    @property
    def names(self) -> list[str]:
        """The sections as `section_name` spells them."""
        names = [section_name(heading) for heading in self.sections.split(",")]
        return [name for name in names if name]


def _headings(text: str) -> list[str]:
    return [section.name for section in sections_of(text)[1:]]


def _follows(headings: list[str], order: list[str]) -> bool:
    """Whether the headings, apart from those that the order lacks, are exactly the order's."""
    expected = set(order)
    return [heading for heading in headings if heading in expected] == order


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

    def _right_orders(self, references: Sequence[str]) -> list[list[str]]:
        if names := self.options.names:
            return [names]
        orders = [_headings(text) for text in references]
        return [order for order in orders if order]

    def statistics(self, batch: Batch) -> Floats:
        orders_by_item = [self._right_orders(references) for references in batch.references]
        values = np.full(len(batch.outputs), np.nan)
        for index, output in enumerate(batch.outputs):
            orders = orders_by_item[batch.item_of(index)]
            if orders:
                headings = _headings(output)
                values[index] = 100 if any(_follows(headings, order) for order in orders) else 0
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
        if not self._names:
            raise InputError(f"The references share no heading. {_HEADING_HINT}")
        for name in self._names:
            if name not in counts:
                raise InputError(f"No reference has the heading {name!r}. {_HEADING_HINT}")

    def _lengths(self, texts: Sequence[str]) -> Floats:
        """[text, section]. Under a heading that does not count, the section before it goes on."""
        columns = {name: column for column, name in enumerate(self._names)}
        cells = []
        bodies = []
        for row, text in enumerate(texts):
            column = None
            for section in sections_of(text):
                column = columns.get(section.name, column)
                if column is not None:
                    cells.append(row * len(columns) + column)
                    bodies.append(section.body)
        lengths = words(bodies).lengths if bodies else None
        totals = np.bincount(cells, weights=lengths, minlength=len(texts) * len(columns))
        return totals.reshape(len(texts), -1).astype(float)

    def statistics(self, batch: Batch) -> Floats:
        """[run, item, (the output's length of each section, the references' mean length of each)]."""
        lengths = self._lengths(batch.texts)
        in_outputs = batch.of_outputs(lengths)
        reference_sums = batch.over_references(np.add, lengths[None, : batch.first_output])
        in_references = np.broadcast_to(reference_sums / batch.reference_counts[:, None], in_outputs.shape)
        has_any_section = in_references.any(axis=-1, keepdims=True)
        return np.where(has_any_section, np.concatenate([in_outputs, in_references], axis=-1), np.nan)

    def item_values(self, statistics: Floats) -> Floats:
        """The mean relative difference, over the sections that the references have."""
        in_outputs, in_references = np.split(statistics, 2, axis=-1)
        differences = divide_or_zero(abs(in_outputs - in_references), in_references)
        return 100 * divide_or_zero(differences.sum(axis=-1), (in_references > 0).sum(axis=-1))
