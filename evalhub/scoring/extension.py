"""What scoring supplies to the layers below it."""

from collections.abc import Iterable, Sequence
from typing import Any

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import Correctable, CorrectableSource
from evalhub.benchmarks.corrections.events import Dependant, Effect, Event
from evalhub.scoring.corrections import COLUMNS
from evalhub.scoring.dependants import effects_on_columns


class Scoring(CorrectableSource, Dependant):
    """Columns can be corrected, and follow other corrections."""

    def correctables(self) -> Sequence[Correctable[Any]]:
        return [COLUMNS]

    def effects(self, access: Access, event: Event) -> Iterable[Effect]:
        return effects_on_columns(access, event)
