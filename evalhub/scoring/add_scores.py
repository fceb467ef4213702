"""Importing scores that were computed elsewhere. A file changes only the scores that it has rows for."""

from dataclasses import dataclass, field
from pathlib import Path

from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.stored_keys import item_keys
from evalhub.benchmarks.texts import SystemFinder
from evalhub.common.console import comma_separated
from evalhub.common.controls import option_aside
from evalhub.common.wording import better_end, counted, in_words, listed
from evalhub.readers import NO_MAPPING, ColumnMapping, ScoreRow, read_scores
from evalhub.readers.strays import parse_missing, refuse_strays
from evalhub.scoring.imported import (
    WHOLE_SYSTEM,
    Cells,
    cells_of,
    imported_signature,
    keep_outliers_advice,
    outdated_systems,
    store_cells,
    usual_scores,
    without_stated_mean,
)
from evalhub.scoring.models import MetricColumn, Score
from metrics.errors import InputError
from metrics.registry import metric_class, metric_names

_HEADER = ["Column", "Level", "Systems", "Range", "Better", "New", "Replaced", "Kept"]


@dataclass
class _Update:
    system: System
    cells: Cells
    # The stored score, where some of it stays.
    older: Score | None


@dataclass
class _ColumnImport:
    """What a file does to one column, with the counts for its row of the preview."""

    column: MetricColumn
    rows: dict[System, list[ScoreRow]]
    direction_changes: bool = False
    updates: list[_Update] = field(default_factory=list)
    new: int = 0
    replaced: int = 0
    # Stored scores of the file's systems that stay as they are.
    kept: int = 0
    warnings: list[str] = field(default_factory=list)

    def preview_row(self) -> list[str]:
        rows = [row for own in self.rows.values() for row in own]
        values = [row.score for row in rows]
        return [
            self.column.name,
            "item" if any(row.position is not None for row in rows) else "system",
            str(len(self.rows)),
            f"{min(values):g} to {max(values):g}",
            better_end(self.column.higher_is_better),
            *(f"{count:,}" for count in (self.new, self.replaced, self.kept)),
        ]

    def store(self) -> None:
        if not self.column.pk:
            # A new column starts empty, whatever once had its name.
            self.column.scores().delete()
        self.column.save()
        for update in self.updates:
            store_cells(self.column, update.system, update.cells, update.older)


def plan_scores(
    benchmark: Benchmark,
    file: Path,
    *,
    lower_is_better: str = "",
    higher_is_better: str = "",
    missing: str = "",
    keep_outliers: bool = False,
    replace: bool = False,
    mapping: ColumnMapping = NO_MAPPING,
) -> Plan:
    """`lower_is_better` and `higher_is_better` name such metrics, comma-separated. Others keep their direction.

    `missing` lists numbers that are no scores. A score that looks like one is refused, unless `keep_outliers`.
    """
    ids, sources, key_columns = item_keys(benchmark)
    read = read_scores(file, ids, sources, key_columns, mapping=mapping)
    codes = parse_missing(missing)
    real = [row for row in read.rows if row.score not in codes]
    if not real:
        raise InputError(f"{file.name}: every score is one of the numbers that stand for a missing one.")
    skipped = len(read.rows) - len(real)
    if skipped:
        read.notes.append(f"{file.name}: Skipped {counted(skipped, 'score')} whose number stands for a missing one.")
    finder = SystemFinder(benchmark)
    by_metric: dict[str, dict[System, list[ScoreRow]]] = {}
    for row in real:
        system = finder.find(row.system, f"{file.name}, line {row.line}: ")
        by_metric.setdefault(row.metric, {}).setdefault(system, []).append(row)
    directions = _directions(lower_is_better, higher_is_better, list(by_metric), file.name)

    imports = []
    for metric, rows in by_metric.items():
        planned = _ColumnImport(_column_for(benchmark, metric), rows)
        if not keep_outliers:
            _refuse_strays(planned, file.name)
        if metric in directions:
            _set_direction(planned, directions[metric])
        _compare_with_stored(benchmark, planned, file.name, replace=replace)
        imports.append(planned)
    if len({each.column.name for each in imports}) < len(imports):
        raise InputError(f"{file.name}: two of its metrics would go into one column. Give them other names.")

    def store() -> Benchmark:
        for each in imports:
            each.store()
        return benchmark

    preview = [each.preview_row() for each in imports]
    warnings = [warning for each in imports for warning in each.warnings]
    if not any(each.updates or each.direction_changes for each in imports):
        return Plan("These scores are already stored. Nothing changes.", None, _HEADER, preview, read.notes, warnings)
    return Plan(_summary(imports), store, _HEADER, preview, read.notes, warnings)


def _summary(imports: list[_ColumnImport]) -> str:
    summary = f"{counted(sum(each.new for each in imports), 'new score')} in {counted(len(imports), 'column')}."
    if replaced := sum(each.replaced for each in imports):
        summary += f" It replaces {counted(replaced, 'stored score')}."
    if kept := sum(each.kept for each in imports):
        summary += f" It keeps {counted(kept, 'stored score')} of the same systems."
    if reversed_columns := [each.column.name for each in imports if each.direction_changes]:
        summary += f" It changes which end is better in {in_words(reversed_columns)}."
    return summary


def _directions(lower_is_better: str, higher_is_better: str, metrics: list[str], file: str) -> dict[str, bool]:
    """Whether higher is better, for each metric that the user named."""
    lower = dict.fromkeys(comma_separated(lower_is_better), False)
    higher = dict.fromkeys(comma_separated(higher_is_better), True)
    for name in lower | higher:
        if name not in metrics:
            raise InputError(f"{file} has no metric {name!r}. Its metrics are {listed(metrics)}.")
        if name in lower and name in higher:
            raise InputError(f"For {name}, either lower or higher can be better, but not both.")
    return lower | higher


def _set_direction(planned: _ColumnImport, higher_is_better: bool) -> None:
    planned.direction_changes = bool(planned.column.pk) and planned.column.higher_is_better != higher_is_better
    planned.column.higher_is_better = higher_is_better


def _column_for(benchmark: Benchmark, metric: str) -> MetricColumn:
    """The column that holds a file's metric, or a new one that is not stored yet."""
    imported = benchmark.columns.filter(metric="")
    existing = imported.filter(signature=imported_signature(metric)).first() or imported.filter(name=metric).first()
    if existing:
        return existing
    # An imported "bleu" must not pass for ours, nor anything for a human column.
    is_ours = metric.lower() in [name.lower() for name in metric_names()]
    taken = is_ours or ":" in metric or benchmark.columns.filter(name=metric).exists()
    return MetricColumn(
        benchmark=benchmark,
        name=f"imported:{metric}" if taken else metric,
        signature=imported_signature(metric),
        higher_is_better=metric_class(metric).higher_is_better if is_ours else True,
    )


def _refuse_strays(planned: _ColumnImport, file: str) -> None:
    """Among the items' scores. Those that are stored show what is usual, and are not questioned again."""
    rows = [row for own in planned.rows.values() for row in own if row.position is not None]
    if not rows:
        return
    refuse_strays(
        file, planned.column.name, rows, usual_scores(planned.column), long_tail=True, if_real=keep_outliers_advice()
    )


def _compare_with_stored(benchmark: Benchmark, planned: _ColumnImport, file: str, *, replace: bool) -> None:
    """Fill in the import's updates, counts and warnings. Without `replace`, a score that differs is refused."""
    column = planned.column
    stored: dict[int, Score] = {}
    outdated: set[int] = set()
    if column.pk:
        stored = {score.system_id: score for score in column.scores().filter(system__in=planned.rows)}
        outdated = outdated_systems(benchmark, column)
    still_outdated = []
    still_stated = []
    for system, rows in planned.rows.items():
        as_stored = cells_of(stored.get(system.pk))
        old = without_stated_mean(as_stored)
        given = {row.position: row.score for row in rows}
        if len(given) < len(rows):
            raise InputError(f"{file}: {system.label} stands there under two names, with a {column.name} score twice.")
        cells = without_stated_mean({**old, **given})

        differing = [row for row in rows if _overrides(row, old, cells)]
        if differing and not replace:
            raise InputError(
                f"{file}, line {differing[0].line}: {system.label} already has another {column.name} score here. "
                f"Give the metric another name, or choose to replace what differs{option_aside('--replace')}."
            )
        replaced = sum(row.position in old for row in differing)
        planned.replaced += replaced
        planned.new += len(cells.keys() - old.keys())
        planned.kept += len(old) - replaced

        # Only a file with all of a system's scores, given to replace them, says that they fit today's references.
        renewed = not old or (replace and old.keys() <= given.keys())
        if cells != as_stored or (renewed and system.pk in outdated):
            older = None if renewed else stored[system.pk]
            planned.updates.append(_Update(system, cells, older))
        if system.pk in outdated and not renewed:
            still_outdated.append(system.label)
        if WHOLE_SYSTEM in cells and WHOLE_SYSTEM not in given and cells != old:
            still_stated.append(system.label)

    if still_outdated:
        planned.warnings.append(
            f"The {column.name} scores of {listed(still_outdated)} stay marked as being for earlier references, "
            "until all of them are replaced."
        )
    if still_stated:
        planned.warnings.append(
            f"For {listed(still_stated)}, the leaderboard goes on showing the {column.name} score that was stated for "
            "the whole system."
        )


def _overrides(row: ScoreRow, old: Cells, cells: Cells) -> bool:
    """Whether the row changes a score that the leaderboard rests on now."""
    if row.position is None and old:
        # A stated score also takes the place of the items' mean.
        return old.get(WHOLE_SYSTEM) != cells.get(WHOLE_SYSTEM)
    return row.position in old and old[row.position] != row.score
