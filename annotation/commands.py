from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evalhub import console
from evalhub.benchmarks.upload_commands import add_to


@console.add_commands.command("ratings")
def add_ratings(
    name: console.Name,
    file: Annotated[Path, Argument(help="id, system, rater, criterion, score.")],
    pool: Annotated[str, Option(help="Each pool of raters has its own columns. Default: the file's stem.")] = "",
    scale: Annotated[
        str, Option(help="Such as 1:5; or relative, or unbounded. Default: judged from the ratings.")
    ] = "",
    lower_is_better: Annotated[
        bool | None, Option("--lower-is-better/--higher-is-better", help="Default: as stored, or else higher.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a rater's stored rating of the same output.")] = False,
    dry_run: console.DryRun = False,
) -> None:
    """Import human ratings."""
    options = {"pool": pool, "scale": scale, "lower_is_better": lower_is_better, "replace": replace}
    add_to(name, "annotation.add_ratings:plan_ratings", dry_run, file, **options)
