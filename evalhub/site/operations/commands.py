"""`evalhub backup` and `evalhub restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evalhub.common.console import commands


@commands.command()
def backup(out: Annotated[Path, Option(help="The .zip file to write.")]) -> None:
    """Write the whole database, with accounts and trained models. The server may keep running."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.common.tables import replacing
    from evalhub.site.operations.backup import write_backup

    with replacing(out) as file:
        write_backup(file)
    print(f"Wrote {out}.")


@commands.command()
def restore(file: Annotated[Path, Argument(help="The file that `evalhub backup` wrote.")]) -> None:
    """Fill an empty database from a backup. This also moves an instance from SQLite to PostgreSQL."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.site.operations.backup import restore_backup

    print(f"Restored {restore_backup(file):,} rows.")
