"""The unit of work that a metric sees: some items, with their references and every run's outputs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from metrics.arrays import Flags, Floats, Ints, offsets_of
from metrics.corpus import Corpus

T = TypeVar("T")
# One sample of one system: an output per item, and None where the run does not cover the item.
Run = Sequence[str | None]


@dataclass
class Remarks:
    """What a metric has to say of single outputs, each known by its index."""

    # The outputs that each flag, such as "truncated", applies to.
    flags: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    # Text for a reader, such as a judge's reasoning.
    explanations: dict[int, str] = field(default_factory=dict)

    def take(self, other: "Remarks", reindex: Callable[[int], int | None]) -> "Remarks":
        """Add another's remarks. `reindex` gives the index that each has here, or None to leave it out."""
        for flag, indices in other.flags.items():
            for index in indices:
                own_index = reindex(index)
                if own_index is not None:
                    self.flags[flag].add(own_index)
        for index, text in sorted(other.explanations.items()):
            own_index = reindex(index)
            if own_index is None:
                continue
            if own_index in self.explanations:
                self.explanations[own_index] += f"\n\n{text}"
            else:
                self.explanations[own_index] = text
        return self


class Batch:
    """Consecutive items of a corpus, with their outputs in each of some runs.

    A missing output, and the reference of an item that has none, stand as "". The engine discards their scores.

    Args:
        corpus: All the items.
        runs: Each run's outputs for all the items.
        items: The items to take.

    Attributes:
        runs: How many runs there are.
        items: How many items there are.
        span: Where the items lie in the corpus.
        references, sources, keywords, fields: Each has an entry for every item.
        outputs: The outputs run by run, so that a run's output for an item is at `run * items + item`.
        present: [run, item], False where the output is missing.
        referenced: [item], False where the item has no reference.
        texts: The references item by item, then `outputs`. The kernels read this layout.
        reference_counts: [item], how many of `texts` are the item's references.
        first_reference: [item + 1], where each item's references start in `texts`, then where the last ones end.
        first_output: Where the outputs start in `texts`.
        remarks: What each metric has to say of single outputs, by index into `outputs`.

    Example:
        >>> batch = Batch(Corpus([["r1", "r2"], ["r3"]]), [["a", None]], slice(0, 2))
        >>> batch.texts
        ['r1', 'r2', 'r3', 'a', '']
        >>> batch.first_reference.tolist(), batch.present.tolist()
        ([0, 2, 3], [[True, False]])
    """

    def __init__(self, corpus: Corpus, runs: Sequence[Run], items: slice) -> None:
        self.span = items
        self.references = corpus.references[items]
        self.sources = corpus.sources[items]
        self.keywords = corpus.keywords[items]
        self.fields = corpus.fields[items]
        self.runs = len(runs)
        self.items = len(self.references)

        outputs = list(chain.from_iterable(run[items] for run in runs))
        self.outputs = [text or "" for text in outputs]
        self.present = np.ones((self.runs, self.items), bool)
        if None in outputs:
            self.present.flat[:] = [text is not None for text in outputs]

        counts = np.array([len(texts) for texts in self.references])
        self.referenced = counts > 0
        self.reference_counts = np.maximum(counts, 1)
        self.first_reference = offsets_of(self.reference_counts)
        self.first_output = int(self.first_reference[-1])
        reference_texts = chain.from_iterable(texts or [""] for texts in self.references)
        self.texts = [*reference_texts, *self.outputs]

        self.remarks: dict[object, Remarks] = defaultdict(Remarks)
        self._shared: dict[Hashable, Any] = {}

    def shared(self, prepare: Callable[..., T], *arguments: Hashable, **options: Hashable) -> T:
        """`prepare(texts, *arguments, **options)`, computed once for all the metrics that ask for it."""
        key = (prepare, arguments, frozenset(options.items()))
        if key not in self._shared:
            self._shared[key] = prepare(self.texts, *arguments, **options)
        result: T = self._shared[key]
        return result

    def item_of(self, output: int) -> int:
        """The item that the output at that index of `outputs` is for."""
        return output % self.items

    def present_where(self, items: Sequence[bool]) -> Flags:
        """[run, item]: the outputs that exist, for those items."""
        return np.asarray(self.present & np.array(items))

    def of_outputs(self, per_text: Ints | Floats) -> Any:
        """The outputs' part of an array over `texts`, as [run, item, ...]."""
        return per_text[self.first_output :].reshape(self.runs, self.items, *per_text.shape[1:])

    def paired(self, per_text: Ints | Floats) -> tuple[Any, Any]:
        """The outputs' and the references' part of an array over `texts`, to broadcast as [run, reference, ...]."""
        outputs = np.repeat(self.of_outputs(per_text), self.reference_counts, axis=1)
        references = per_text[None, : self.first_output]
        return outputs, references

    @property
    def has_one_reference_each(self) -> bool:
        """Whether an array over the references is already one over the items."""
        return self.first_output == self.items

    def over_references(self, operation: np.ufunc, per_pair: Ints | Floats | Flags) -> Any:
        """Reduce [run, reference, ...] to [run, item, ...]."""
        if self.has_one_reference_each:
            return per_pair
        return operation.reduceat(per_pair, self.first_reference[:-1], axis=1)

    def mean_over_references(self, per_pair: Ints | Floats) -> Floats:
        """Average [run, reference] to [run, item]."""
        return np.asarray(self.over_references(np.add, per_pair) / self.reference_counts)

    def at_best_reference(self, scores: Floats, per_pair: Ints | Floats) -> Any:
        """From [run, reference, width], each item's first row with the highest of the [run, reference] scores."""
        best_scores = np.repeat(self.over_references(np.maximum, scores), self.reference_counts, axis=1)
        # The others get an index past the end, so that the least index is that of the first best reference.
        candidates = np.where(scores == best_scores, np.arange(self.first_output), self.first_output)
        first_best = self.over_references(np.minimum, candidates)
        return np.take_along_axis(per_pair, first_best[..., None], axis=1)
