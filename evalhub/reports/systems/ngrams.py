"""The n-grams that one system gets and another misses."""

from collections.abc import Iterator
from functools import cached_property
from typing import TypedDict

from django.urls import reverse

from evalhub.benchmarks.texts import load_runs, reference_texts
from evalhub.common.tables import Table
from evalhub.reports.cache import cached_parts
from evalhub.reports.options import systems as options
from evalhub.reports.report import Linked, Record
from evalhub.reports.systems.pair_report import PairReport
from metrics.contrast import telling_ngrams
from metrics.errors import InputError

_LISTED = 20


class NgramDocument(TypedDict):
    """An n-gram, and on how many items each of the two systems has it."""

    ngram: str
    a: int
    b: int


class NgramsDocument(TypedDict):
    """The n-grams that most favour each system, as JSON."""

    a: str
    b: str
    against_references: bool
    favour_a: list[NgramDocument]
    favour_b: list[NgramDocument]


class Ngrams(PairReport[options.TwoSystems]):
    """For a viewer who may not see the references, it counts what each system uses, right or wrong."""

    @cached_property
    def _references(self) -> str | None:
        """Their digest, where they are used."""
        version = self.board.access.benchmark.current_references()
        return version.digest if self.board.access.sees_references and version.reference_count else None

    @cached_property
    def _found(self) -> list[list[NgramDocument]]:
        """For each system, those that favour it."""
        if not self.sees_outputs:
            raise InputError("These outputs are withheld from all but the benchmark's members.")
        key = ["ngrams", *(system.pk for system in self.systems), bool(self._references)]
        inputs = [self._references, self.hidden_digest]
        (found,) = cached_parts(self.board.access.benchmark, [key], [inputs], lambda _: self._count())
        return found

    def _count(self) -> list[list[NgramDocument]]:
        benchmark = self.board.access.benchmark
        first, second = (load_runs(system, benchmark.item_count)[0] for system in self.systems)
        # Of n-grams that tie, those that come first are listed.
        visible = self.visible_positions().tolist()
        shared = [at for at in visible if first[at] is not None and second[at] is not None]
        references = None
        if self._references:
            all_references = reference_texts(benchmark)
            references = [all_references[at] for at in shared]
        first_texts = [first[at] or "" for at in shared]
        second_texts = [second[at] or "" for at in shared]
        found = telling_ngrams(first_texts, second_texts, references, _LISTED)
        return [[NgramDocument(ngram=gram.words, a=gram.first, b=gram.second) for gram in side] for side in found]

    def document(self) -> NgramsDocument:
        a, b = self.labels
        favour_a, favour_b = self._found
        return NgramsDocument(a=a, b=b, against_references=bool(self._references), favour_a=favour_a, favour_b=favour_b)

    def records(self) -> Iterator[Record]:
        for side in self._found:
            for gram in side:
                yield {**gram, "system_a": self.labels[0], "system_b": self.labels[1]}

    def tables(self) -> list[Table]:
        return [self._table(label, side) for label, side in zip(self.labels, self._found, strict=True)]

    def _table(self, label: str, grams: list[NgramDocument]) -> Table:
        search = reverse("search", args=[self.board.access.benchmark.name])
        rows = []
        for gram in grams:
            query = self.scope_query(ngram=gram["ngram"], system=label)
            rows.append([Linked(gram["ngram"], f"{search}?{query}"), f"{gram['a']:,}", f"{gram['b']:,}"])
        title = f"{label} gets these right more often" if self._references else f"{label} uses these more often"
        return Table(["N-gram", *self.labels], rows, title)

    def notes(self) -> list[str]:
        right = " and a reference has it too" if self._references else ""
        return [
            f"Counted are the shared items where a system's first sample has the n-gram{right}. Case and "
            "punctuation are ignored."
        ]
