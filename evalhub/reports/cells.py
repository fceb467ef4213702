"""What a leaderboard holds: each system's cell in a column, and what the column's ranks rest on."""

from dataclasses import asdict, dataclass, field
from typing import Literal, NotRequired, TypedDict, cast

from evalhub.benchmarks.columns import Column
from evalhub.common.figures import shown, with_interval
from evalhub.common.wording import counted

Test = Literal["jackknife", "wilcoxon"]


class CellDocument(TypedDict):
    """A `Cell` as JSON."""

    value: float | None
    low: float | None
    high: float | None
    rank: int | None
    rank_range: list[int] | None
    cluster: int | None
    n: int | None
    spread: float | None
    flags: dict[str, int]
    adjusted: NotRequired[float | None]
    adjusted_low: NotRequired[float | None]
    adjusted_high: NotRequired[float | None]
    no_interval: NotRequired[str]
    no_rank: NotRequired[str]


class StoredCell(CellDocument):
    """A `Cell` in the cache, with every field."""

    has_tested_pair: NotRequired[bool]


class NewDocumentsDocument(TypedDict):
    """`NewDocuments` as JSON."""

    documents: int
    pairs_tested: int
    pairs_differing: int
    contenders: int


class StoredStanding(TypedDict):
    """A `Standing` in the cache, without its column."""

    cells: list[StoredCell]
    adjusted: bool
    documents: int | None
    new_documents: NewDocumentsDocument | None
    covers_raters: bool
    confounded_pairs: int
    test: Test


@dataclass
class Cell:
    """One system in one column."""

    value: float | None
    low: float | None
    high: float | None
    rank: int | None
    # The best and the worst rank that the tests leave open. None where nothing could be tested.
    rank_range: list[int] | None
    cluster: int | None
    # Items scored. None for a score that was given for the whole system.
    n: int | None
    # The standard deviation of its samples' own scores.
    spread: float | None = None
    # How many items each of the metric's warnings applies to.
    flags: dict[str, int] = field(default_factory=dict)
    # The figure that the ranks rest on, with its interval, where that is not `value`.
    adjusted: float | None = None
    adjusted_low: float | None = None
    adjusted_high: float | None = None
    # Why a score has no interval, and why it has no rank.
    no_interval: str = ""
    no_rank: str = ""
    # Whether its difference from any other ranked system has a test. Without one, its range is every rank.
    has_tested_pair: bool = True

    @property
    def could_be_best(self) -> bool:
        """Whether it was tested, and no other system was found to be better."""
        return self.best_rank == 1

    @property
    def ranks(self) -> str:
        """Its range of ranks, such as "1–3", or its one rank, or nothing."""
        if not self.rank_range:
            return str(self.rank or "")
        best, worst = self.rank_range
        return str(best) if best == worst else f"{best}–{worst}"

    @property
    def best_rank(self) -> int | None:
        """The start of its range."""
        return self.rank_range[0] if self.rank_range else None

    @property
    def worst_rank(self) -> int | None:
        """The end of its range."""
        return self.rank_range[1] if self.rank_range else None

    @property
    def figure(self) -> float | None:
        """The figure that it is ranked by: the adjusted one, or else the plain score."""
        return self.value if self.adjusted is None else self.adjusted

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """The ends of the interval of `figure`."""
        return (self.low, self.high) if self.adjusted is None else (self.adjusted_low, self.adjusted_high)

    def text(self, decimals: int) -> str:
        """The figure that it is ranked by, with its interval."""
        return with_interval(self.figure, *self.bounds, decimals)

    def plain_remark(self, decimals: int) -> str:
        """What follows an adjusted figure, such as ", plain 71.2". Empty where the two are the same."""
        return "" if self.figure == self.value else f", plain {shown(self.value, decimals)}"

    def stored(self) -> StoredCell:
        """Every field, for the cache."""
        return cast(StoredCell, vars(self))

    def document(self) -> CellDocument:
        """As JSON, without the keys that do not apply to it."""
        document = self.stored().copy()
        del document["has_tested_pair"]
        if self.adjusted is None:
            del document["adjusted"], document["adjusted_low"], document["adjusted_high"]
        if not self.no_interval:
            del document["no_interval"]
        if not self.no_rank:
            del document["no_rank"]
        return document


@dataclass
class NewDocuments:
    """What a few documents allow one to say of others like them."""

    documents: int
    pairs_tested: int
    pairs_differing: int
    # How many systems could then be the best.
    contenders: int

    @classmethod
    def untested(cls, documents: int) -> "NewDocuments":
        """Where nothing was tested for new documents."""
        return cls(documents, pairs_tested=0, pairs_differing=0, contenders=0)

    def document(self) -> NewDocumentsDocument:
        """As JSON."""
        return cast(NewDocumentsDocument, asdict(self))


@dataclass
class Standing:
    """All the systems in one column."""

    column: Column
    cells: list[Cell]
    # The systems met different items or raters, so the ranks rest on the cells' adjusted figures.
    adjusted: bool = False
    # How many documents the intervals rest on. None where they rest on items.
    documents: int | None = None
    # Where the conclusions are for these documents only.
    new_documents: NewDocuments | None = None
    # Whether the intervals allow for the choice of raters.
    covers_raters: bool = False
    # The pairs with no test, because nothing tells their raters' strictness from their quality.
    confounded_pairs: int = 0
    test: Test = "jackknife"

    @property
    def basis(self) -> str:
        """What the intervals and tests allow for."""
        if self.documents:
            units = counted(self.documents, "document")
        else:
            units = self.column.units
        return f"{units} and raters" if self.covers_raters else units

    @property
    def conditions(self) -> str:
        """What the systems share, or differ in, apart from their quality."""
        return "items and raters" if self.covers_raters else "items"

    @property
    def figure_title(self) -> str:
        """The title of an axis that has the cells' figures."""
        title = self.column.directed_title
        return f"{title}, adjusted" if self.adjusted else title

    def stored(self) -> StoredStanding:
        """As JSON, for `restored`."""
        return StoredStanding(
            cells=[cell.stored() for cell in self.cells],
            adjusted=self.adjusted,
            documents=self.documents,
            new_documents=self.new_documents.document() if self.new_documents else None,
            covers_raters=self.covers_raters,
            confounded_pairs=self.confounded_pairs,
            test=self.test,
        )

    @classmethod
    def restored(cls, column: Column, stored: StoredStanding) -> "Standing":
        """From the cache."""
        new_documents = stored["new_documents"]
        return cls(
            column=column,
            cells=[Cell(**cell) for cell in stored["cells"]],
            adjusted=stored["adjusted"],
            documents=stored["documents"],
            new_documents=NewDocuments(**new_documents) if new_documents else None,
            covers_raters=stored["covers_raters"],
            confounded_pairs=stored["confounded_pairs"],
            test=stored["test"],
        )
