"""What a design would take and look like, before anything is stored."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction

from annotation.campaigns.schedule import DraftScreen, draft_screens
from annotation.campaigns.selection import Selection, select
from annotation.design import Design
from annotation.screens.content import PREVIEWED, ShownScreen, contexts_of, shown_screen
from evalhub.benchmarks.access import references_are_secret
from evalhub.benchmarks.inspections import inspections_of
from evalhub.benchmarks.models import Benchmark
from evalhub.common.wording import counted
from metrics.pieces import word_spans

# The screens of so many items are drafted, and stand for those of all.
_SAMPLED_ITEMS = 200
_WORDS_PER_SECOND = 3.5

# By the item's position.
_Contexts = Mapping[int, Mapping[str, str]]


@dataclass
class Estimate:
    """The work that a design asks of raters."""

    items: int
    systems: int
    # Screens to be answered, with every rater counted, and checks apart.
    ratings: int
    checks: int
    hours: float
    summary: str
    # For a preview.
    samples: list[ShownScreen]


@transaction.atomic
def estimate(benchmark: Benchmark, design: Design) -> Estimate:
    """It refuses what opening the campaign would refuse."""
    selection = select(benchmark, design)
    sampled = selection.positions[:_SAMPLED_ITEMS]
    depths = {system.pk: len(sampled) for system in selection.systems}
    screens = draft_screens(design, sampled, before={}, after=depths).screens
    contexts = contexts_of(benchmark.pk, design, sampled)
    reveals_references = references_are_secret(benchmark) and _shows_references(benchmark, design, selection)
    # Including the reference has stored it as a system.
    transaction.set_rollback(True)

    items = len(selection.positions)
    systems = len(selection.systems)
    ratings = round(len(screens) * items / len(sampled)) * design.raters_per_output
    if design.budget:
        ratings = min(ratings, design.budget)
    checks = design.checks_among(ratings)
    seconds = _seconds_per_screen(design, screens, contexts)
    hours = (ratings + checks) * seconds / 3600

    summary = (
        f"{'At most' if design.is_race else 'About'} {counted(ratings, 'rating')} and {counted(checks, 'check')}, "
        f"on {counted(items, 'item')} and {counted(systems, 'system')}: "
        f"roughly {_duration(hours)} of work, at {seconds:.0f} seconds a screen."
    )
    if design.items and design.items > items:
        summary += f" The systems have only {counted(items, 'item')} in common."
    if reveals_references:
        summary += " Raters will read the hidden references, so keep the link from submitters."
    if design.quota:
        raters = max(math.ceil((ratings + checks) / design.quota), design.raters_per_output)
        summary += f" That takes {counted(raters, 'rater')}, for up to {design.quota * seconds / 60:.0f} minutes each."
    return Estimate(items, systems, ratings, checks, hours, summary, _samples(design, screens, contexts))


def _shows_references(benchmark: Benchmark, design: Design, selection: Selection) -> bool:
    """As context, as a system, or as outputs that copy them."""
    if "reference" in design.contexts or any(system.is_reference for system in selection.systems):
        return True
    inspections = inspections_of(benchmark, selection.systems)
    return any(each.copied_items(benchmark.item_count)[selection.positions].any() for each in inspections)


def _seconds_per_screen(design: Design, screens: list[DraftScreen], contexts: _Contexts) -> float:
    words = 0
    for screen in screens:
        texts = [*screen.outputs, *contexts[screen.position].values()]
        words += sum(len(word_spans(text)) for text in texts)
    reading = words / max(len(screens), 1) / _WORDS_PER_SECOND
    answering = len(design.rubrics) * design.rating_protocol.seconds_per_question
    return reading + answering


def _duration(hours: float) -> str:
    if hours >= 1:
        return f"{hours:,.1f} hours"
    return counted(max(round(60 * hours), 1), "minute")


def _samples(design: Design, screens: list[DraftScreen], contexts: _Contexts) -> list[ShownScreen]:
    """They are spread out, since neighbouring screens are of one item."""
    step = max(len(screens) // PREVIEWED, 1)
    return [
        shown_screen(design, f"sample-{index}", list(screen.outputs), contexts[screen.position])
        for index, screen in enumerate(screens[::step][:PREVIEWED])
    ]
