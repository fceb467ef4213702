import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from evalhub import console
from evalhub.benchmarks.upload_commands import open_benchmark


@console.commands.command()
def edges(
    name: console.Name,
    part: Literal["training", "validation", "validation-non-edges", "nodes"] = "training",
    out: Annotated[Path | None, Option(help="Write a file: .csv, .jsonl or .xlsx. Default: print CSV.")] = None,
) -> None:
    """Give a graph benchmark's training or validation edges, or its nodes."""
    network = open_benchmark(name, "graph").network
    from evalhub.graphs.downloads import part_table
    from evalhub.tables import save, table_bytes

    content = table_bytes(part_table(network, part), out.suffix.lower().removeprefix(".") if out else "csv")
    if out:
        save(out, content)
    else:
        sys.stdout.write(content.decode("utf-8-sig").replace("\r\n", "\n"))
