"""`evalhub score`: files in, scores out, with no database."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evalhub.benchmarks.checks import reference_gaps, shift_warning
from evalhub.benchmarks.readers import SystemOutputs, read_items, read_outputs
from evalhub.console import print_json, progress_display, table, warn
from evalhub.figures import or_none, shown
from metrics.base import Metric, Scores
from metrics.corpus import Corpus
from metrics.engine import score_systems
from metrics.registry import create_metrics, default_metrics, parse_settings

Results = dict[str, dict[str, Scores]]


def read_inputs(
    outputs: Sequence[Path],
    items: Path | None,
    refs: Sequence[Path],
    sources: Path | None,
    language: str,
    partial: bool,
) -> tuple[list[str], Corpus, list[SystemOutputs]]:
    if not (items or refs or sources):
        systems = read_outputs(outputs, None, partial=partial).systems
        count = len(next(iter(systems[0].samples.values())))
        return [str(number) for number in range(1, count + 1)], Corpus([()] * count, language=language), systems
    read = read_items(items, refs, sources)
    corpus = Corpus(
        read.references.texts, sources=read.sources, keywords=read.keywords, language=language or read.language
    )
    systems = read_outputs(outputs, read.ids, sources=read.sources, partial=partial).systems
    warn(filter(None, [reference_gaps(read.ids, corpus), *(shift_warning(s, read.ids, corpus) for s in systems)]))
    return read.ids, corpus, systems


def compute(
    corpus: Corpus, systems: list[SystemOutputs], names: Sequence[str], task: str, settings: Sequence[str]
) -> tuple[list[Metric[Any]], Results]:
    metrics = create_metrics(names or default_metrics(corpus.facts, task), parse_settings(settings), corpus.facts)
    runs = {system.name: list(system.samples.values()) for system in systems}
    with progress_display() as show:
        return metrics, score_systems(metrics, corpus, runs, lambda done: show(done, "Scoring" if done < 1 else ""))


def print_document(ids: list[str], metrics: list[Metric[Any]], results: Results, per_item: bool) -> None:
    def entry(scores: Scores) -> dict[str, Any]:
        fields = {
            "value": or_none(scores.value),
            "signature": scores.signature,
            "n": scores.count,
            "spread": scores.spread,
        }
        return fields | ({"per_item": [or_none(value) for value in scores.per_item.tolist()]} if per_item else {})

    document = {
        "systems": {system: {name: entry(scores) for name, scores in row.items()} for system, row in results.items()},
        "libraries": {name: version for metric in metrics for name, version in metric.library_versions().items()},
    }
    print_json(document | ({"ids": ids} if per_item else {}))


def print_tables(ids: list[str], metrics: list[Metric[Any]], results: Results, per_item: bool) -> None:
    def cell(scores: Scores, decimals: int) -> str:
        spread = "" if scores.spread is None else f" (sd {shown(scores.spread, decimals)})"
        return shown(scores.value, decimals) + spread + (f" n={scores.count}" if scores.count < len(ids) else "")

    names = [metric.name for metric in metrics]
    if per_item:
        rows = (
            [system, key, *(shown(row[metric.name].per_item[at], metric.decimals) for metric in metrics)]
            for system, row in results.items()
            for at, key in enumerate(ids)
        )
        print(table(["system", "id", *names], rows, labels=2), end="\n\n")
    rows = ([system, *(cell(row[m.name], m.decimals) for m in metrics)] for system, row in results.items())
    print(table(["system", *names], rows), end="\n\n")
    print(*(metric.signature for metric in metrics), sep="\n")
