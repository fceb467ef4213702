"""`evalhub score`: files in, scores out, with no database."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalhub.benchmarks.checks import cautions, reference_gaps
from evalhub.benchmarks.misalignment import Witness, assign_blame, find_misfit, find_reference_misfits
from evalhub.common.console import print_json, progress_display, say, table, warn
from evalhub.common.figures import shown, with_interval
from evalhub.common.wording import flag_counts
from evalhub.readers import KeyNote, References, SystemOutputs, item_columns, read_items, read_outputs
from metrics.base import Metric, Scores
from metrics.corpus import Corpus
from metrics.engine import score_systems
from metrics.registry import create_metrics, default_metrics, parse_settings
from metrics.stats.floats import or_none

if TYPE_CHECKING:
    from evalhub.kinds.text.score_tests import MetricTests

Results = dict[str, dict[str, Scores]]


def read_inputs(
    outputs: Sequence[Path],
    items: Path | None,
    refs: Sequence[Path],
    sources: Path | None,
    language: str,
    partial: bool,
) -> tuple[list[str], Corpus, list[SystemOutputs]]:
    if items or refs or sources:
        read = read_items(items, refs, sources)
        ids = read.ids
        columns = item_columns(read)
        uploaded = read_outputs(
            outputs, ids, sources=read.sources, columns=columns, has_own_ids=read.has_own_ids, partial=partial
        )
        _say_keys(read.notes)
        texts = {"sources": read.sources, "keywords": read.keywords, "fields": read.fields}
        corpus = Corpus(read.references.texts, **texts, language=language or read.language)  # type: ignore[arg-type]
        warn(filter(None, [*cautions(read.notes), reference_gaps(ids, corpus)]))
        references = read.references
    else:
        uploaded = read_outputs(outputs, None, partial=partial)
        ids = [str(number) for number, _ in enumerate(next(iter(uploaded.systems[0].samples.values())), 1)]
        corpus = Corpus([()] * len(ids), language=language)
        references = References([], [])
    _say_keys(uploaded.notes)
    warn([*cautions(uploaded.notes), *_misalignments(ids, corpus, references, uploaded.systems)])
    # A glob after --refs gives the option its first file, and leaves the rest among the outputs.
    for path in outputs[1:] if refs else ():
        if re.match(r"ref|gold|target", path.name, re.IGNORECASE):
            warn([f"{path.name} is scored as a system. If it holds references, put another --refs before it."])
    return ids, corpus, uploaded.systems


def _misalignments(ids: list[str], corpus: Corpus, references: References, systems: list[SystemOutputs]) -> list[str]:
    sets = find_reference_misfits(references.set_names, references.texts, corpus.sources)
    witnesses = [
        Witness(each.name, find_misfit(each.samples.values(), corpus.references, corpus.sources), each.name)
        for each in systems
    ]
    return assign_blame(witnesses, sets, ids).warnings


def _say_keys(notes: Sequence[str]) -> None:
    say(*(note for note in notes if isinstance(note, KeyNote)))


def compute(
    corpus: Corpus, systems: list[SystemOutputs], names: Sequence[str], task: str, settings: Sequence[str]
) -> tuple[list[Metric[Any]], Results]:
    metrics = create_metrics(names or default_metrics(corpus.facts, task), parse_settings(settings), corpus.facts)
    runs = {system.name: list(system.samples.values()) for system in systems}
    try:
        with progress_display() as show:
            return metrics, score_systems(metrics, corpus, runs, lambda done: show(done, "Scoring" if done < 1 else ""))
    finally:
        say(*(f"{metric.name} used {usage}" for metric in metrics if (usage := metric.usage())))


def print_document(
    ids: list[str], metrics: list[Metric[Any]], results: Results, per_item: bool, tests: Sequence["MetricTests"]
) -> None:
    def entry(scores: Scores) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "value": or_none(scores.value),
            "signature": scores.signature,
            "n": scores.count,
            "spread": scores.spread,
        }
        fields["flags"] = {
            flag: [ids[at] for at in sorted(positions)] for flag, positions in scores.remarks.flags.items()
        }
        if per_item:
            fields["per_item"] = [or_none(value) for value in scores.per_item.tolist()]
            fields["explanations"] = {ids[at]: text for at, text in sorted(scores.remarks.explanations.items())}
        return fields

    systems = {system: {name: entry(scores) for name, scores in row.items()} for system, row in results.items()}
    libraries = {name: version for metric in metrics for name, version in metric.library_versions().items()}
    document: dict[str, Any] = {"systems": systems, "libraries": libraries}
    if per_item:
        document["ids"] = ids
    if tests:
        document["tests"] = {own.metric.name: own.document() for own in tests}
    for own in tests:
        for system, row in systems.items():
            row[own.metric.name] |= own.cell(system)
    print_json(document)


def print_tables(
    ids: list[str], metrics: list[Metric[Any]], results: Results, per_item: bool, tests: Sequence["MetricTests"]
) -> None:
    tests_by_metric = {own.metric.name: own for own in tests}

    def cell(system: str, metric: Metric[Any]) -> str:
        scores, decimals = results[system][metric.name], metric.decimals
        tested = tests_by_metric[metric.name].cell(system) if tests else {}
        text = with_interval(scores.value, tested.get("low"), tested.get("high"), decimals)
        if scores.spread is not None:
            text += f" (sd {shown(scores.spread, decimals)})"
        if scores.count < len(ids):
            text += f" n={scores.count}"
        flags = flag_counts({flag: len(positions) for flag, positions in scores.remarks.flags.items()}, scores.count)
        return ", ".join([text, *flags])

    names = [metric.name for metric in metrics]
    if per_item:
        rows = (
            [system, key, *(shown(row[metric.name].per_item[at], metric.decimals) for metric in metrics)]
            for system, row in results.items()
            for at, key in enumerate(ids)
        )
        print(table(["system", "id", *names], rows, labels=2), end="\n\n")
    rows = ([system, *(cell(system, metric) for metric in metrics)] for system in results)
    print(table(["system", *names], rows), end="\n\n")
    if tests:
        from evalhub.kinds.text.score_tests import print_tests

        print_tests(tests)
    print(*(metric.signature for metric in metrics), sep="\n")
