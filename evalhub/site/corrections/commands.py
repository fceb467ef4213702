"""`evalhub rename`, `edit`, `correct` and `delete`."""

import math
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, confirm

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console
from evalhub.common.console import commands
from evalhub.common.home import start_django
from metrics.errors import InputError

if TYPE_CHECKING:
    from evalhub.benchmarks.corrections.plans import Planner
    from evalhub.benchmarks.models import Benchmark

Name = Annotated[str, Argument(metavar="NAME", help="The benchmark; with --suite, the suite.")]
SystemName = Annotated[str | None, Option("--system", help="This system.")]
ColumnName = Annotated[str | None, Option("--column", help="This column, such as comet or human:fluency.")]
PoolName = Annotated[str | None, Option("--pool", "--campaign", help="This pool or campaign.")]
RunName = Annotated[str | None, Option("--run", help="This generation run.")]
ModelName = Annotated[str | None, Option("--model", help="This model, which was trained in the benchmark.")]
FieldName = Annotated[str | None, Option("--field", help="This field of the items.")]
IsSuite = Annotated[bool, Option("--suite", help="NAME is a suite.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")]


def _make(benchmark: "Benchmark | None", planner: "Planner", dry_run: bool) -> None:
    from evalhub.benchmarks.corrections.plans import make_correction
    from evalhub.jobs.waiting import finish_here

    if dry_run:
        print("Dry run.", *planner().lines or ["Nothing would change."], sep="\n")
        return
    corrected = make_correction(benchmark, planner)
    print(*corrected.correction.lines or ["Nothing changes."], sep="\n", flush=True)
    finish_here(corrected.jobs)


@commands.command()
def rename(
    name: Name,
    to: Annotated[str, Option(help="The new name.")],
    system: SystemName = None,
    column: ColumnName = None,
    pool: PoolName = None,
    run: RunName = None,
    model: ModelName = None,
    field: FieldName = None,
    suite: IsSuite = False,
    new_version: Annotated[
        bool, Option("--new-version", help="If another system has that name, make this its next version.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Rename a benchmark, one thing in it, or a suite. NAME@v2 renames one version of a system, and NAME all."""
    start_django()
    from evalhub.benchmarks.models import has_version_mark
    from evalhub.site.corrections.targets import find_target

    if new_version and system is None:
        raise InputError("--new-version is for a system.")
    changes: dict[str, Any] = {"name": to}
    if system is not None:
        one_version = has_version_mark(system)
        changes |= {"new_version": new_version, "only_this_version": one_version}
        if not one_version:
            # Any version stands for them all.
            versions = open_benchmark(name, "any").systems.filter(name=system)
            system = next((f"{system}@v{each.version}" for each in versions), system)
    target = find_target(name, suite, system=system, column=column, pool=pool, run=run, model=model, field=field)
    _make(target.benchmark, partial(target.plan_edit, **changes), dry_run)


@commands.command()
def edit(
    name: console.Name,
    system: SystemName = None,
    column: ColumnName = None,
    pool: PoolName = None,
    description: Annotated[str | None, Option(help="Of a system.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", help="A metric column's option, such as lowercase=true. Empty: its default.")
    ] = None,
    higher_is_better: Annotated[
        bool | None, Option("--higher-is-better/--lower-is-better", help="Of imported scores, or of people's.")
    ] = None,
    uses_references: Annotated[
        bool | None, Option(help="Whether imported scores are marked when the references change.")
    ] = None,
    plain_names: Annotated[
        bool, Option("--plain-names", help="Give a pool's columns the plain names, such as human:fluency.")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Change a system's description, a column's options or direction, or which pool has the plain names."""
    start_django()
    from evalhub.site.corrections.targets import find_target

    # `evalhub add metric` takes an option with its metric's name before it.
    options = {key.rpartition(".")[2]: value for key, value in console.assignments(settings or ()).items()}
    given = {
        "description": description,
        "options": options or None,
        "higher_is_better": higher_is_better,
        "uses_references": uses_references,
        "plain_names": plain_names or None,
    }
    changes = {key: value for key, value in given.items() if value is not None}
    target = find_target(name, False, system=system, column=column, pool=pool)
    if not changes or not target.can_change(changes):
        raise InputError("Choose a system, a column or a pool, and a change that it has. `--help` lists them.")
    _make(target.benchmark, partial(target.plan_edit, **changes), dry_run)


@commands.command()
def correct(
    name: console.Name,
    column: Annotated[str, Option(help="A column of imported scores.")],
    system: Annotated[str, Option(help="The system.")],
    item: Annotated[str, Option("--id", help="The item. Without it, a score of the whole system.")] = "",
    score: Annotated[float | None, Option(help="The right score.")] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the score instead.")] = False,
    keep_outliers: Annotated[bool, Option("--keep-outliers", help="Take a score such as -999 as real.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Set or remove one imported score."""
    benchmark = open_benchmark(name)
    from evalhub.benchmarks.access import Access
    from evalhub.scoring.columns import find_column
    from evalhub.scoring.corrections import plan_score_correction

    if remove == (score is not None) or not math.isfinite(score or 0):
        raise InputError("Give either a number as --score, or --remove.")
    found = find_column(benchmark, column)
    planner = partial(
        plan_score_correction,
        Access(benchmark),
        found,
        system=system,
        item=item,
        score=score,
        keep_outliers=keep_outliers,
    )
    _make(benchmark, planner, dry_run)


@commands.command()
def delete(
    name: Name,
    system: SystemName = None,
    column: ColumnName = None,
    pool: PoolName = None,
    run: RunName = None,
    model: ModelName = None,
    field: FieldName = None,
    snapshot: Annotated[str | None, Option(help="This frozen copy, by its key or its address.")] = None,
    suite: IsSuite = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Delete a benchmark, one thing in it, or a suite, for good. It first says what would go or change."""
    start_django()
    from evalhub.benchmarks.corrections.plans import make_correction
    from evalhub.jobs.waiting import score_here
    from evalhub.site.corrections.targets import find_target

    target = find_target(
        name, suite, system=system, column=column, pool=pool, run=run, model=model, field=field, snapshot=snapshot
    )
    preview = target.plan_deletion()
    console.say(f"With {preview.subject}, this would go or change:", *preview.lines)
    if not dry_run and (yes or confirm("Delete it for good?", abort=True, err=True)):
        corrected = make_correction(target.benchmark, target.plan_deletion, preview.confirmation)
        print(f"Deleted {preview.subject}.", flush=True)
        score_here(corrected.jobs)
