"""The commands for ratings and campaigns. Each imports its work only once Django has started."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from typer import Argument, Option

from annotation import option_help
from evalhub.benchmarks.uploads.commands import open_benchmark, run_upload
from evalhub.benchmarks.uploads.mapping_options import Conditions, Fills, Maps, parse_mapping
from evalhub.common import console
from evalhub.common.console import print_json, table
from evalhub.common.figures import shown
from evalhub.common.wording import counted

Site = Annotated[str, Option(help="The link for raters starts with this address of the server.")]
PoolName = Annotated[str, Argument(metavar="POOL", help="This is the name of a campaign, or of an imported pool.")]
PoolOption = Annotated[str, Option(help=option_help.POOL)]
WorkerIds = Annotated[bool, Option("--worker-ids", help=option_help.WORKER_IDS)]


@console.add_commands.command("ratings")
def add_ratings(
    name: console.Name,
    file: Annotated[Path, Argument(help="This table has the columns id, system, rater, criterion and score.")],
    pool: PoolOption = "",
    scale: Annotated[str, Option(help=option_help.SCALE)] = "",
    missing: Annotated[str, Option(help=option_help.MISSING)] = "",
    lower_is_better: Annotated[
        bool | None, Option("--lower-is-better/--higher-is-better", help=option_help.LOWER_IS_BETTER)
    ] = None,
    replace: Annotated[bool, Option("--replace", help=option_help.REPLACE_RATING)] = False,
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    dry_run: console.DryRun = False,
) -> None:
    """Import human ratings."""
    benchmark = open_benchmark(name)
    from annotation.imports.ratings import plan_ratings

    mapping = parse_mapping(maps, fills, where)
    run_upload(
        benchmark,
        lambda: plan_ratings(
            benchmark,
            file,
            pool=pool,
            scale=scale,
            missing=missing,
            lower_is_better=lower_is_better,
            replace=replace,
            mapping=mapping,
        ),
        dry_run,
    )


@console.add_commands.command("preferences")
def add_preferences(
    name: console.Name,
    file: Annotated[Path, Argument(help="This table has id, system_a, system_b, rater, winner and perhaps criterion.")],
    pool: PoolOption = "",
    replace: Annotated[bool, Option("--replace", help=option_help.REPLACE_PREFERENCE)] = False,
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    dry_run: console.DryRun = False,
) -> None:
    """Import choices between two outputs."""
    benchmark = open_benchmark(name)
    from annotation.imports.preferences import plan_preferences

    mapping = parse_mapping(maps, fills, where)
    run_upload(
        benchmark, lambda: plan_preferences(benchmark, file, pool=pool, replace=replace, mapping=mapping), dry_run
    )


@console.add_commands.command("campaign")
def add_campaign(
    name: console.Name,
    file: Annotated[Path, Argument(help="This file has the campaign's settings, as TOML or JSON.")],
    site: Site = "",
    dry_run: console.DryRun = False,
    as_json: console.AsJson = False,
) -> None:
    """Open a campaign, and print the link for its raters."""
    benchmark = open_benchmark(name)
    from annotation.campaigns.design_files import read_design
    from annotation.campaigns.estimate import estimate
    from annotation.campaigns.lifecycle import create_campaign
    from annotation.campaigns.outlook import describe
    from evalhub.jobs.waiting import score_here
    from evalhub.scoring.queueing import unfinished_jobs

    design = read_design(file)
    work = estimate(benchmark, design)
    facts = None if dry_run else describe(create_campaign(benchmark, design), site or console.site())
    if as_json:
        figures = asdict(work)
        del figures["samples"]
        print_json({**(facts or {}), "estimate": figures})
    else:
        print(work.summary)
        print(f"The link for raters: {facts['link']}" if facts else "Dry run.")
    if design.include_reference and not dry_run:
        score_here([job for job in unfinished_jobs(benchmark) if job.is_active])


@console.commands.command()
def campaign(
    name: console.Name,
    campaign: Annotated[str, Argument(help="This is the campaign's name.")],
    state: Annotated[Literal["open", "paused", "closed"] | None, Option(help=option_help.STATE)] = None,
    add_system: Annotated[list[str] | None, Option(help="Have this system rated too.")] = None,
    budget: Annotated[int | None, Option(min=1, max=2**31 - 1, help=option_help.BUDGET)] = None,
    stop_when_settled: Annotated[bool | None, Option(help=option_help.STOP_WHEN_SETTLED)] = None,
    site: Site = "",
    as_json: console.AsJson = False,
) -> None:
    """Show a campaign's progress and its methods paragraph, or change it."""
    benchmark = open_benchmark(name)
    from annotation.campaigns.lifecycle import change_campaign, find_campaign
    from annotation.campaigns.methods import methods_paragraph
    from annotation.campaigns.outlook import describe
    from annotation.results.raters import rater_records

    found = find_campaign(benchmark, campaign)
    change_campaign(
        found, state=state, add_systems=add_system or (), budget=budget, stop_when_settled=stop_when_settled
    )
    facts = describe(found, site or console.site())
    methods = methods_paragraph(found, rater_records(found.pool, identified=False)) if facts["finished"] else None
    if as_json:
        print_json({**facts, "methods": methods})
        return
    done = f"{facts['finished']:,} of {facts['wanted']:,} rated, by {counted(facts['raters'], 'rater')}"
    paragraphs = [f"{campaign} is {facts['state']}: {done}.", facts["link"]]
    if facts["race"]:
        paragraphs.append(facts["race"]["advice"])
    if methods:
        paragraphs.append(methods)
    print("\n\n".join(paragraphs))


@console.commands.command()
def raters(
    name: console.Name,
    pool: PoolName,
    exclude: Annotated[list[str] | None, Option(help="Stop counting this rater, such as rater-3.")] = None,
    reason: Annotated[str, Option(help=option_help.REASON)] = "",
    restore: Annotated[list[str] | None, Option(help="Count this excluded rater's answers again.")] = None,
    standardised: Annotated[bool | None, Option(help=option_help.STANDARDISED)] = None,
    worker_ids: WorkerIds = False,
    as_json: console.AsJson = False,
) -> None:
    """Show each rater's record, or exclude one."""
    benchmark = open_benchmark(name)
    from django.db import transaction

    from annotation.results.pools import find_pool
    from annotation.results.raters import rater_records, set_excluded

    found = find_pool(benchmark, pool)
    # A rater who is named in both options is restored.
    is_excluded = dict.fromkeys(exclude or (), True) | dict.fromkeys(restore or (), False)
    with transaction.atomic():
        for rater, excluded in is_excluded.items():
            set_excluded(found, rater, excluded, reason)
        if standardised is not None:
            benchmark.pools.filter(pk=found.pk).update(standardised=standardised)
    records = rater_records(found, identified=worker_ids)
    if as_json:
        print_json({"raters": [asdict(record) for record in records]})
        return
    rows = []
    for record in records:
        who = f"{record.name} {record.worker_id}" if record.worker_id else record.name
        remarks = ["excluded", *record.concerns] if record.excluded else record.concerns
        figures = [shown(figure, 2) for figure in (record.mean, record.deviation, record.agreement)]
        checks = ", ".join(f"{kind} {passed}/{given}" for kind, (passed, given) in record.checks.items())
        rows.append([who, ", ".join(remarks), f"{record.answers:,}", shown(record.median_seconds, 1), *figures, checks])
    print(table(["rater", "", "answers", "seconds", "mean", "sd", "r with others", "checks"], rows, labels=2))


@console.commands.command()
def answers(
    name: console.Name,
    pool: PoolName,
    out: Annotated[Path, Option(help="Write to this .csv, .jsonl or .xlsx file.")],
    worker_ids: WorkerIds = False,
    excluded: Annotated[bool, Option("--excluded", help=option_help.WITH_EXCLUDED)] = False,
) -> None:
    """Export a pool's ratings or preferences."""
    benchmark = open_benchmark(name)
    from annotation.results.export import export_answers
    from annotation.results.pools import find_pool
    from evalhub.common.tables import save

    format_name = out.suffix.lower().removeprefix(".")
    found = export_answers(find_pool(benchmark, pool), format_name, identified=worker_ids, with_excluded=excluded)
    save(out, found.file)
    print(f"Wrote {counted(found.rows, 'row')} to {out}.")


@console.commands.command()
def agreement(name: console.Name, as_json: console.AsJson = False) -> None:
    """Show how far the raters agree, with 95% intervals."""
    benchmark = open_benchmark(name)
    from annotation.results.agreement import FIGURES, agreement_document, shown_figures

    document = agreement_document(benchmark)
    if not document["criteria"]:
        console.say(f"{name} has no human ratings yet. Run a campaign, or `evalhub add ratings {name} FILE`.")
    if as_json:
        print_json(document)
        return
    for criterion, result in document["criteria"].items():
        reason = f"; undefined: {result['reason']}" if result["reason"] else ""
        rows = [[title, *figure] for title, figure in zip(FIGURES.values(), shown_figures(result), strict=True)]
        print(table([f"{criterion} (n = {result['n']:,}{reason})", "", "95% interval"], rows), end="\n\n")
        if result["explanation"]:
            print(result["explanation"], end="\n\n")


@console.add_commands.command("mt-metrics-eval")
def add_mt_metrics_eval(
    name: Annotated[str, Argument(metavar="NAME", help="The new benchmark gets this name.")],
    source: Annotated[Path, Argument(metavar="FOLDER", help="This is a test set's folder, or a zip of it.")],
    pair: Annotated[str, Option(help="Read this language pair, if the test set has several.")] = "",
    metrics: console.MetricNames = "",
    public: console.Public = False,
    dry_run: console.DryRun = False,
) -> None:
    """Create a benchmark from a test set in the layout of mt-metrics-eval."""
    from evalhub.common.home import start_django

    start_django()
    from annotation.imports.mt_metrics_eval import plan_layout

    settings = {"metrics": console.comma_separated(metrics), "public": public, "by_operator": True}
    with TemporaryDirectory() as scratch:
        run_upload(None, lambda: plan_layout(name, source, Path(scratch), pair=pair, **settings), dry_run)
