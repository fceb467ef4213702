from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark, run_upload
from evalhub.common import console


@console.commands.command()
def export(
    name: console.Name,
    out: Annotated[Path, Option(help="A .zip file.")],
    layout: Annotated[
        Literal["archive", "mt-metrics-eval"], Option(help="Only an archive holds everything.")
    ] = "archive",
    pair: Annotated[str, Option(help="For mt-metrics-eval: the language pair, such as en-de.")] = "",
    worker_ids: Annotated[bool, Option("--worker-ids", help="Keep the raters' own ids in an archive.")] = False,
) -> None:
    """Write a benchmark with all that belongs to it, hidden references too."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.access import Access
    from evalhub.common.tables import replacing
    from evalhub.exchange.files import write_benchmark

    with replacing(out) as file:
        console.say(*write_benchmark(Access(benchmark), file, layout, pair, worker_ids))
    print(f"Wrote {out}.")


@console.add_commands.command("archive")
def add_archive(
    file: Annotated[Path, Argument(help="What `evalhub export` wrote.")],
    name: Annotated[str, Option(help="Another name for the benchmark.")] = "",
    public: console.Public = False,
    owner: console.Owner = "",
    dry_run: console.DryRun = False,
) -> None:
    """Restore an exported benchmark."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.benchmarks.members import find_user
    from evalhub.exchange.archive import plan_archive

    run_upload(
        None, lambda: plan_archive(file, name=name, public=public, owner=find_user(owner) if owner else None), dry_run
    )
