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

Name = Annotated[str, Argument(metavar="NAME", help="This is the benchmark's name, or with --suite the suite's.")]
SystemName = Annotated[str | None, Option("--system", help="Act on this system.")]
ColumnName = Annotated[str | None, Option("--column", help="Act on this column, such as comet or human:fluency.")]
PoolName = Annotated[str | None, Option("--pool", "--campaign", help="Act on this pool or campaign.")]
RunName = Annotated[str | None, Option("--run", help="Act on this generation run.")]
ModelName = Annotated[str | None, Option("--model", help="Act on this model, which was trained in the benchmark.")]
FieldName = Annotated[str | None, Option("--field", help="Act on this field of the items.")]
IsSuite = Annotated[bool, Option("--suite", help="NAME is a suite.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would change, and change nothing.")]


def _carry_out(benchmark: "Benchmark | None", planner: "Planner", dry_run: bool) -> None:
    from evalhub.benchmarks.corrections.plans import make_correction
    from evalhub.jobs.waiting import finish_here

    if dry_run:
        lines = planner().lines or ["Nothing would change."]
        print("Dry run.", *lines, sep="\n")
        return
    corrected = make_correction(benchmark, planner)
    lines = corrected.correction.lines or ["Nothing changes."]
    print(*lines, sep="\n", flush=True)
    finish_here(corrected.jobs)


@commands.command()
def rename(
    name: Name,
    to: Annotated[str, Option(help="It gets this name.")],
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
            any_version = open_benchmark(name, "any").systems.filter(name=system).first()
            if any_version:
                system = f"{system}@v{any_version.version}"
    target = find_target(name, suite, system=system, column=column, pool=pool, run=run, model=model, field=field)
    _carry_out(target.benchmark, partial(target.plan_edit, **changes), dry_run)


@commands.command()
def edit(
    name: console.Name,
    system: SystemName = None,
    column: ColumnName = None,
    pool: PoolName = None,
    description: Annotated[str | None, Option(help="The system gets this description.")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", help="Set a column's option, as in lowercase=true. An empty one gets its default."),
    ] = None,
    higher_is_better: Annotated[
        bool | None,
        Option(
            "--higher-is-better/--lower-is-better", help="Say which end of imported scores, or of people's, is better."
        ),
    ] = None,
    uses_references: Annotated[bool | None, Option(help="Mark imported scores when the references change.")] = None,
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
    target = find_target(name, is_suite=False, system=system, column=column, pool=pool)
    if not changes or not target.can_change(changes):
        raise InputError("Choose a system, a column or a pool, and a change that it has. `--help` lists them.")
    _carry_out(target.benchmark, partial(target.plan_edit, **changes), dry_run)


@commands.command()
def correct(
    name: console.Name,
    column: Annotated[str, Option(help="The score is in this column of imported scores.")],
    system: Annotated[str, Option(help="The score is this system's.")],
    item: Annotated[str, Option("--id", help="The score is for this item. Without it, it is the whole system's.")] = "",
    score: Annotated[float | None, Option(help="The score becomes this number.")] = None,
    remove: Annotated[bool, Option("--remove", help="Remove the score instead.")] = False,
    keep_outliers: Annotated[bool, Option("--keep-outliers", help="Take a score such as -999 as real.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Set or remove one imported score."""
    benchmark = open_benchmark(name)
    from evalhub.benchmarks.access import Access
    from evalhub.scoring.columns import find_column
    from evalhub.scoring.corrections import plan_score_correction

    has_score = score is not None
    if remove == has_score or (score is not None and not math.isfinite(score)):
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
    _carry_out(benchmark, planner, dry_run)


@commands.command()
def delete(
    name: Name,
    system: SystemName = None,
    column: ColumnName = None,
    pool: PoolName = None,
    run: RunName = None,
    model: ModelName = None,
    field: FieldName = None,
    snapshot: Annotated[str | None, Option(help="Delete the frozen copy with this key or address.")] = None,
    suite: IsSuite = False,
    yes: Annotated[bool, Option("--yes", help="Delete without asking.")] = False,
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
    if dry_run:
        return
    if not yes:
        confirm("Delete it for good?", abort=True, err=True)
    corrected = make_correction(target.benchmark, target.plan_deletion, preview.confirmation)
    print(f"Deleted {preview.subject}.", flush=True)
    score_here(corrected.jobs)
