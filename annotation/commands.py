from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark, run_upload
from evalhub.common import console
from evalhub.common.console import print_json, table
from evalhub.common.figures import shown
from evalhub.common.wording import counted

Site = Annotated[str, Option(help="The server's address, for the link.")]
PoolName = Annotated[str, Argument(metavar="POOL", help="A campaign, or an imported pool.")]
PoolOption = Annotated[str, Option(help="Each pool of raters has its own columns. Default: the file's stem.")]
WorkerIds = Annotated[bool, Option("--worker-ids", help="Give the raters' own ids.")]


@console.add_commands.command("ratings")
def add_ratings(
    name: console.Name,
    file: Annotated[Path, Argument(help="id, system, rater, criterion, score.")],
    pool: PoolOption = "",
    scale: Annotated[
        str, Option(help="Such as 1:5; or relative, or unbounded. Default: judged from the ratings.")
    ] = "",
    missing: Annotated[str, Option(help="Numbers that stand for a missing rating, such as -999,99.")] = "",
    lower_is_better: Annotated[
        bool | None, Option("--lower-is-better/--higher-is-better", help="Default: as stored, or else higher.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a rater's stored rating of the same output.")] = False,
    dry_run: console.DryRun = False,
) -> None:
    """Import human ratings."""
    benchmark = open_benchmark(name)
    from annotation.imports.ratings import plan_ratings

    run_upload(
        benchmark,
        lambda: plan_ratings(
            benchmark, file, pool=pool, scale=scale, missing=missing, lower_is_better=lower_is_better, replace=replace
        ),
        dry_run,
    )


@console.add_commands.command("preferences")
def add_preferences(
    name: console.Name,
    file: Annotated[Path, Argument(help="id, system_a, system_b, rater, winner; and perhaps criterion.")],
    pool: PoolOption = "",
    replace: Annotated[bool, Option("--replace", help="Replace a rater's stored choice for the same pair.")] = False,
    dry_run: console.DryRun = False,
) -> None:
    """Import choices between two outputs."""
    benchmark = open_benchmark(name)
    from annotation.imports.preferences import plan_preferences

    run_upload(benchmark, lambda: plan_preferences(benchmark, file, pool=pool, replace=replace), dry_run)


@console.add_commands.command("campaign")
def add_campaign(
    name: console.Name,
    file: Annotated[Path, Argument(help="The campaign's settings, as TOML or JSON.")],
    site: Site = "",
    dry_run: console.DryRun = False,
    as_json: console.AsJson = False,
) -> None:
    """Open a campaign, and print the link for its raters."""
    benchmark = open_benchmark(name)
    from annotation.campaigns.design import read_design
    from annotation.campaigns.estimate import estimate
    from annotation.campaigns.lifecycle import create_campaign
    from annotation.campaigns.outlook import describe
    from evalhub.jobs.waiting import score_here
    from evalhub.scoring.queueing import unfinished_jobs

    design = read_design(file)
    work = {key: value for key, value in vars(estimate(benchmark, design)).items() if key != "samples"}
    facts = {} if dry_run else describe(create_campaign(benchmark, design), site or console.site())
    if as_json:
        print_json(facts | {"estimate": work})
    else:
        print(work["summary"], f"The link for raters: {facts['link']}" if facts else "Dry run.", sep="\n")
    if design.include_reference and not dry_run:
        score_here([job for job in unfinished_jobs(benchmark) if job.is_active])


@console.commands.command()
def campaign(
    name: console.Name,
    campaign: Annotated[str, Argument(help="The campaign.")],
    state: Annotated[Literal["open", "paused", "closed"] | None, Option(help="Resume, pause or close it.")] = None,
    add_system: Annotated[list[str] | None, Option(help="Have this system rated too.")] = None,
    budget: Annotated[int | None, Option(min=1, max=2**31 - 1, help="For find-best: the most ratings.")] = None,
    stop_when_settled: Annotated[bool | None, Option(help="For find-best.")] = None,
    site: Site = "",
    as_json: console.AsJson = False,
) -> None:
    """Show a campaign's progress and its methods paragraph, or change it."""
    benchmark = open_benchmark(name)
    from annotation.campaigns.lifecycle import change_campaign, find_campaign
    from annotation.campaigns.outlook import describe
    from annotation.results.methods import methods_paragraph
    from annotation.results.raters import rater_records

    found = find_campaign(benchmark, campaign)
    change_campaign(
        found, state=state, add_systems=add_system or (), budget=budget, stop_when_settled=stop_when_settled
    )
    facts = describe(found, site or console.site())
    methods = methods_paragraph(found, rater_records(found.pool, identified=False)) if facts["finished"] else None
    if as_json:
        print_json(facts | {"methods": methods})
    else:
        done = f"{facts['finished']:,} of {facts['wanted']:,} rated, by {counted(facts['raters'], 'rater')}"
        lines = [f"{campaign} is {facts['state']}: {done}.", facts["link"], facts["race"] and facts["race"]["advice"]]
        print(*filter(None, [*lines, methods]), sep="\n\n")


@console.commands.command()
def raters(
    name: console.Name,
    pool: PoolName,
    exclude: Annotated[list[str] | None, Option(help="A rater, such as rater-3, whose answers stop counting.")] = None,
    reason: Annotated[str, Option(help="Why; it goes into the methods paragraph.")] = "",
    restore: Annotated[list[str] | None, Option(help="Undo a rater's exclusion.")] = None,
    standardised: Annotated[bool | None, Option(help="Add columns that are standardised for each rater.")] = None,
    worker_ids: WorkerIds = False,
    as_json: console.AsJson = False,
) -> None:
    """Show each rater's record, or exclude one."""
    benchmark = open_benchmark(name)
    from django.db import transaction

    from annotation.results.pools import find_pool
    from annotation.results.raters import rater_records, set_excluded

    found = find_pool(benchmark, pool)
    with transaction.atomic():
        for rater, excluded in (dict.fromkeys(exclude or (), True) | dict.fromkeys(restore or (), False)).items():
            set_excluded(found, rater, excluded, reason)
        if standardised is not None:
            benchmark.pools.filter(pk=found.pk).update(standardised=standardised)
    records = rater_records(found, identified=worker_ids)
    if as_json:
        print_json({"raters": list(map(asdict, records))})
        return
    rows = [
        [
            " ".join(filter(None, [record.name, record.worker_id])),
            ", ".join(["excluded"] * record.excluded + record.concerns),
            f"{record.answers:,}",
            shown(record.median_seconds, 1),
            *(shown(figure, 2) for figure in (record.mean, record.deviation, record.agreement)),
            ", ".join(f"{kind} {right}/{given}" for kind, (right, given) in record.checks.items()),
        ]
        for record in records
    ]
    print(table(["rater", "", "answers", "seconds", "mean", "sd", "r with others", "checks"], rows, labels=2))


@console.commands.command()
def answers(
    name: console.Name,
    pool: PoolName,
    out: Annotated[Path, Option(help="A .csv, .jsonl or .xlsx file.")],
    worker_ids: WorkerIds = False,
    excluded: Annotated[bool, Option("--excluded", help="Keep excluded raters' answers, and mark them.")] = False,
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
    name: Annotated[str, Argument(metavar="NAME", help="For the new benchmark.")],
    source: Annotated[Path, Argument(metavar="FOLDER", help="A test set's folder, or a zip of it.")],
    pair: Annotated[str, Option(help="The language pair, if there are several.")] = "",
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
