"""What generation supplies to the layers below it."""

from collections.abc import Iterable, Sequence
from typing import Any

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.archive_parts import ArchiveSource, Part
from evalhub.benchmarks.corrections.correctable import Correctable, CorrectableSource
from evalhub.benchmarks.corrections.events import Dependant, Effect, Event
from evalhub.generation.archive_parts import PARTS
from evalhub.generation.corrections import RUNS, effects_on_runs


class Runs(CorrectableSource, Dependant, ArchiveSource):
    """Runs can be corrected, follow other corrections, and go into archives."""

    def correctables(self) -> Sequence[Correctable[Any]]:
        return [RUNS]

    def effects(self, access: Access, event: Event) -> Iterable[Effect]:
        return effects_on_runs(access, event)

    def archive_parts(self) -> Sequence[Part]:
        return PARTS
