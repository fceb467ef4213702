"""A pool's answers as a table, in the columns that the importers read."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from annotation.models import Assignment, Pool, Rating, Scale
from annotation.results.judgments import counted_preferences, standard_scores
from annotation.results.pools import campaign_of, can_standardise
from annotation.results.raters import pseudonyms, worker_ids
from evalhub.benchmarks.texts import item_ids
from evalhub.tables import Table

_NOTES = ["seconds", "comment", "flagged"]


def answers_table(pool: Pool, *, identified: bool = False, with_excluded: bool = False) -> Table:
    """Ratings; or preferences, if the pool has only those."""
    exporter = _Exporter(pool, identified, with_excluded)
    if all(criterion.scale == Scale.COMPARISONS for criterion in exporter.criteria.values()):
        header = ["id", "system_a", "sample_a", "system_b", "sample_b", "rater", "criterion", "winner"]
        rows = exporter.preferences()
    else:
        header, rows = ["id", "system", "sample", "rater", "criterion", "score", "z"], exporter.ratings()
    return Table(header + exporter.further_columns, list(rows))


class _Exporter:
    def __init__(self, pool: Pool, identified: bool, with_excluded: bool) -> None:
        self.pool, self.with_excluded, self.campaign = pool, with_excluded, campaign_of(pool)
        self.criteria = {criterion.pk: criterion for criterion in pool.criteria.all()}
        self.ids, self.systems = item_ids(pool.benchmark), pool.benchmark.systems.in_bulk()
        self.marks = bool(self.campaign and self.campaign.design.asking.marks)
        self.further_columns = ["shared", *_NOTES] * bool(self.campaign) + ["spans"] * self.marks
        self.further_columns += ["excluded"] * with_excluded
        self.identified = identified

    def _fetch(self, stored: Any, *fields: str) -> list[tuple[Any, ...]]:
        """Each row starts with its rater and its criterion, and ends with the further columns."""
        further = {"spans": "assignment__verdicts", "excluded": "rater__excluded", "shared": "shared"}
        further_fields = [further.get(column, f"assignment__{column}") for column in self.further_columns]
        stored = stored if self.with_excluded else stored.exclude(rater__excluded=True)
        rows = list(stored.values_list("rater", "criterion", *fields, *further_fields))
        # Read after the rows, so that a rater who has just arrived has a name.
        self.names = pseudonyms(self.pool) | (worker_ids(self.pool) if self.identified else {})
        return rows

    def _output(self, system: int, sample: int) -> tuple[str, str]:
        return self.systems[system].label, self.systems[system].samples[sample]

    def ratings(self) -> Iterator[list[Any]]:
        stored = Rating.objects.filter(criterion__pool=self.pool).order_by("pk")
        rows = self._fetch(stored, "score", "shared", "output__position", "output__system", "output__sample")
        raters, criteria, scores, shared = np.array([row[:4] for row in rows], float).reshape(-1, 4).T
        z = standard_scores(scores, (raters.astype(int) << 32) + criteria.astype(int), shared == 0)
        z[~np.isin(criteria, [pk for pk, criterion in self.criteria.items() if can_standardise(criterion)])] = np.nan
        for (rater, key, score, _, at, system, sample, *further), standard in zip(rows, z.tolist(), strict=True):
            name = self.criteria[key].name
            if self.marks:
                further[len(_NOTES) + 1] = json.dumps(further[len(_NOTES) + 1][name]["spans"])
            standard = None if standard != standard else standard
            yield [self.ids[at], *self._output(system, sample), self.names[rater], name, score, standard, *further]

    def preferences(self) -> Iterator[list[Any]]:
        fields = "score", "first__position", "first__system", "first__sample", "second__system", "second__sample"
        for rater, key, score, at, *rest in self._fetch(counted_preferences(list(self.criteria.values())), *fields):
            first, second = self._output(*rest[:2]), self._output(*rest[2:4])
            winner = {1: first[0], 0: second[0]}.get(score, "tie")
            name = self.names.get(rater, "identical-texts")
            yield [self.ids[at], *first, *second, name, self.criteria[key].name, winner, *rest[4:]]


def remarks_of(pool: Pool) -> Any:
    """The screens that raters flagged or commented on, newest first."""
    finished = Assignment.objects.filter(rater__pool=pool, finished__isnull=False).select_related("task")
    return finished.exclude(comment="", flagged=False).order_by("-finished")
