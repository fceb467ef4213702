"""Renaming and deleting benchmarks and systems."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db import connection

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.changes import set_withdrawn
from evalhub.benchmarks.corrections.correctable import Correctable, CorrectableSource
from evalhub.benchmarks.corrections.events import (
    BenchmarkDeleted,
    BenchmarkRenamed,
    Effect,
    Relabelling,
    SystemDeleted,
    SystemRestored,
    SystemsRelabelled,
    SystemWithdrawn,
    consequences,
)
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.forms import SystemForm
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark, Output, System
from evalhub.benchmarks.names import check_address_name, check_new_name, check_system_name
from evalhub.benchmarks.texts import SystemFinder
from evalhub.common.wording import counted
from evalhub.jobs.control import wake_worker
from metrics.errors import InputError


def plan_benchmark_rename(access: Access, *, name: str) -> Correction:
    """A change of case alone is allowed, though the new name then counts as taken."""
    benchmark = access.benchmark
    correction = Correction(f"the benchmark {benchmark}")
    if name == benchmark.name:
        return correction
    if name.lower() == benchmark.name.lower():
        check_address_name(name, "benchmark")
    else:
        check_new_name(name)

    def rename() -> None:
        benchmark.name = name
        benchmark.save(update_fields=["name"])

    sentence = f"{benchmark} becomes {name}. Its pages and endpoints move, and their old addresses stop working."
    correction.effects = [Effect(sentence, rename), *consequences(access, BenchmarkRenamed(name))]
    return correction


def plan_benchmark_deletion(access: Access) -> Correction:
    """Its preview counts all that goes with the benchmark."""
    benchmark = access.benchmark
    effects = [Effect(f"{kind_of(benchmark).describe_data(benchmark)}.")]
    if systems := list(benchmark.systems.all()):
        effects.append(Effect(f"{counted(len(systems), 'system')}."))

    def delete() -> None:
        _delete_outputs(systems)
        Benchmark.objects.filter(pk=benchmark.pk).delete()

    return Correction(f"the benchmark {benchmark}", effects + consequences(access, BenchmarkDeleted()), delete)


def _delete_outputs(systems: Sequence[System]) -> None:
    keys = [system.pk for system in systems]
    # Locked first, so that no worker stores a score for one of them from here on.
    list(System.objects.filter(pk__in=keys).select_for_update().values_list("pk"))
    # Django would load every output to look for its ratings.
    with connection.cursor() as cursor:
        cursor.executemany(f"DELETE FROM {Output._meta.db_table} WHERE system_id = %s", [[key] for key in keys])


def _check_not_baseline(system: System) -> None:
    kind = kind_of(system.benchmark)
    if kind.is_baseline(system):
        raise InputError(f"The {kind.baseline_name} keeps its name, and goes only with its benchmark.")


def _versions(benchmark: Benchmark, name: str) -> list[System]:
    return list(benchmark.systems.filter(name=name).order_by("version"))


def _numbered(versions: Sequence[System], name: str) -> list[Relabelling]:
    """What makes these the versions 1, 2 and so on of that name."""
    wanted = [Relabelling(system, name, version) for version, system in enumerate(versions, 1)]
    return [each for each in wanted if each.label != each.system.label]


def _relabelling_effects(access: Access, relabellings: Sequence[Relabelling]) -> list[Effect]:
    if not relabellings:
        return []
    effects = [Effect(f"{each.system.label} becomes {each.label}.") for each in relabellings]
    effects.append(Effect("Files of ratings and scores that you import from now on must use the new names."))
    return effects + consequences(access, SystemsRelabelled(relabellings))


def _relabel(relabellings: Sequence[Relabelling]) -> None:
    """In this order, no label is ever taken twice: versions only move down, or to another name's end."""
    for each in relabellings:
        System.objects.filter(pk=each.system.pk).update(name=each.name, version=each.version)


def plan_system_edit(
    access: Access,
    system: System,
    *,
    name: str | None = None,
    description: str | None = None,
    withdrawn: bool | None = None,
    only_this_version: bool = False,
    new_version: bool = False,
) -> Correction:
    """A new name is for all the system's versions, unless `only_this_version`. With `new_version` it may be taken."""
    relabellings = []
    if name is not None and name.strip() != system.name:
        relabellings = _renaming(
            access.benchmark, system, name.strip(), only_this_version=only_this_version, new_version=new_version
        )
    effects = _relabelling_effects(access, relabellings)
    if description is not None and description != system.description:
        describe = partial(System.objects.filter(pk=system.pk).update, description=description)
        effects.append(Effect(f"The description of {system.label} changes.", describe))
    if withdrawn is not None and withdrawn != system.withdrawn:
        sentence = f"{system.label} {'leaves' if withdrawn else 'returns to'} the reports."
        effects.append(Effect(sentence, lambda: wake_worker(set_withdrawn(access.benchmark, system.pk, withdrawn))))
        effects += consequences(access, SystemWithdrawn(system) if withdrawn else SystemRestored(system))
    return Correction(f"the system {system}", effects, partial(_relabel, relabellings))


def _renaming(
    benchmark: Benchmark, system: System, name: str, *, only_this_version: bool, new_version: bool
) -> list[Relabelling]:
    _check_not_baseline(system)
    if not name:
        raise InputError("A system needs a name.")
    check_system_name(name)
    versions = _versions(benchmark, system.name)
    moving = [system] if only_this_version else versions
    staying = [each for each in versions if each not in moving]

    namesakes = _versions(benchmark, name)
    if namesakes and not new_version:
        raise InputError(
            f"There is already a system {name!r}. Choose another name, or ask for this to be its next version."
        )
    for other in namesakes:
        _check_not_baseline(other)
        if other.digest in {each.digest for each in moving}:
            raise InputError(f"{other.label} already has these very outputs. Delete one of the two instead.")
    teams = {each.submitter_id for each in [*namesakes, *moving]} - {None}
    if len(teams) > 1:
        raise InputError("The versions of a system cannot belong to different submitters.")
    return _numbered([*namesakes, *moving], name) + _numbered(staying, system.name)


def plan_system_deletion(access: Access, system: System) -> Correction:
    """One version goes, and the later ones move down."""
    _check_not_baseline(system)
    outputs = kind_of(access.benchmark).describe_outputs(system)
    effects = [Effect(f"{outputs}, with the scores."), *consequences(access, SystemDeleted(system))]
    if system.submitter and access.benchmark.quota is not None:
        effects.append(Effect(f"{system.submitter} gets this submission back."))
    others = [each for each in _versions(access.benchmark, system.name) if each != system]
    relabellings = _numbered(others, system.name)

    def delete() -> None:
        _delete_outputs([system])
        System.objects.filter(pk=system.pk).delete()
        _relabel(relabellings)

    return Correction(f"the system {system}", effects + _relabelling_effects(access, relabellings), delete)


SYSTEMS = Correctable(
    noun="system",
    rows=lambda benchmark: benchmark.systems.all(),
    find=lambda benchmark, name: SystemFinder(benchmark).find(name),
    list_page="systems",
    plan_deletion=plan_system_deletion,
    plan_edit=plan_system_edit,
    edit_form=SystemForm,
    edited_by="owner",
    benchmarks="any",
)


class Systems(CorrectableSource):
    """The extension that lets every kind's systems be edited and deleted."""

    def correctables(self) -> Sequence[Correctable[Any]]:
        return [SYSTEMS]
