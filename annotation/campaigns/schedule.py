"""Turning a design into tasks: all at once, when a system joins, or round by round."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from random import Random

from django.db.models import Count

from annotation.campaigns.design import Design
from annotation.campaigns.lineups import Text, by_text, lineups, one_per_system
from annotation.models import Assignment, Campaign, Preference, Rater, Schedule, Task
from annotation.rating.queries import mark_changed
from annotation.rating.records import record
from evalhub.benchmarks.models import Output, System
from evalhub.common.bulk import insert_rows
from metrics.errors import InputError

_PLACES_PER_ITEM = 1 << 24
_ITEMS_AT_ONCE = 2000


@dataclass
class Draft:
    """Tasks that are not stored yet. A screen is the outputs of each of its texts."""

    screens: list[tuple[int, int, dict[str, list[int]]]] = field(default_factory=list)
    # Stored tasks whose very texts further outputs have.
    joined: dict[int, Task] = field(default_factory=dict)
    # Pairs of outputs with one text, which tie without anyone being asked, and the place of each.
    ties: dict[tuple[int, int], int] = field(default_factory=dict)


def draw_positions(design: Design, systems: Sequence[System]) -> list[int]:
    """Items that all the systems cover, in a random order: whenever rating stops, they have met the same ones."""
    covered = Output.objects.filter(system__in=systems).values("position").annotate(by=Count("system", distinct=True))
    shared = list(covered.filter(by=len(systems)).order_by("position").values_list("position", flat=True))
    if not shared:
        raise InputError("These systems have no item in common.")
    return Random(design.seed).sample(shared, min(design.items or len(shared), len(shared)))


def _outputs_by_item(systems: Sequence[int], positions: Sequence[int]) -> Iterator[list[Text]]:
    for start in range(0, len(positions), _ITEMS_AT_ONCE):
        found: dict[int, list[Text]] = {position: [] for position in positions[start : start + _ITEMS_AT_ONCE]}
        outputs = Output.objects.filter(system__in=systems, position__in=list(found)).order_by("pk")
        for position, *text in outputs.values_list("position", "pk", "system", "text"):
            found[position].append(Text(*text))  # type: ignore[arg-type]
        yield from found.values()


def draft_tasks(
    design: Design,
    positions: Sequence[int],
    before: Mapping[int, int],
    after: Mapping[int, int],
    campaign: Campaign | None = None,
) -> Draft:
    """What takes each system from its first `before` items to its first `after`."""
    growing = [system for system in after if after[system] > before.get(system, 0)]
    first = min((before.get(system, 0) for system in growing), default=0)
    chosen, draft = positions[first : max((after[system] for system in growing), default=0)], Draft()
    # Not their keys, which differ from one database to the next.
    seats = [seat for seat, system in enumerate(sorted(after)) if system in growing]
    stored: dict[int, list[Task]] = {}
    for start in range(0, len(chosen) if campaign and before else 0, _ITEMS_AT_ONCE):
        for task in Task.objects.filter(campaign=campaign, position__in=chosen[start : start + _ITEMS_AT_ONCE]):
            stored.setdefault(task.position, []).append(task)
    for rank, outputs in enumerate(_outputs_by_item(list(after), chosen), first):
        rng, position = Random(f"{design.seed} {rank} {seats}"), positions[rank]
        span = range(rank * _PLACES_PER_ITEM, (rank + 1) * _PLACES_PER_ITEM)
        text_of = {text.output: text.text for text in outputs}
        tasks = {frozenset(text_of[group[0]] for group in task.outputs): task for task in stored.get(position, ())}
        if design.asking.compares or design.goal == "find-best":
            outputs = one_per_system(outputs, rng)
        old = [text for text in outputs if rank < before.get(text.system, 0)]
        new = [text for text in outputs if before.get(text.system, 0) <= rank < after[text.system]]
        screens: dict[frozenset[str], dict[str, list[int]]] = {}
        for groups in map(by_text, lineups(new, old, design.lineup_size, rng)):
            if design.asking.compares:
                twins = [pair for group in groups.values() for pair in combinations(sorted(group), 2)]
                draft.ties |= dict.fromkeys(twins, rng.choice(span))
                if len(groups) == 1:
                    continue
            if known := tasks.get(frozenset(groups)):
                known.outputs = [sorted({*group, *groups[text_of[group[0]]]}) for group in known.outputs]
                draft.joined[known.pk] = known
            else:
                screen = screens.setdefault(frozenset(groups), {})
                screen |= {text: sorted({*screen.get(text, ()), *group}) for text, group in groups.items()}
        places = rng.sample(span, len(screens))
        draft.screens += [(position, place, screen) for place, screen in zip(places, screens.values(), strict=True)]
    return draft


def depths_of(schedule: Schedule) -> dict[int, int]:
    return {int(system): depth for system, depth in schedule.depths.items()}


def store_tasks(campaign: Campaign, schedule: Schedule, depths: Mapping[int, int], draft: Draft) -> None:
    slots = campaign.design.raters_per_output
    rows = ((campaign.pk, at, place, json.dumps(list(screen.values())), slots) for at, place, screen in draft.screens)
    insert_rows(Task, ["campaign_id", "position", "place", "outputs", "free"], rows)
    criteria = campaign.criterion_keys.values()
    ties = ((criterion, *pair, place, 0.5, True) for criterion in criteria for pair, place in draft.ties.items())
    insert_rows(Preference, ["criterion_id", "first_id", "second_id", "tie_place", "score", "shared"], ties)
    for task in draft.joined.values():
        task.save(update_fields=["outputs"])
        for assignment in Assignment.objects.filter(task=task, finished__isnull=False):
            record(campaign, assignment, task.outputs, replacing=True)
    if draft.joined or draft.ties:
        mark_changed(campaign.pool_id)
    if draft.screens:
        rewind(campaign.pool_id, min(place for _, place, _ in draft.screens))
    schedule.depths = {str(system): depth for system, depth in depths.items()}
    schedule.save(update_fields=["depths"])
    if campaign.systems.filter(withdrawn=True).exists():
        shelve_tasks(campaign)


def shelve_tasks(campaign: Campaign) -> None:
    """Put aside the screens that say nothing of systems still standing, and bring the others back."""
    gone = set(Output.objects.filter(system__in=campaign.systems.filter(withdrawn=True)).values_list("pk", flat=True))
    needed, changed = 2 if campaign.design.asking.compares else 1, []
    for task in campaign.tasks.only("outputs", "shelved"):
        if task.shelved != (shelved := sum(not gone.issuperset(group) for group in task.outputs) < needed):
            task.shelved = shelved
            changed.append(task)
    Task.objects.bulk_update(changed, ["shelved"], _ITEMS_AT_ONCE)
    if not all(task.shelved for task in changed):
        rewind(campaign.pool_id, 0)


def rewind(pool: int, place: int) -> None:
    """A slot has opened at this place, which raters may already have passed."""
    Rater.objects.filter(pool=pool, place__gt=place).update(place=place)
