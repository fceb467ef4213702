"""What human ratings add to evalhub, which imports nothing from this package."""

from collections.abc import Iterable, Sequence
from typing import Any

from annotation.archive_parts import PARTS
from annotation.campaigns import lifecycle
from annotation.corrections.criteria import CRITERIA
from annotation.corrections.dependants import effects_on_ratings
from annotation.corrections.pools import POOLS
from annotation.results.columns import human_columns
from annotation.results.sample_scores import human_sample_scores
from evalhub.benchmarks.access import Access, Blinding
from evalhub.benchmarks.archive_parts import ArchiveSource, Part
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.corrections.correctable import Correctable, CorrectableSource
from evalhub.benchmarks.corrections.events import Dependant, Effect, Event
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.navigation import Tab
from evalhub.kinds.text.additions import TextAddition
from evalhub.site.additions import SiteAddition
from metrics.arrays import Floats


class Ratings(CorrectableSource, Dependant, ArchiveSource, Blinding, TextAddition, SiteAddition):
    """Campaigns, and the ratings and preferences that they collect or that users import."""

    def correctables(self) -> Sequence[Correctable[Any]]:
        return [POOLS, CRITERIA]

    def effects(self, access: Access, event: Event) -> Iterable[Effect]:
        return effects_on_ratings(access, event)

    def follow_withdrawals(self, benchmark: Benchmark) -> None:
        lifecycle.follow_withdrawals(benchmark)

    def archive_parts(self) -> Sequence[Part]:
        return PARTS

    def is_blind(self, benchmark: Benchmark) -> bool:
        return lifecycle.has_open_campaign(benchmark)

    def columns(self, benchmark: Benchmark, systems: list[System]) -> list[Column]:
        return human_columns(benchmark, systems)

    def sample_scores(self, benchmark: Benchmark, column_name: str, systems: Sequence[System]) -> dict[int, Floats]:
        return human_sample_scores(benchmark, column_name, systems)

    def tabs(self) -> list[Tab]:
        return [Tab("Agreement", "agreement"), Tab("Campaigns", "campaigns", "member")]

    def upload_tabs(self) -> list[Tab]:
        return [Tab("Ratings", "add-ratings", "member"), Tab("Preferences", "add-preferences", "member")]

    def rating_links(self, benchmark: Benchmark) -> list[tuple[str, str]]:
        return lifecycle.rating_links(benchmark)

    def add_to_demo(self, benchmark: Benchmark) -> None:
        lifecycle.open_demo_campaign(benchmark)
