"""`evalhub score`, for texts and for graphs."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.common import console
from evalhub.common.console import commands
from metrics.errors import InputError


@commands.command()
def score(
    outputs: Annotated[list[Path], Argument(metavar="OUTPUT...")],
    items: console.ItemsFile = None,
    refs: console.ReferenceFiles = None,
    sources: console.SourcesFile = None,
    graph: console.GraphFile = None,
    labels: console.LabelsFile = None,
    held_out: Annotated[Path | None, Option(help="Edges that the graph lacks, for link_auc and link_ap.")] = None,
    metrics: console.MetricNames = "",
    task: console.Task = "general",
    language: console.Language = "",
    settings: console.Settings = None,
    partial: console.Partial = False,
    per_item: Annotated[bool, Option("--per-item", help="Also give each item's score.")] = False,
    intervals: Annotated[bool, Option("--intervals", help="Also give 95% intervals, and test every pair.")] = False,
    documents: Annotated[
        Literal["these", "new"] | None,
        Option(help="Which documents --intervals is to hold for. Default: new, if there are 20 or more."),
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Score files. Nothing is stored, and no database is needed."""
    intervals = intervals or documents is not None
    if (items or refs or sources or language or settings or intervals) if graph else (labels or held_out):
        raise InputError("--labels and --held-out go with --graph, and the options for texts do not.")
    if graph:
        from evalhub.kinds.graph.score_files import score_graph_files

        score_graph_files(outputs, graph, labels, held_out, console.comma_separated(metrics), as_json)
        return
    from evalhub.kinds.text.score_files import compute, print_document, print_tables, read_inputs

    ids, corpus, systems = read_inputs(outputs, items, refs or (), sources, language, partial)
    chosen, results = compute(corpus, systems, console.comma_separated(metrics), task, settings or ())
    tests = []
    if intervals:
        from evalhub.kinds.text.score_tests import MetricTests

        for metric in chosen:
            scores = {system: row[metric.name] for system, row in results.items()}
            tests.append(MetricTests(metric, scores, corpus, documents))
    (print_document if as_json else print_tables)(ids, chosen, results, per_item, tests)
