"""`evalhub reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evalhub.common.console import comma_separated, commands
from metrics.extras import require_extra


@commands.command()
def reproduce(
    data: Annotated[Path, Argument(help="The folder of public data that docs/generation-results.md describes.")],
    tables: Annotated[
        str,
        Option(
            help="The tables to rebuild, comma-separated. "
            "Time Control's are ordering, documents and infilling, and FlowGen's is graphs."
        ),
    ] = "formality,abductive,keywords",
    items: Annotated[int, Option(min=2, help="How many items each table has.")] = 100,
    tuning: Annotated[bool, Option("--tuning", help="Use the items that are set aside for tuning.")] = False,
) -> None:
    """Rebuild the published tables as leaderboards. It trains what it needs, and resumes when run again."""
    from evalhub.common.home import start_django

    require_extra("models", "Rebuilding the tables")
    start_django()
    from evalhub.reproduce.rebuild import rebuild

    for text in rebuild(data, comma_separated(tables), items, "tuning" if tuning else "test"):
        print(text, end="\n\n", flush=True)
