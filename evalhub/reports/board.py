"""A benchmark as one viewer's reports see it: its systems, its columns, and the items that they are on."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.column_data import ColumnData
from evalhub.benchmarks.columns import HUMAN_PREFIX, Column
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.splits import Split, private_items
from evalhub.benchmarks.texts import documents_of, field_names
from evalhub.common.wording import listed
from evalhub.reports.combined_columns import combined_columns
from evalhub.reports.conclusions import Conclusions
from evalhub.reports.draw_order import DrawOrder
from evalhub.reports.options.base import Documents
from evalhub.reports.selection import Condition, items_meeting
from evalhub.reports.splits import on_items
from metrics.arrays import Flags, Floats, Ints
from metrics.disk_cache import cache_key
from metrics.errors import InputError


def _chosen_split(access: Access, asked: Split | None) -> Split:
    """The one that was asked for, or by default as much as the viewer may see."""
    if not access.benchmark.private_items:
        if asked not in (None, "all"):
            raise InputError("This benchmark has no private items.")
        return "all"
    if access.sees_private:
        return asked or "all"
    if asked not in (None, "public"):
        raise InputError("Scores on the private items have not been revealed.")
    return "public"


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
        self.split = _chosen_split(access, split)
        self.where = where
        self.scope = scope

        columns = self.kind.columns(access.benchmark, self.systems)
        self.has_ratings = any(column.kind == "human" for column in columns)
        if self.split == "all":
            columns = combined_columns(access.benchmark, self.systems, columns) + columns
        else:
            columns = self._on_split(columns)
        if where:
            columns = self._on_chosen_items(columns)
        self.human_columns = [column for column in columns if column.kind == "human"]
        # A combination has seen the ratings, so it is not among the metrics that they judge.
        self.metric_columns = [column for column in columns if column.kind not in ("human", "run", "fitted")]
        self.columns = self.human_columns + [column for column in columns if column.kind != "human"]

        # A column can be large, so only the last few stay, and what is worked out from each.
        self.data: Callable[[Column], ColumnData] = lru_cache(maxsize=2)(lambda column: column.load(None))
        self.conclusions: Callable[[Column], Conclusions] = lru_cache(maxsize=1)(self._conclude)

    def _on_split(self, columns: list[Column]) -> list[Column]:
        """Without people's columns, whose scores are fitted to all their ratings together."""
        benchmark = self.access.benchmark
        digest = cache_key(benchmark.private_items, benchmark.split_key, benchmark.split_document_field).hex()[:8]
        family = f"items:{self.split}"
        return [
            on_items(column, lambda: self._in_split, name=f"{family}-{digest}", family=family)
            for column in columns
            if column.kind != "human"
        ]

    def _on_chosen_items(self, columns: list[Column]) -> list[Column]:
        name = "where:" + ",".join(str(condition) for condition in self.where)
        return [on_items(column, lambda: self.chosen_items, name=name, family=name) for column in columns]

    def _conclude(self, column: Column) -> Conclusions:
        return Conclusions(column, self.data(column), self.documents, self.scope)

    def slice_conclusions(self, column: Column, data: ColumnData, chosen: Flags) -> Conclusions:
        """What the chosen items of the column's data allow by themselves."""
        documents = None
        if self.documents is not None:
            _, documents = np.unique(self.documents[chosen], return_inverse=True)
        return Conclusions(column, data.slice(chosen), documents, self.scope)

    @cached_property
    def labels(self) -> list[str]:
        """The systems' names with their versions. A system's index here and in every column is its row."""
        return [system.label for system in self.systems]

    @cached_property
    def documents(self) -> Ints | None:
        """The number of each item's document, or None where the benchmark has no documents."""
        return documents_of(self.access.benchmark)

    @cached_property
    def draw_order(self) -> DrawOrder:
        """The order in which seeded draws meet the items."""
        return DrawOrder.of(self.access.benchmark, self.documents)

    @cached_property
    def _in_split(self) -> Flags:
        benchmark = self.access.benchmark
        if self.split == "all":
            return np.ones(benchmark.item_count, bool)
        return np.asarray(private_items(benchmark, benchmark.private_items) == (self.split == "private"))

    @cached_property
    def chosen_items(self) -> Flags:
        """For each item, whether it is in the split and meets the conditions."""
        return self._in_split & items_meeting(self.access.benchmark, self.where)

    @cached_property
    def item_count(self) -> int:
        """How many items the reports are on, or how many of the kind's own units."""
        if self.split == "all" and not self.where:
            return self.kind.unit_count(self.access.benchmark)
        return int(self.chosen_items.sum())

    def sees_items_of(self, *columns: Column) -> bool:
        """Whether the viewer may see single outputs' scores in all these columns."""
        return all(self.access.sees_item_scores(from_references=column.from_references) for column in columns)

    def column(self, name: str, among: Sequence[Column] | None = None) -> Column:
        """The column that a user named. A criterion may be given without its prefix."""
        candidates = self.columns if among is None else among
        known = {column.name: column for column in candidates}
        found = known.get(name) or known.get(HUMAN_PREFIX + name)
        if found:
            return found
        message = f"There is no column {name!r} here. The choices are: {listed(list(known)) or 'none'}."
        if self.has_ratings and not self.human_columns:
            message += f" {self.why_no_ratings}"
        raise InputError(message)

    @property
    def splits(self) -> tuple[Split, ...]:
        """The splits that the viewer can choose between."""
        if self.access.benchmark.private_items and self.access.sees_private:
            return ("public", "private", "all")
        return ()

    @property
    def why_no_ratings(self) -> str:
        """What to tell the viewer of a board that has no human column."""
        if self.has_ratings:
            where = 'They are under the split "all".' if self.splits else "They are revealed with the private ones."
            return f"People's scores rest on all the items. {where}"
        if self.access.is_member:
            return "There are no human ratings yet. Run a campaign, or import some."
        return "There are no human ratings yet."

    def row(self, label: str) -> int:
        """The row of the system that a user named. A first version's label has no number, but may be given one."""
        plain = label.removesuffix("@v1")
        if plain not in self.labels:
            raise InputError(f"There is no system {label!r}. The systems are: {listed(self.labels) or 'none'}.")
        return self.labels.index(plain)

    def item_scores(self, column: Column, rows: Sequence[int]) -> Floats:
        """The [system, item] scores of those rows alone, by the quickest way that the column has."""
        if column.load_items:
            return column.load_items(rows)
        return column.load(rows).per_item

    def visible_fields(self) -> list[str]:
        """The names of the item fields, which are withheld with the references."""
        return field_names(self.access.benchmark) if self.access.sees_references else []

    def human_column(self, criterion: str) -> Column:
        """The column of a criterion, or with an empty name the first."""
        if not self.human_columns:
            raise InputError(self.why_no_ratings)
        return self.column(criterion, self.human_columns) if criterion else self.human_columns[0]
