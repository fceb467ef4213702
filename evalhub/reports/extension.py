"""What the reports supply to the layers below them."""

from collections.abc import Iterable, Sequence
from typing import Any

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import Correctable, CorrectableSource
from evalhub.benchmarks.corrections.events import Dependant, Effect, Event
from evalhub.reports import dependants
from evalhub.reports.corrections import COMBINATIONS, SNAPSHOTS


class Reports(CorrectableSource, Dependant):
    """What the reports store can be deleted, and follows other corrections."""

    def correctables(self) -> Sequence[Correctable[Any]]:
        return [COMBINATIONS, SNAPSHOTS]

    def effects(self, access: Access, event: Event) -> Iterable[Effect]:
        yield from dependants.effects_on_combinations(access, event)
        yield from dependants.effects_on_suites(access, event)
        yield from dependants.effects_on_snapshots(access, event)
        yield from dependants.effects_on_cache(access, event)
