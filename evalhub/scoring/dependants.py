"""How columns follow the systems, the models, the references and the item fields that they rest on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.events import (
    BenchmarkDeleted,
    ColumnChanged,
    Effect,
    Event,
    FieldDeleted,
    FieldRenamed,
    FieldsChanged,
    ModelDeleted,
    ModelRenamed,
    ReferencesChanged,
    SystemDeleted,
    SystemsRelabelled,
    consequences,
)
from evalhub.benchmarks.models import System
from evalhub.benchmarks.own_models import options_naming, renamed_pins
from evalhub.common.wording import counted
from evalhub.jobs.models import State
from evalhub.scoring.corrections import column_deletion_effects, signature_effects
from evalhub.scoring.field_options import FIELD_OPTIONS, columns_reading, options_reading, signature_part
from evalhub.scoring.imported import cells_of, outdated_systems
from evalhub.scoring.models import MetricColumn, Score
from metrics.errors import InputError

# The option by which a metric names another system.
_BASELINE = "baseline"


def effects_on_columns(access: Access, event: Event) -> Iterator[Effect]:
    """What a correction of something else does to the benchmark's columns and their scores."""
    yield from _following_fields(access, event)
    for column in access.benchmark.columns.all():
        match event:
            case SystemDeleted(system) if _compares_with(column, system):
                yield from column_deletion_effects(access, column, f"The column {column}, whose baseline it is.")
            case SystemDeleted(system) if column.is_imported and not column.scores().exclude(system=system).exists():
                yield from _imported_scores(column, column.scores())
                yield from column_deletion_effects(
                    access, column, f"The column {column}, which scores no other system."
                )
            case SystemDeleted(system) if column.is_imported:
                yield from _imported_scores(column, column.scores().filter(system=system))
            case BenchmarkDeleted() if column.is_imported:
                yield from _imported_scores(column, column.scores())
            case SystemsRelabelled(relabellings):
                for each in relabellings:
                    if _compares_with(column, each.system):
                        yield Effect(f"The column {column} keeps its baseline, under the name {each.label}.")
                        yield from _renaming(access, column, [_BASELINE], column.options[_BASELINE], each.label)
            case ModelDeleted(name) if options_naming(column.options, name):
                yield from column_deletion_effects(access, column, f"The column {column}, which uses it.")
            case ModelRenamed(old, new, folder) if options := options_naming(column.options, old):
                yield Effect(f"The column {column} keeps its scores, and its signature gets the new name.")
                yield from _renaming(access, column, options, old, new, folder)
            case ReferencesChanged(digest) if outdated_systems(access.benchmark, column, digest):
                yield Effect(f"The imported scores of {column} stay, and are marked as being for earlier references.")


def _imported_scores(column: MetricColumn, scores: Iterable[Score]) -> Iterator[Effect]:
    """Unlike ours, they cannot be computed again."""
    if count := sum(len(cells_of(score)) for score in scores):
        yield Effect(f"{counted(count, 'imported score')} of {column}.")


def _following_fields(access: Access, event: Event) -> Iterator[Effect]:
    benchmark = access.benchmark
    match event:
        case FieldsChanged(names):
            for column in columns_reading(benchmark, names):
                _check_not_being_scored(column)
                sentence = f"The column {column} reads the new values, and is computed again for every system."
                # Checked again when the upload is stored, since no lock is held while it is planned.
                yield Effect(sentence, partial(_check_not_being_scored, column))
                yield from consequences(access, ColumnChanged(column.name))
            yield Effect("", partial(_delete_scores_reading, access, names))
        case FieldRenamed(old, new):
            for column in columns_reading(benchmark, [old]):
                _check_not_being_scored(column)
                yield Effect(f"The column {column} keeps its scores, and its signature gets the new name.")
                yield from _renaming(access, column, options_reading(column, old), old, new)
            yield Effect("", partial(_delete_scores_reading, access, [old]))
        case FieldDeleted(name):
            for column in columns_reading(benchmark, [name]):
                yield from column_deletion_effects(access, column, f"The column {column}, which reads it.")
            yield Effect("", partial(_delete_scores_reading, access, [name]))


def _check_not_being_scored(column: MetricColumn) -> None:
    """A job that has begun holds the old fields, and would go on storing scores for them."""
    if column.jobs.filter(state=State.RUNNING).exists():
        raise InputError(f"The column {column} reads this field, and is being scored. Wait for its job, or cancel it.")


def _delete_scores_reading(access: Access, fields: Sequence[str]) -> None:
    """Also those under a column's earlier options, which would come back with these."""
    scores = Score.objects.filter(system__benchmark=access.benchmark)
    parts = [signature_part(option, field) for option in FIELD_OPTIONS for field in fields]
    # Compared here, since SQLite would ignore the case of a field's name.
    signatures = set(scores.values_list("signature", flat=True))
    stale = [signature for signature in signatures if any(part in signature for part in parts)]
    scores.filter(signature__in=stale).delete()


def _compares_with(column: MetricColumn, system: System) -> bool:
    return str(column.options.get(_BASELINE, "")).removesuffix("@v1") == system.label


def _renaming(
    access: Access, column: MetricColumn, options: list[str], old: str, new: str, folder: str = ""
) -> list[Effect]:
    """The options, pins and signature get the new name, so that nothing has to be scored again."""
    signature = column.signature
    for option in options:
        signature = signature.replace(f"|{option}:{old}@", f"|{option}:{new}@")
        signature = signature.replace(f"|{option}:{old}|", f"|{option}:{new}|")
    rename = partial(
        MetricColumn.objects.filter(pk=column.pk).update,
        options=column.options | dict.fromkeys(options, folder or new),
        pins=renamed_pins(column.pins, options, new),
    )
    return [Effect("", rename), *signature_effects(access, column, signature)]
