"""A benchmark as one viewer's reports see it: its systems, its columns, and the items that they are on."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import HUMAN_PREFIX, Column
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.splits import Split, private_items
from evalhub.benchmarks.texts import documents_of
from evalhub.common.wording import listed
from evalhub.reports.combined_columns import combined_columns
from evalhub.reports.conclusions import Conclusions
from evalhub.reports.draw_order import DrawOrder
from evalhub.reports.options.base import Documents
from evalhub.reports.selection import Condition, items_meeting
from evalhub.reports.splits import on_items
from metrics.arrays import Flags, Ints
from metrics.disk_cache import cache_key
from metrics.errors import InputError


def _chosen_split(access: Access, asked: Split | None) -> Split:
    if not access.benchmark.private_items:
        if asked not in (None, "all"):
            raise InputError("This benchmark has no private items.")
        return "all"
    if asked not in (None, "public") and not access.sees_private:
        raise InputError("Scores on the private items have not been revealed.")
    return asked or ("all" if access.sees_private else "public")


def final_split(access: Access) -> Split | None:
    """Once it is revealed, the private split ranks the systems, for members too."""
    return "private" if access.benchmark.private_items and access.benchmark.revealed else None


class Board:
    """A benchmark's systems and columns, for one viewer and one request."""

    def __init__(
        self,
        access: Access,
        split: Split | None = None,
        where: Sequence[Condition] = (),
        scope: Documents | None = None,
    ) -> None:
        """By default on all the items, or on the public ones for a viewer who may see no more.

        `where` keeps fewer of them. `scope` says which documents the conclusions are to hold for.
        """
        self.access = access
        self.kind = kind_of(access.benchmark)
        self.systems = list(access.benchmark.systems.filter(withdrawn=False))
        columns = self.kind.columns(access.benchmark, self.systems)
        self.split = _chosen_split(access, split)
        self.where, self.scope = where, scope
        self.has_ratings = any(column.kind == "human" for column in columns)
        if self.split != "all":
            own = access.benchmark
            name = f"{self.split}-{cache_key(own.private_items, own.split_key, own.split_document_field).hex()[:8]}"
            # People's scores are fitted to all their ratings together.
            kept = [column for column in columns if column.kind != "human"]
            columns = [
                on_items(column, lambda: self._in_split, f"items:{name}", f"items:{self.split}") for column in kept
            ]
        fitted = combined_columns(access.benchmark, self.systems, columns) if self.split == "all" else []
        columns = fitted + columns
        if where:
            part = "where:" + ",".join(map(str, where))
            columns = [on_items(column, lambda: self.chosen_items, part, part) for column in columns]
        self.human_columns = [column for column in columns if column.kind == "human"]
        # A combination has seen the ratings, so it is not among the metrics that they judge.
        self.metric_columns = [column for column in columns if column.kind not in ("human", "run", "fitted")]
        self.columns = self.human_columns + [column for column in columns if column.kind != "human"]
        # A column can be large, so only the last few stay, and what is worked out from each.
        self.data: Callable[[Column], ColumnData] = lru_cache(2)(lambda column: column.load(None))
        self.conclusions: Callable[[Column], Conclusions] = lru_cache(1)(self._conclude)

    def _conclude(self, column: Column) -> Conclusions:
        return Conclusions(column, self.data(column), self.documents, self.scope)

    def slice_conclusions(self, column: Column, data: ColumnData, chosen: Flags) -> Conclusions:
        """On the chosen items of the column's data."""
        documents = None if self.documents is None else np.unique(self.documents[chosen], return_inverse=True)[1]
        return Conclusions(column, data.slice(chosen), documents, self.scope)

    @cached_property
    def documents(self) -> Ints | None:
        return documents_of(self.access.benchmark)

    @cached_property
    def draw_order(self) -> DrawOrder:
        return DrawOrder.of(self.access.benchmark, self.documents)

    @cached_property
    def _in_split(self) -> Flags:
        benchmark = self.access.benchmark
        if self.split == "all":
            return np.ones(benchmark.item_count, bool)
        return np.asarray(private_items(benchmark, benchmark.private_items) == (self.split == "private"))

    @cached_property
    def chosen_items(self) -> Flags:
        """Those that the reports are on."""
        return self._in_split & items_meeting(self.access.benchmark, self.where)

    @cached_property
    def item_count(self) -> int:
        if self.split == "all" and not self.where:
            return self.kind.unit_count(self.access.benchmark)
        return int(self.chosen_items.sum())

    def sees_items_of(self, *columns: Column) -> bool:
        return all(self.access.sees_item_scores(from_references=column.from_references) for column in columns)

    def column(self, name: str, among: Sequence[Column] | None = None) -> Column:
        known = {column.name: column for column in (self.columns if among is None else among)}
        if not (found := known.get(name) or known.get(HUMAN_PREFIX + name)):
            why = f" {self.why_no_ratings}" * (self.has_ratings and not self.human_columns)
            raise InputError(
                f"There is no column {name!r} here. The choices are: {listed(list(known)) or 'none'}.{why}"
            )
        return found

    @property
    def splits(self) -> tuple[Split, ...]:
        """Those that the viewer can choose between."""
        return ("public", "private", "all") if self.access.benchmark.private_items and self.access.sees_private else ()

    @property
    def why_no_ratings(self) -> str:
        if self.has_ratings:
            where = 'They are under the split "all".' if self.splits else "They are revealed with the private ones."
            return f"People's scores rest on all the items. {where}"
        return "There are no human ratings yet." + " Run a campaign, or import some." * self.access.is_member

    def human_column(self, criterion: str) -> Column:
        if not self.human_columns:
            raise InputError(self.why_no_ratings)
        return self.column(criterion, self.human_columns) if criterion else self.human_columns[0]

    def row(self, label: str) -> int:
        labels = [system.label for system in self.systems]
        if (plain := label.removesuffix("@v1")) not in labels:
            raise InputError(f"There is no system {label!r}. The systems are: {listed(labels) or 'none'}.")
        return labels.index(plain)
