"""The commands that export a benchmark, and restore one from its archive."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark, run_upload
from evalhub.common import console


@console.commands.command()
def export(
    name: console.Name,
    out: Annotated[Path, Option(help="Write this .zip file.")],
    layout: Annotated[
        Literal["archive", "mt-metrics-eval"], Option(help="Only an archive holds everything.")
    ] = "archive",
    pair: Annotated[str, Option(help="For mt-metrics-eval, give the language pair, such as en-de.")] = "",
    worker_ids: Annotated[bool, Option("--worker-ids", help="Keep the raters' own ids in an archive.")] = False,
) -> None:
    """Write a benchmark with all that belongs to it, hidden references too."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.access import Access
    from evalhub.common.tables import replacing
    from evalhub.exchange.files import write_benchmark

    with replacing(out) as file:
        notes = write_benchmark(Access(benchmark), file, layout, pair=pair, worker_ids=worker_ids)
        console.say(*notes)
    print(f"Wrote {out}.")


@console.add_commands.command("archive")
def add_archive(
    file: Annotated[Path, Argument(help="Read this archive, which `evalhub export` wrote.")],
    name: Annotated[str, Option(help="Restore the benchmark under this other name.")] = "",
    public: console.Public = False,
    owner: console.Owner = "",
    dry_run: console.DryRun = False,
) -> None:
    """Restore an exported benchmark."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.benchmarks.members import find_user
    from evalhub.exchange.archive import plan_archive

    account = find_user(owner) if owner else None
    run_upload(None, lambda: plan_archive(file, name=name, public=public, owner=account), dry_run)
