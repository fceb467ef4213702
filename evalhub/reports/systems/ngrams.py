from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django.urls import reverse

from evalhub.benchmarks.texts import load_runs, reference_texts
from evalhub.common.tables import Table
from evalhub.reports.cache import cached_parts
from evalhub.reports.options import systems as options
from evalhub.reports.report import Linked
from evalhub.reports.systems.pair_report import PairReport
from metrics.contrast import telling_ngrams
from metrics.errors import InputError

_LISTED = 20


class Ngrams(PairReport[options.TwoSystems]):
    @cached_property
    def _references(self) -> str | None:
        """Their digest, where they are used."""
        version = self.board.access.benchmark.current_references()
        return version.digest if self.board.access.sees_references and version.reference_count else None

    @cached_property
    def _found(self) -> list[list[dict[str, Any]]]:
        if not self.sees_outputs:
            raise InputError("These outputs are withheld from all but the benchmark's members.")
        benchmark = self.board.access.benchmark

        def compute(_: int) -> Any:
            first, second = (load_runs(system, benchmark.item_count)[0] for system in self.systems)
            # Of n-grams that tie, those that come first are listed.
            visible = self.visible_positions().tolist()
            shared = [at for at in visible if first[at] is not None and second[at] is not None]
            references = reference_texts(benchmark) if self._references else None
            sides = ([run[at] or "" for at in shared] for run in (first, second))
            found = telling_ngrams(next(sides), next(sides), references and [references[at] for at in shared], _LISTED)
            return [[{"ngram": gram.words, "a": gram.first, "b": gram.second} for gram in side] for side in found]

        key = ["ngrams", *(system.pk for system in self.systems), bool(self._references)]
        inputs = [self._references, self.hidden_digest]
        return cached_parts(benchmark, [key], [inputs], compute)[0]  # type: ignore[no-any-return]

    def document(self) -> dict[str, Any]:
        about = {"a": self.labels[0], "b": self.labels[1], "against_references": bool(self._references)}
        return about | {"favour_a": self._found[0], "favour_b": self._found[1]}

    def records(self) -> Iterator[dict[str, Any]]:
        return (
            gram | {"system_a": self.labels[0], "system_b": self.labels[1]} for side in self._found for gram in side
        )

    def tables(self) -> list[Table]:
        search = reverse("search", args=[self.board.access.benchmark.name])
        return [
            Table(
                ["N-gram", *self.labels],
                [
                    [
                        Linked(gram["ngram"], f"{search}?{self.scope_query(ngram=gram['ngram'], system=label)}"),
                        f"{gram['a']:,}",
                        f"{gram['b']:,}",
                    ]
                    for gram in side
                ],
                f"{label} gets these right more often" if self._references else f"{label} uses these more often",
            )
            for label, side in zip(self.labels, self._found, strict=True)
        ]

    def notes(self) -> list[str]:
        right = " and a reference has it too" * bool(self._references)
        return [
            f"Counted are the shared items where a system's first sample has the n-gram{right}. Case and "
            "punctuation are ignored."
        ]
