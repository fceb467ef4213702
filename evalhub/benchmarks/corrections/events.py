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
    pass


@dataclass(frozen=True)
class BenchmarkRenamed:
    name: str


@dataclass(frozen=True)
class ReferencesChanged:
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
    system: System


@dataclass(frozen=True)
class SystemWithdrawn:
    system: System


@dataclass(frozen=True)
class SystemRestored:
    system: System


@dataclass(frozen=True)
class Relabelling:
    system: System
    name: str
    version: int

    @property
    def label(self) -> str:
        return system_label(self.name, self.version)


@dataclass(frozen=True)
class SystemsRelabelled:
    relabellings: Sequence[Relabelling]


@dataclass(frozen=True)
class ColumnsRenamed:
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
    """Asked before anything has changed."""
    return [effect for dependant in implementations(Dependant) for effect in dependant.effects(access, event)]
