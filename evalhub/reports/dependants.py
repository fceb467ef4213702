"""How combinations, suites and frozen copies follow a correction."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Literal

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.columns import HUMAN_PREFIX
from evalhub.benchmarks.corrections.events import (
    BenchmarkDeleted,
    BenchmarkRenamed,
    ColumnChanged,
    ColumnsRenamed,
    Effect,
    Event,
    FieldDeleted,
    ReferencesChanged,
    SignatureRenamed,
    SystemDeleted,
    SystemRestored,
    SystemsRelabelled,
    SystemWithdrawn,
)
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark, System
from evalhub.common.wording import counted
from evalhub.reports.board import Board
from evalhub.reports.models import Combination, Suite, Term
from evalhub.reports.snapshots import Frozen
from evalhub.reports.suites import visible_suites
from metrics.stats.floats import present


def effects_on_combinations(access: Access, event: Event) -> Iterator[Effect]:
    """A combination follows renamed columns, and is never fitted again by itself."""
    if isinstance(event, ColumnsRenamed):
        yield from _following_criteria(access.benchmark, event.names)
    for combination in access.benchmark.combinations.all():
        names = [term.name for term in combination.named_terms]
        criterion = combination.criterion
        blank = Effect(f"The column {combination} goes blank until it is fitted again.")
        match event:
            case BenchmarkDeleted():
                yield Effect(f"The column {combination}, with its fitted weights.")
            case SystemDeleted(system) | SystemWithdrawn(system) if _shares_ratings(access, system, criterion):
                yield Effect(
                    f"The column {combination} keeps its weights, which may rest on the ratings of {system.label}, "
                    "until it is fitted again."
                )
            case ColumnsRenamed(renamed):
                for old in renamed.keys() & names:
                    if new := renamed[old]:
                        yield Effect("", partial(_replace_in_terms, combination, "name", old, new))
                    else:
                        yield blank
            case SignatureRenamed(old, new):
                yield Effect("", partial(_replace_in_terms, combination, "signature", old, new))
            case ColumnChanged(name, gets_new_signature=True) if name in names:
                yield blank
            case ColumnChanged(name) if name in [*names, HUMAN_PREFIX + criterion]:
                yield Effect(f"The column {combination} keeps its weights until it is fitted again.")
            case ReferencesChanged() if any("|refs:" in term.signature for term in combination.named_terms):
                yield blank


def _shares_ratings(access: Access, system: System, criterion: str) -> bool:
    """Whether it and others have such ratings. Withdrawn systems count, since they may have stood at the fit."""
    systems = list(access.benchmark.systems.all())
    for column in kind_of(access.benchmark).columns(access.benchmark, systems):
        if column.name == HUMAN_PREFIX + criterion:
            rated = [present(scores).any() for scores in column.load(None).per_item]
            return bool(rated[systems.index(system)] and sum(rated) > 1)
    return False


def _replace_in_terms(combination: Combination, part: Literal["name", "signature"], old: str, new: str) -> None:
    # Another effect may have changed the terms first.
    combination.refresh_from_db()
    index = Term._fields.index(part)
    for term in combination.terms:
        if term[index] == old:
            term[index] = new
    combination.save(update_fields=["terms"])


def _following_criteria(benchmark: Benchmark, names: Mapping[str, str | None]) -> Iterator[Effect]:
    """A combination is named after the ratings that it was fitted to, and goes with them."""
    moved = {}
    for combination in benchmark.combinations.all():
        old = HUMAN_PREFIX + combination.criterion
        if old not in names:
            continue
        if new := names[old]:
            moved[combination.pk] = new.removeprefix(HUMAN_PREFIX)
            yield Effect(f"The column {combination} becomes combined:{moved[combination.pk]}.")
        else:
            yield Effect(f"The column {combination} goes, since it was fitted to {old}.", combination.delete)

    def rename() -> None:
        # In two steps, since two of them may be swapping their names.
        for key in moved:
            benchmark.combinations.filter(pk=key).update(criterion=f"@{key}")
        for key, criterion in moved.items():
            benchmark.combinations.filter(pk=key).update(criterion=criterion)

    yield Effect("", rename)


def effects_on_suites(access: Access, event: Event) -> Iterator[Effect]:
    """Tracks are matched by the names of systems and columns. A suite is named only to those who see it."""
    visible = visible_suites(access.viewer) if access.viewer else Suite.objects.all()
    for suite in access.benchmark.suites.all():
        title = f"the suite {suite.name}" if visible.filter(pk=suite.pk).exists() else "someone's private suite"
        others = list(suite.benchmarks.exclude(pk=access.benchmark.pk))
        match event:
            case BenchmarkDeleted() if not others:
                yield Effect(f"With its last track goes {title}.", suite.delete)
            case BenchmarkDeleted():
                yield Effect(f"This track leaves {title}, whose overall scores then rest on the others.")
                if not access.benchmark.public and all(other.public for other in others):
                    yield Effect(f"The other tracks are public, so anyone can then see {title}.")
            case SystemRestored(system):
                yield Effect(f"{system.label} returns to this track of {title}.")
                if _is_in_all(others, system.label):
                    yield Effect(f"{system.label} returns to the overall ranking of {title}.")
            case SystemDeleted(system) | SystemWithdrawn(system) if not system.withdrawn:
                yield Effect(f"{system.label} leaves this track of {title}.")
                if _is_in_all(others, system.label):
                    yield Effect(f"{system.label} leaves the overall ranking of {title}.")
            case SystemsRelabelled(relabellings):
                for each in relabellings:
                    if _is_in_all(others, each.label):
                        yield Effect(f"In {title}, {each.system.label} now counts as the other tracks' {each.label}.")
                    elif _is_in_all(others, each.system.label):
                        yield Effect(f"In {title}, {each.label} leaves the overall ranking, as names must match.")
            case ColumnsRenamed(names):
                for name in _shared_columns(others, names.keys() - names.values()):
                    yield Effect(f"There is then no ranking by {name} in {title}, which needs it in every track.")
                for name in _shared_columns(others, names.keys() & names.values()):
                    yield Effect(f"The ranking by {name} in {title} changes with it.")
            case ColumnChanged(name) if _shared_columns(others, [name]):
                yield Effect(f"The ranking by {name} in {title} changes with it.")


def _is_in_all(benchmarks: Collection[Benchmark], label: str) -> bool:
    for benchmark in benchmarks:
        labels = {system.label for system in benchmark.systems.filter(withdrawn=False)}
        if label not in labels:
            return False
    return True


def _shared_columns(benchmarks: Collection[Benchmark], names: Collection[str]) -> list[str]:
    shared = set(names)
    for benchmark in benchmarks:
        shared &= {column.name for column in Board(Access(benchmark)).columns}
    return sorted(shared)


def effects_on_snapshots(access: Access, event: Event) -> Iterator[Effect]:
    """A frozen copy never changes, so these only say what stays in it and which links die."""
    snapshots = access.benchmark.snapshots
    match event:
        case BenchmarkDeleted() if count := snapshots.count():
            yield Effect(f"{counted(count, 'frozen leaderboard')}. Whoever cited one is left with a dead link.")
        case BenchmarkRenamed() if count := snapshots.count():
            yield Effect(f"So do those of {counted(count, 'frozen leaderboard')}, which may have been cited.")
        case SystemDeleted(system) | SystemWithdrawn(system):
            yield from _still_showing(access, "systems", [system.label])
        case SystemsRelabelled(relabellings):
            yield from _still_showing(access, "systems", [each.system.label for each in relabellings])
        case ColumnsRenamed(names):
            yield from _still_showing(access, "columns", names)
        case ColumnChanged(name):
            yield from _still_showing(access, "columns", [name])


def _still_showing(access: Access, part: Literal["systems", "columns"], names: Collection[str]) -> Iterator[Effect]:
    documents = [Frozen(snapshot).document() for snapshot in access.benchmark.snapshots.all()]
    for name in names:
        if count := sum(name in document[part] for document in documents):
            yield Effect(f"{name} stays as it was in {counted(count, 'frozen leaderboard')}.")


def effects_on_cache(access: Access, event: Event) -> Iterator[Effect]:
    """Stored pieces of reports quote a system's texts and a field's values."""
    if isinstance(event, SystemDeleted | FieldDeleted):
        yield Effect("", access.benchmark.report_parts.all().delete)
