"""The commands that list metrics, add columns, import scores and score again."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark, run_upload
from evalhub.benchmarks.uploads.mapping_options import Conditions, Fills, Maps, parse_mapping
from evalhub.common import console
from evalhub.common.console import add_commands, commands


@commands.command("metrics")
def list_metrics(as_json: console.AsJson = False) -> None:
    """List the metrics and their options."""
    from evalhub.scoring.catalogue import describe_metrics, reference_text

    if as_json:
        console.print_json({"metrics": describe_metrics()})
    else:
        print(reference_text())


@commands.command()
def rescore(name: console.Name) -> None:
    """Compute a benchmark's missing and outdated scores."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.kinds import kind_of
    from evalhub.jobs.waiting import finish_here

    finish_here(kind_of(benchmark).queue_rescoring(benchmark))
    print(f"The scores of {name} are up to date.")


@add_commands.command("metric")
def add_metric(
    name: console.Name,
    metric: Annotated[str, Argument(help="Add this metric. `evalhub metrics` lists them.")],
    settings: console.Settings = None,
    column: Annotated[str, Option(help="The column gets this name, or by default the metric's.")] = "",
) -> None:
    """Add a column to a benchmark's leaderboard, and score it."""
    benchmark = open_benchmark(name)
    from evalhub.jobs.waiting import finish_here
    from evalhub.scoring.columns import add_column
    from metrics.registry import create_metrics, parse_settings

    (chosen,) = create_metrics([metric], parse_settings(settings or ()), benchmark.facts())
    jobs = add_column(benchmark, chosen.name, chosen.options.model_dump(), column, by_operator=True)
    finish_here(jobs)
    print(f"Added {column or chosen.name}.")


@add_commands.command("scores")
def add_scores(
    name: console.Name,
    file: Annotated[
        Path, Argument(help="Read this table of id, system, metric and score. With no id, it scores whole systems.")
    ],
    lower_is_better: Annotated[str, Option(help="Name the metrics where lower is better, comma-separated.")] = "",
    higher_is_better: Annotated[str, Option(help="Name the columns in which lower wrongly counts as better.")] = "",
    missing: Annotated[str, Option(help="These numbers, such as -999, stand for a missing score.")] = "",
    keep_outliers: Annotated[bool, Option("--keep-outliers", help="Take a score such as -999 as real.")] = False,
    replace: Annotated[bool, Option("--replace", help="Replace the stored scores that the file has rows for.")] = False,
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    dry_run: console.DryRun = False,
) -> None:
    """Import scores that were computed elsewhere."""
    benchmark = open_benchmark(name)
    from evalhub.scoring.add_scores import plan_scores

    mapping = parse_mapping(maps, fills, where)
    run_upload(
        benchmark,
        lambda: plan_scores(
            benchmark,
            file,
            lower_is_better=lower_is_better,
            higher_is_better=higher_is_better,
            missing=missing,
            keep_outliers=keep_outliers,
            replace=replace,
            mapping=mapping,
        ),
        dry_run,
    )
