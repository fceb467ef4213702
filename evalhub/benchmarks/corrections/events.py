"""What can happen to a benchmark's things, and the effects that other things then have to bear."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark, System, system_label
from evalhub.common.extensions import implementations


@dataclass(frozen=True)
class Effect:
    """A sentence of a preview, together with what makes it true."""

    # Empty for bookkeeping that no user would notice.
    sentence: str
    # None where it follows by itself.
    action: Callable[[], object] | None = None


def sentences_of(effects: Sequence[Effect]) -> list[str]:
    """The lines of a preview, each once."""
    return list(dict.fromkeys(effect.sentence for effect in effects if effect.sentence))


def run_actions(effects: Sequence[Effect]) -> None:
    """Make their sentences true."""
    for effect in effects:
        if effect.action:
            effect.action()


@dataclass(frozen=True)
class BenchmarkDeleted:
    """All that belongs to it goes too. Its dependants say what that is."""


@dataclass(frozen=True)
class BenchmarkRenamed:
    """It holds the new name, and the benchmark still has the old one."""

    name: str


@dataclass(frozen=True)
class ReferencesChanged:
    """It holds the digest of the new version."""

    digest: str


@dataclass(frozen=True)
class FieldsChanged:
    """These fields of the items are added, or get other values."""

    names: Sequence[str]


@dataclass(frozen=True)
class FieldRenamed:
    """A field of the items, whose values stay."""

    old: str
    new: str


@dataclass(frozen=True)
class FieldDeleted:
    """A field of the items."""

    name: str


@dataclass(frozen=True)
class SystemDeleted:
    """One version of it, with its outputs."""

    system: System


@dataclass(frozen=True)
class SystemWithdrawn:
    """It leaves the reports, and keeps its outputs, scores and ratings."""

    system: System


@dataclass(frozen=True)
class SystemRestored:
    """A withdrawn system returns to the reports."""

    system: System


@dataclass(frozen=True)
class Relabelling:
    """A system that still has its old label, with its new name and version."""

    system: System
    name: str
    version: int

    @property
    def label(self) -> str:
        """The new one."""
        return system_label(self.name, self.version)


@dataclass(frozen=True)
class SystemsRelabelled:
    """By a rename, or because the versions after a deleted one move down."""

    relabellings: Sequence[Relabelling]


@dataclass(frozen=True)
class ColumnsRenamed:
    """Whatever refers to a column by name must follow it, or let it go."""

    # Each column's new name, by its old one. None: it is deleted.
    names: Mapping[str, str | None]


@dataclass(frozen=True)
class ColumnChanged:
    """Its values or its direction."""

    name: str
    gets_new_signature: bool = False


@dataclass(frozen=True)
class SignatureRenamed:
    """The scores stay as they are, and only a name within their signature changes."""

    old: str
    new: str


@dataclass(frozen=True)
class ModelRenamed:
    """A model that was trained in the benchmark."""

    old: str
    new: str
    folder: str


@dataclass(frozen=True)
class ModelDeleted:
    """A model that was trained in the benchmark."""

    name: str


Event = (
    BenchmarkDeleted
    | BenchmarkRenamed
    | ReferencesChanged
    | FieldsChanged
    | FieldRenamed
    | FieldDeleted
    | SystemDeleted
    | SystemWithdrawn
    | SystemRestored
    | SystemsRelabelled
    | ColumnsRenamed
    | ColumnChanged
    | SignatureRenamed
    | ModelRenamed
    | ModelDeleted
)


class Dependant(ABC):
    """An extension whose things must follow the corrections of others."""

    @abstractmethod
    def effects(self, access: Access, event: Event) -> Iterable[Effect]:
        """What the event will do to them. It is asked before anything has changed."""

    def follow_withdrawals(self, benchmark: Benchmark) -> None:  # noqa: B027
        """Called once a system has been withdrawn or restored."""


def consequences(access: Access, event: Event) -> list[Effect]:
    """What the event will do to the things of every extension. Ask before anything has changed."""
    return [effect for dependant in implementations(Dependant) for effect in dependant.effects(access, event)]
