"""`evalhub score`: files in, scores out, with no database."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evalhub.benchmarks.checks import cautions, reference_gaps
from evalhub.benchmarks.misalignment import Witness, assign_blame, find_misfit, find_reference_misfits
from evalhub.common.console import print_json, progress_display, say, table, warn
from evalhub.common.figures import shown, with_interval
from evalhub.common.wording import flag_counts
from evalhub.readers import (
    NO_MAPPING,
    ColumnMapping,
    KeyNote,
    References,
    SystemOutputs,
    UploadKind,
    item_columns,
    read_items,
    read_outputs,
)
from evalhub.readers.score_mapping import divide_mapping
from evalhub.readers.undecoded import settle_together
from metrics.base import Metric, Scores
from metrics.corpus import Corpus
from metrics.engine import score_systems
from metrics.registry import create_metrics, default_metrics, parse_settings
from metrics.stats.floats import or_none

if TYPE_CHECKING:
    from evalhub.kinds.text.score_tests import MetricTests

# By system, and then by metric.
Results = dict[str, dict[str, Scores]]


class Inputs(NamedTuple):
    """What the command's files hold."""

    ids: list[str]
    corpus: Corpus
    systems: list[SystemOutputs]


def read_inputs(
    outputs: Sequence[Path],
    items: Path | None,
    refs: Sequence[Path],
    sources: Path | None,
    language: str,
    partial: bool,
    mapping: ColumnMapping = NO_MAPPING,
) -> Inputs:
    """Read the files, and warn of what looks wrong. With outputs alone, the items are numbered."""
    if items or refs or sources:
        if first_file := items or sources:
            mappings = divide_mapping(mapping, outputs, [first_file], UploadKind.ITEMS)
        else:
            mappings = divide_mapping(mapping, outputs, refs, UploadKind.REFERENCES)
        read = read_items(items, refs, sources, mapping=mappings.items)
        ids = read.ids
        columns = item_columns(read)
        uploaded = read_outputs(
            outputs,
            ids,
            sources=read.sources,
            columns=columns,
            has_own_ids=read.has_own_ids,
            partial=partial,
            mapping=mappings.outputs,
        )
        _say_keys(read.notes)
        _settle_undecoded(uploaded.systems, read.references, ids, mapping)
        corpus = Corpus(
            read.references.texts,
            sources=read.sources,
            keywords=read.keywords,
            fields=read.fields,
            language=language or read.language,
        )
        warn(cautions(read.notes))
        if gaps := reference_gaps(ids, corpus):
            warn([gaps])
        references = read.references
    else:
        uploaded = read_outputs(outputs, None, partial=partial, mapping=mapping)
        first_sample = next(iter(uploaded.systems[0].samples.values()))
        ids = [str(number) for number in range(1, len(first_sample) + 1)]
        corpus = Corpus([()] * len(ids), language=language)
        references = References([], [])
        _settle_undecoded(uploaded.systems, references, ids, mapping)
    _say_keys(uploaded.notes)
    warn([*cautions(uploaded.notes), *_misalignments(ids, corpus, references, uploaded.systems)])
    if refs:
        _warn_of_stray_references(outputs[1:])
    return Inputs(ids, corpus, uploaded.systems)


def _settle_undecoded(
    systems: list[SystemOutputs], references: References, ids: list[str], mapping: ColumnMapping
) -> None:
    notes = settle_together(systems, references, ids, mapping.text)
    warnings = cautions(notes)
    say(*(note for note in notes if note not in warnings))
    warn(warnings)


def _warn_of_stray_references(outputs: Sequence[Path]) -> None:
    """A glob after --refs gives the option its first file, and leaves the rest among the outputs."""
    for path in outputs:
        if re.match(r"ref|gold|target", path.name, re.IGNORECASE):
            warn([f"{path.name} is scored as a system. If it holds references, put another --refs before it."])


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
    """Score the systems by the metrics that `names` has, or else by the task's. Returns those, and the scores."""
    metrics = create_metrics(names or default_metrics(corpus.facts, task), parse_settings(settings), corpus.facts)
    runs = {system.name: list(system.samples.values()) for system in systems}
    try:
        with progress_display() as show:
            results = score_systems(metrics, corpus, runs, lambda done: show(done, "Scoring" if done < 1 else ""))
    finally:
        # An endpoint's tokens have been spent even if scoring has failed.
        for metric in metrics:
            if usage := metric.usage():
                say(f"{metric.name} used {usage}")
    return metrics, results


def print_document(
    ids: list[str], metrics: list[Metric[Any]], results: Results, per_item: bool, tests: Sequence["MetricTests"]
) -> None:
    """The scores as one JSON document, with intervals and tests if there are any."""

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
    """The scores as text, and under them any tests and the signatures."""
    tests_by_metric = {own.metric.name: own for own in tests}

    def cell(system: str, metric: Metric[Any]) -> str:
        scores = results[system][metric.name]
        decimals = metric.decimals
        text = shown(scores.value, decimals)
        if tests:
            tested = tests_by_metric[metric.name].cell(system)
            text = with_interval(scores.value, tested["low"], tested["high"], decimals)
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
