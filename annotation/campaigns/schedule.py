"""Turning a design into screens: all at once, when a system joins, or round by round."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from random import Random
from typing import NamedTuple

from django.db.models import Count

from annotation.campaigns.lineups import OutputsByText, OutputText, by_text, lineups, one_per_system
from annotation.design import Design
from annotation.models import Assignment, Campaign, Preference, Schedule, Screen
from annotation.protocols.comparisons import TIE
from annotation.screens.queries import mark_changed
from annotation.screens.records import record
from annotation.screens.slots import rewind
from evalhub.benchmarks.models import Output, System
from evalhub.common.bulk import insert_rows
from metrics.errors import InputError

# An item's screens get random places in a range of its own, so that a system that joins later mixes in among them.
_PLACES_PER_ITEM = 1 << 24
_ITEMS_AT_ONCE = 2000

# For each system's key, on how many of the schedule's first items it has screens.
Depths = Mapping[int, int]


class DraftScreen(NamedTuple):
    """A screen that is not stored yet."""

    position: int
    place: int
    outputs: OutputsByText


@dataclass
class Draft:
    """What a change of depths adds to a campaign, before it is stored."""

    screens: list[DraftScreen] = field(default_factory=list)
    # By their keys: stored screens whose very texts further outputs have.
    joined: dict[int, Screen] = field(default_factory=dict)
    # Pairs of outputs with one text, which tie without anyone being asked, and the place of each.
    ties: dict[tuple[int, int], int] = field(default_factory=dict)


def draw_positions(design: Design, systems: Sequence[System]) -> list[int]:
    """Items that all the systems cover, in a random order: whenever rating stops, they have met the same ones."""
    covered = Output.objects.filter(system__in=systems).values("position").annotate(by=Count("system", distinct=True))
    shared = list(covered.filter(by=len(systems)).order_by("position").values_list("position", flat=True))
    if not shared:
        raise InputError("These systems have no item in common.")
    count = min(design.items, len(shared)) if design.items else len(shared)
    return Random(design.seed).sample(shared, count)


def draft_screens(
    design: Design, positions: Sequence[int], before: Depths, after: Depths, campaign: Campaign | None = None
) -> Draft:
    """What takes each system from its first `before` items to its first `after`."""
    growing = [system for system in after if after[system] > before.get(system, 0)]
    start = min((before.get(system, 0) for system in growing), default=0)
    stop = max((after[system] for system in growing), default=0)
    chosen = positions[start:stop]
    # The seed has the systems' indices, and not their keys, which differ from one database to the next.
    growing_indices = [index for index, system in enumerate(sorted(after)) if system in growing]
    stored = _stored_screens(campaign, chosen) if campaign and before else {}

    draft = Draft()
    for index, outputs in enumerate(_outputs_by_item(list(after), chosen), start):
        rng = Random(f"{design.seed} {index} {growing_indices}")
        position = positions[index]
        places = range(index * _PLACES_PER_ITEM, (index + 1) * _PLACES_PER_ITEM)
        item = _ItemDraft(draft, outputs, stored.get(position, []))
        if design.draws_one_sample:
            outputs = one_per_system(outputs, rng)
        old = [output for output in outputs if index < before.get(output.system, 0)]
        new = [output for output in outputs if before.get(output.system, 0) <= index < after[output.system]]
        for lineup in lineups(new, old, design.lineup_size, rng):
            groups = by_text(lineup)
            if design.rating_protocol.compares:
                item.add_ties(groups, rng.choice(places))
            if len(groups) >= design.rating_protocol.fewest_texts:
                item.add_screen(groups)
        for place, groups in zip(rng.sample(places, len(item.screens)), item.screens.values(), strict=True):
            draft.screens.append(DraftScreen(position, place, groups))
    return draft


class _ItemDraft:
    """One item's screens, so that no set of texts is asked twice."""

    def __init__(self, draft: Draft, outputs: Iterable[OutputText], stored: Iterable[Screen]) -> None:
        self.draft = draft
        self.text_of = {output.output: output.text for output in outputs}
        # Both by their texts.
        self.stored = {frozenset(self.text_of[group[0]] for group in screen.outputs): screen for screen in stored}
        self.screens: dict[frozenset[str], OutputsByText] = {}

    def add_ties(self, groups: OutputsByText, place: int) -> None:
        for group in groups.values():
            for pair in combinations(sorted(group), 2):
                self.draft.ties[pair] = place

    def add_screen(self, groups: OutputsByText) -> None:
        texts = frozenset(groups)
        if stored := self.stored.get(texts):
            stored.outputs = [sorted({*group, *groups[self.text_of[group[0]]]}) for group in stored.outputs]
            self.draft.joined[stored.pk] = stored
            return
        screen = self.screens.setdefault(texts, {})
        for text, group in groups.items():
            screen[text] = sorted({*screen.get(text, ()), *group})


def _batches(positions: Sequence[int]) -> Iterator[Sequence[int]]:
    for start in range(0, len(positions), _ITEMS_AT_ONCE):
        yield positions[start : start + _ITEMS_AT_ONCE]


def _stored_screens(campaign: Campaign, positions: Sequence[int]) -> dict[int, list[Screen]]:
    stored: dict[int, list[Screen]] = {}
    for batch in _batches(positions):
        for screen in campaign.screens.filter(position__in=batch):
            stored.setdefault(screen.position, []).append(screen)
    return stored


def _outputs_by_item(systems: Sequence[int], positions: Sequence[int]) -> Iterator[list[OutputText]]:
    for batch in _batches(positions):
        found: dict[int, list[OutputText]] = {position: [] for position in batch}
        outputs = Output.objects.filter(system__in=systems, position__in=batch).order_by("pk")
        for position, output, system, text in outputs.values_list("position", "pk", "system", "text"):
            found[position].append(OutputText(output, system, text))
        yield from found.values()


def depths_of(schedule: Schedule) -> dict[int, int]:
    """The stored Depths, whose keys JSON has turned into text."""
    return {int(system): depth for system, depth in schedule.depths.items()}


def store_screens(campaign: Campaign, schedule: Schedule, depths: Depths, draft: Draft) -> None:
    """Store a draft, and the depths that it reaches. The campaign must be locked, or new."""
    slots = campaign.design.raters_per_output
    screens = (
        (campaign.pk, screen.position, screen.place, json.dumps(list(screen.outputs.values())), slots)
        for screen in draft.screens
    )
    insert_rows(Screen, ["campaign_id", "position", "place", "outputs", "free"], screens)
    _store_ties(campaign, draft)
    for screen in draft.joined.values():
        screen.save(update_fields=["outputs"])
        for assignment in Assignment.objects.filter(screen=screen, finished__isnull=False):
            record(campaign, assignment, screen.outputs, replacing=True)
    if draft.joined or draft.ties:
        mark_changed(campaign.pool_id)
    if draft.screens:
        rewind(campaign.pool_id, min(screen.place for screen in draft.screens))
    schedule.depths = {str(system): depth for system, depth in depths.items()}
    schedule.save(update_fields=["depths"])
    if campaign.systems.filter(withdrawn=True).exists():
        shelve_screens(campaign)


def _store_ties(campaign: Campaign, draft: Draft) -> None:
    shared = True
    rows = (
        (criterion, first, second, place, TIE, shared)
        for criterion in campaign.criterion_keys.values()
        for (first, second), place in draft.ties.items()
    )
    insert_rows(Preference, ["criterion_id", "first_id", "second_id", "tie_place", "score", "shared"], rows)


def shelve_screens(campaign: Campaign) -> None:
    """Put aside the screens that say nothing of systems still standing, and bring the others back."""
    withdrawn_systems = campaign.systems.filter(withdrawn=True)
    withdrawn = set(Output.objects.filter(system__in=withdrawn_systems).values_list("pk", flat=True))
    changed = []
    for screen in campaign.screens.only("campaign", "outputs", "shelved"):
        texts_standing = sum(not withdrawn.issuperset(group) for group in screen.outputs)
        shelved = texts_standing < campaign.design.rating_protocol.fewest_texts
        if screen.shelved != shelved:
            screen.shelved = shelved
            changed.append(screen)
    Screen.objects.bulk_update(changed, ["shelved"], batch_size=_ITEMS_AT_ONCE)
    if any(not screen.shelved for screen in changed):
        rewind(campaign.pool_id, 0)
