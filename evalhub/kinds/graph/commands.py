import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console


@console.commands.command()
def edges(
    name: console.Name,
    part: Literal["training", "validation", "validation-non-edges", "nodes"] = "training",
    out: Annotated[Path | None, Option(help="Write a file: .csv, .jsonl or .xlsx. Default: print CSV.")] = None,
) -> None:
    """Give a graph benchmark's training or validation edges, or its nodes."""
    network = open_benchmark(name, "graph").network
    from evalhub.common.tables import save, table_bytes
    from evalhub.kinds.graph.downloads import part_table

    content = table_bytes(part_table(network, part), out.suffix.lower().removeprefix(".") if out else "csv")
    if out:
        save(out, content)
    else:
        sys.stdout.write(content.decode("utf-8-sig").replace("\r\n", "\n"))


@console.commands.command("graph-plot")
def graph_plot(
    name: console.Name,
    plot: Annotated[str, Argument(help="A system, for its degree distribution; or with --run, one of its curves.")],
    out: Annotated[Path, Option(help="An .svg, .png or .pdf file.")],
    run: Annotated[str, Option(help="A run, by name.")] = "",
) -> None:
    """Plot a degree distribution, or a curve of a graph generator's run."""
    benchmark = open_benchmark(name, "graph")
    from evalhub.benchmarks.access import Access
    from evalhub.common.plots.downloads import save_plot
    from evalhub.generation.corrections import RUNS
    from evalhub.kinds.graph.plots import degree_plots, run_plots

    plots = run_plots(RUNS.find(benchmark, run).report) if run else degree_plots(Access(benchmark))
    save_plot(plots, plot, out)
