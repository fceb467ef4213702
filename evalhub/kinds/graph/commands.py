"""The commands that give out a graph benchmark's edges and plots."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console


@console.commands.command()
def edges(
    name: console.Name,
    part: Annotated[
        Literal["training", "validation", "validation-non-edges", "nodes"], Option(help="Give this part of the graph.")
    ] = "training",
    out: Annotated[
        Path | None, Option(help="Write this .csv, .jsonl or .xlsx file. Without it, CSV is printed.")
    ] = None,
) -> None:
    """Give a graph benchmark's training or validation edges, or its nodes."""
    network = open_benchmark(name, "graph").network
    from evalhub.common.tables import save, table_bytes
    from evalhub.kinds.graph.downloads import part_table

    table = part_table(network, part)
    if out:
        file_format = out.suffix.lower().removeprefix(".")
        save(out, table_bytes(table, file_format))
    else:
        # A file has a byte order mark and Windows line ends, for spreadsheets.
        text = table_bytes(table, "csv").decode("utf-8-sig")
        sys.stdout.write(text.replace("\r\n", "\n"))


@console.commands.command("graph-plot")
def graph_plot(
    name: console.Name,
    plot: Annotated[str, Argument(help="Name a system, for its degree distribution; or with --run, a curve.")],
    out: Annotated[Path, Option(help="Write this .svg, .png or .pdf file.")],
    run: Annotated[str, Option(help="Plot a curve of the run that has this name.")] = "",
) -> None:
    """Plot a degree distribution, or a curve of a graph generator's run."""
    benchmark = open_benchmark(name, "graph")
    from evalhub.benchmarks.access import Access
    from evalhub.common.plots.downloads import save_plot
    from evalhub.generation.corrections import RUNS
    from evalhub.kinds.graph.plots import degree_plots, run_plots

    if run:
        plots = run_plots(RUNS.find(benchmark, run).report)
    else:
        plots = degree_plots(Access(benchmark))
    save_plot(plots, plot, out)
