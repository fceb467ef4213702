"""`evalhub score`, for texts and for graphs."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.mapping_options import Conditions, Fills, Maps, parse_mapping
from evalhub.common import console
from evalhub.common.console import commands
from metrics.errors import InputError


@commands.command()
def score(
    outputs: Annotated[list[Path], Argument(metavar="OUTPUT...", help="Score these files of systems' outputs.")],
    items: console.ItemsFile = None,
    refs: console.ReferenceFiles = None,
    sources: console.SourcesFile = None,
    graph: console.GraphFile = None,
    labels: console.LabelsFile = None,
    held_out: Annotated[
        Path | None, Option(help="Score link_auc and link_ap on these edges, which the graph lacks.")
    ] = None,
    metrics: console.MetricNames = "",
    task: console.Task = "general",
    language: console.Language = "",
    settings: console.Settings = None,
    partial: console.Partial = False,
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    per_item: Annotated[bool, Option("--per-item", help="Also give each item's score.")] = False,
    intervals: Annotated[bool, Option("--intervals", help="Also give 95% intervals, and test every pair.")] = False,
    documents: Annotated[
        Literal["these", "new"] | None,
        Option(help="The intervals hold for these documents, or for new ones. With 20 or more, new is the default."),
    ] = None,
    as_json: console.AsJson = False,
) -> None:
    """Score files. Nothing is stored, and no database is needed."""
    intervals = intervals or documents is not None
    has_text_options = items or refs or sources or language or settings or intervals
    has_graph_options = labels or held_out
    if (graph and has_text_options) or (not graph and has_graph_options):
        raise InputError("--labels and --held-out go with --graph, and the options for texts do not.")
    mapping = parse_mapping(maps, fills, where)
    if graph:
        from evalhub.kinds.graph.mapping import refuse_mapping
        from evalhub.kinds.graph.score_files import score_graph_files

        refuse_mapping(mapping)
        score_graph_files(
            outputs, graph, labels=labels, held_out=held_out, names=console.comma_separated(metrics), as_json=as_json
        )
        return
    from evalhub.kinds.text.score_files import compute, print_document, print_tables, read_inputs

    ids, corpus, systems = read_inputs(
        outputs, items, refs or (), sources, language=language, partial=partial, mapping=mapping
    )
    chosen, results = compute(corpus, systems, console.comma_separated(metrics), task, settings or ())
    tests = []
    if intervals:
        from evalhub.kinds.text.score_tests import MetricTests

        for metric in chosen:
            scores = {system: row[metric.name] for system, row in results.items()}
            tests.append(MetricTests(metric, scores, corpus, documents))
    if as_json:
        print_document(ids, chosen, results, per_item, tests)
    else:
        print_tables(ids, chosen, results, per_item, tests)
