"""Editing and deleting columns, and correcting one imported score."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.correctable import Correctable
from evalhub.benchmarks.corrections.events import ColumnChanged, ColumnsRenamed, Effect, SignatureRenamed, consequences
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.own_models import check_chosen, with_own_folders
from evalhub.benchmarks.texts import SystemFinder
from evalhub.common.wording import better_end, counted
from evalhub.jobs.models import ACTIVE
from evalhub.readers.numbers import size_problem
from evalhub.readers.strays import find_strays, lies_apart
from evalhub.scoring.columns import check_column_name, check_new_signature, find_column, stored_options
from evalhub.scoring.forms import edit_column_form
from evalhub.scoring.imported import (
    WHOLE_SYSTEM,
    cells_of,
    imported_signature,
    keep_outliers_advice,
    store_cells,
    usual_scores,
    without_stated_mean,
)
from evalhub.scoring.models import MetricColumn, Score
from evalhub.scoring.queueing import stop_scoring
from metrics.errors import InputError
from metrics.registry import create_metric


def _update(column: MetricColumn, **fields: Any) -> None:
    """Change the row, and the object that later effects of the same correction still read."""
    MetricColumn.objects.filter(pk=column.pk).update(**fields)
    vars(column).update(fields)


def signature_effects(access: Access, column: MetricColumn, signature: str) -> list[Effect]:
    """The column's scores move to a signature that differs only in a name."""

    def move() -> None:
        Score.objects.filter(system__benchmark=access.benchmark, signature=signature).delete()
        column.scores().update(signature=signature)
        _update(column, signature=signature)

    if signature == column.signature:
        return []
    return [Effect("", move), *consequences(access, SignatureRenamed(column.signature, signature))]


def plan_column_edit(
    access: Access,
    column: MetricColumn,
    *,
    name: str | None = None,
    options: Mapping[str, Any] | None = None,
    higher_is_better: bool | None = None,
    uses_references: bool | None = None,
) -> Correction:
    """`options` are those that change, and an empty one returns to its default."""
    if column.is_imported and options:
        raise InputError(f"{column} was computed elsewhere, and so has no options.")
    if not column.is_imported and (higher_is_better is not None or uses_references is not None):
        raise InputError(f"{column} is computed here, so its metric decides its direction and what it uses.")

    correction = Correction(f"the column {column}")
    if name is not None and name.strip() != column.name:
        correction.effects += _renaming(access, column, name.strip())
    option_effects = _new_options(access, column, options) if options else []
    if option_effects:
        correction.effects += option_effects
        correction.columns_to_score = [column.pk]
    if higher_is_better is not None and higher_is_better != column.higher_is_better:
        sentence = f"In {column}, {better_end(higher_is_better)} counts as better. Ranks and correlations follow."
        correction.effects.append(Effect(sentence, partial(_update, column, higher_is_better=higher_is_better)))
        correction.effects += consequences(access, ColumnChanged(column.name))
    if uses_references is not None and uses_references != column.uses_references:
        marked = "marked" if uses_references else "not marked"
        sentence = f"The scores of {column} are {marked} when the references change."
        correction.effects.append(Effect(sentence, partial(_update, column, uses_references=uses_references)))
    return correction


def _renaming(access: Access, column: MetricColumn, name: str) -> list[Effect]:
    check_column_name(access.benchmark, name, column.metric)
    effects = [Effect(f"The column {column} becomes {name}.", partial(_update, column, name=name))]
    effects += consequences(access, ColumnsRenamed({column.name: name}))
    if column.is_imported:
        signature = imported_signature(name)
        if other := access.benchmark.columns.filter(signature=signature).exclude(pk=column.pk).first():
            raise InputError(f"The column {other} already holds the imported scores named {name!r}.")
        effects.append(Effect(f"Files that add to it or correct it must call the metric {name}."))
        effects += signature_effects(access, column, signature)
    return effects


def _new_options(access: Access, column: MetricColumn, changes: Mapping[str, Any]) -> list[Effect]:
    benchmark = access.benchmark
    before = with_own_folders(benchmark, column.options)
    wanted = with_own_folders(benchmark, before | dict(changes))
    reset = {option for option in changes if wanted[option] in ("", None)}
    given = {option: value for option, value in wanted.items() if option not in reset}
    metric = create_metric(column.metric, given, benchmark.facts())
    if access.viewer:
        check_chosen(benchmark, [model for model in metric.named_models() if model not in before.values()])
    options = stored_options(metric)
    shown = MetricColumn(options=options).shown_options
    changed = [f"{option}={shown[option]}" for option in changes if options[option] != before.get(option)]
    if not changed:
        return []
    check_new_signature(benchmark, metric, column)

    def change() -> None:
        stop_scoring(column)
        _update(column, options=options, pins={}, signature=metric.signature)

    sentence = f"{column} is computed again for every system, with {', '.join(changed)}."
    return [Effect(sentence, change), *consequences(access, ColumnChanged(column.name, gets_new_signature=True))]


def column_deletion_effects(access: Access, column: MetricColumn, sentence: str) -> list[Effect]:
    """The deletion under that sentence, and what follows from it."""

    def delete() -> None:
        stop_scoring(column)
        column.scores().delete()
        MetricColumn.objects.filter(pk=column.pk).delete()

    return [Effect(sentence, delete), *consequences(access, ColumnsRenamed({column.name: None}))]


def plan_column_deletion(access: Access, column: MetricColumn) -> Correction:
    """Its scores go with it, and a job that scores only this column stops."""
    kind = "imported" if column.is_imported else "computed"
    sentence = f"The column {column}, with the {kind} scores of {counted(column.scores().count(), 'system')}."
    if column.jobs.filter(state__in=ACTIVE).exists():
        # The count would change before anyone could confirm it.
        sentence = f"The column {column}, with the scores so far. Its scoring stops."
    return Correction(f"the column {column}", column_deletion_effects(access, column, sentence))


def plan_score_correction(
    access: Access,
    column: MetricColumn,
    *,
    system: str,
    item: str = "",
    score: float | None,
    keep_outliers: bool = False,
) -> Correction:
    """Set one imported score, or with None remove it. With no item's id, it is the whole system's."""
    if not column.is_imported:
        raise InputError(f"{column} is computed here. Only imported scores can be corrected.")
    chosen = SystemFinder(access.benchmark).find(system)
    position = _position(access.benchmark, item) if item else None
    stored = column.scores().filter(system=chosen).first()
    old = without_stated_mean(cells_of(stored))
    cells = {key: value for key, value in old.items() if key != position}
    if score is not None:
        cells[position] = score

    subject = f"{column} score of {chosen}"
    if item:
        subject += f" for item {item}"
    new = without_stated_mean(cells)
    if new == old:
        return Correction(f"the {subject}")
    if score is not None:
        _check_score(column, score, may_stray=keep_outliers or position is None)
    sentence = f"The {subject} changes from {old.get(position, 'none')} to {'none' if score is None else score}."
    effects = [Effect(sentence, partial(store_cells, column, chosen, new, stored))]
    if position is not None and WHOLE_SYSTEM in new:
        stated = new[WHOLE_SYSTEM]
        effects.append(Effect(f"The leaderboard goes on showing {stated}, which was stated for the whole system."))
    if not new and column.scores().count() == 1:
        effects += column_deletion_effects(access, column, f"The column {column} goes, since that was its last score.")
    else:
        effects += consequences(access, ColumnChanged(column.name))
    return Correction(f"the {subject}", effects, system_key=chosen.pk)


def _check_score(column: MetricColumn, score: float, *, may_stray: bool) -> None:
    """As the same row in a file would be."""
    if problem := size_problem(score):
        raise InputError(problem)
    if may_stray:
        return
    scores = np.append(usual_scores(column), score)
    strays = find_strays(scores, long_tail=True)
    if score in strays:
        raise InputError(
            f"{score:.15g} {lies_apart(column.name, scores, strays)} If it stands for a missing score, remove the "
            f"score instead. If it is real, {keep_outliers_advice()}."
        )


def _position(benchmark: Benchmark, item: str) -> int:
    found = benchmark.items.filter(key=item).first()
    if not found:
        raise InputError(f"There is no item with the id {item!r}.")
    return found.position


COLUMNS = Correctable(
    noun="column",
    rows=lambda benchmark: benchmark.columns.all(),
    find=find_column,
    list_page="metrics",
    plan_deletion=plan_column_deletion,
    plan_edit=plan_column_edit,
    edit_form=edit_column_form,
)
