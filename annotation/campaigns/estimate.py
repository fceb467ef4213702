"""What a design would take and look like, before anything is stored."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from annotation.campaigns.design import Design
from annotation.campaigns.lifecycle import cast_of
from annotation.campaigns.schedule import draft_tasks
from annotation.rating.screens import PREVIEWED, contexts_of, screen
from evalhub.benchmarks.inspections import inspections_of
from evalhub.benchmarks.models import Benchmark
from evalhub.common.wording import counted
from metrics.pieces import word_spans

_SAMPLED_ITEMS = 200
_WORDS_PER_SECOND = 3.5


@dataclass
class Estimate:
    items: int
    systems: int
    # Screens to be answered, with every rater counted, and checks apart.
    ratings: int
    checks: int
    hours: float
    summary: str
    samples: list[dict[str, Any]]


@transaction.atomic
def estimate(benchmark: Benchmark, design: Design) -> Estimate:
    cast = cast_of(benchmark, design)
    sampled = cast.positions[:_SAMPLED_ITEMS]
    screens = draft_tasks(design, sampled, {}, {system.pk: len(sampled) for system in cast.systems}).screens
    contexts = contexts_of(benchmark.pk, design, sampled)
    inspections = inspections_of(benchmark, cast.systems)
    copied = any(each.copied_items(benchmark.item_count)[cast.positions].any() for each in inspections)
    references_hidden = benchmark.hide_references or benchmark.is_shared_task
    # Including the reference has stored it as a system.
    transaction.set_rollback(True)

    ratings = round(len(screens) * len(cast.positions) / len(sampled)) * design.raters_per_output
    ratings = min(ratings, design.budget or ratings)
    checks = ratings // (design.check_every - 1) if design.check_every else 0
    words = sum(len(word_spans(text)) for at, _, texts in screens for text in (*texts, *contexts[at].values()))
    seconds = (
        words / max(len(screens), 1) / _WORDS_PER_SECOND + len(design.rubrics) * design.asking.seconds_per_question
    )
    hours = (ratings + checks) * seconds / 3600
    duration = f"{hours:,.1f} hours" if hours >= 1 else counted(max(round(60 * hours), 1), "minute")
    summary = (
        f"{'At most' if design.goal == 'find-best' else 'About'} {counted(ratings, 'rating')} and "
        f"{counted(checks, 'check')}, on {counted(len(cast.positions), 'item')} and "
        f"{counted(len(cast.systems), 'system')}: roughly {duration} of work, at {seconds:.0f} seconds a screen."
    )
    if design.items and design.items > len(cast.positions):
        summary += f" The systems have only {counted(len(cast.positions), 'item')} in common."
    shown = "reference" in design.contexts or copied or any(system.is_reference for system in cast.systems)
    if shown and references_hidden:
        summary += " Raters will read the hidden references, so keep the link from submitters."
    if design.quota:
        raters = max(-(-(ratings + checks) // design.quota), design.raters_per_output)
        summary += f" That takes {counted(raters, 'rater')}, for up to {design.quota * seconds / 60:.0f} minutes each."
    samples = [
        screen(design, f"sample-{index}", list(texts), contexts[at])
        for index, (at, _, texts) in enumerate(screens[:: max(len(screens) // PREVIEWED, 1)][:PREVIEWED])
    ]
    return Estimate(len(cast.positions), len(cast.systems), ratings, checks, hours, summary, samples)
