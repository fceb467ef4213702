"""A test set of mt-metrics-eval becomes a benchmark, by way of the ordinary uploads."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from annotation.imports.ratings import plan_ratings
from annotation.results.scales import HIGHEST_USUAL, observed_scale
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.common.wording import counted
from evalhub.kinds.text.add_benchmark import plan_text_benchmark
from evalhub.kinds.text.add_outputs import plan_systems
from evalhub.readers import SystemOutputs
from evalhub.readers.mapping import ColumnMapping, TextChoice
from evalhub.readers.mt_metrics_eval import Layout, read_layout
from evalhub.scoring.add_scores import plan_scores
from metrics.errors import InputError
from metrics.language import language_code

# Each system's scores, where a missing one is None.
_Scores = dict[str, list[float | None]]
# One measure's scores by their level: "seg" for each segment, and "sys" for the whole system.
_Levels = dict[str, _Scores]
_Row = Mapping[str, object]
# A stated score this close to its segments' mean is that mean, rounded.
_RELATIVE_TOLERANCE = 1e-6
_ABSOLUTE_TOLERANCE = 1e-9


def plan_layout(name: str, source: Path, scratch: Path, *, pair: str = "", **settings: Any) -> Plan:
    """`settings` are those of any new benchmark. The files in `scratch` are needed until it is stored."""
    layout = read_layout(source, pair)
    items = _write(scratch / "items.jsonl", _item_rows(layout))
    references = [_write(scratch / f"{key}.jsonl", _reference_rows(texts)) for key, texts in layout.references.items()]
    # The test set's scores are of its texts as they were published.
    as_published = ColumnMapping(text=TextChoice.KEEP)
    benchmark_plan = plan_text_benchmark(
        name,
        sources=items,
        refs=references,
        task="translation",
        language=_language(layout),
        mapping=as_published,
        **settings,
    )
    rated = {measure: levels["seg"] for measure, levels in layout.human_scores.items() if "seg" in levels}
    notes = list(layout.notes)
    warnings = benchmark_plan.warnings
    for measure, levels in layout.human_scores.items():
        if measure not in rated:
            notes.append(f"Skipped {measure}, which has no segment scores.")
        elif _stated_apart(levels):
            warnings.append(f"The system scores of {measure} are not its segments' means, which are shown here.")

    def store() -> Benchmark:
        assert benchmark_plan.store
        benchmark = benchmark_plan.store()
        for plan in _uploads(benchmark, layout, rated, scratch):
            warnings.extend(plan.warnings)
            if plan.store:
                plan.store()
        return benchmark

    counts = [
        counted(len(layout.sources), "segment"),
        counted(len(layout.outputs), "system"),
        counted(len(rated), "human score"),
        counted(len(layout.metric_scores), "metric"),
    ]
    summary = f"{name}, from {layout.pair}: {', '.join(counts)}."
    return Plan(summary, store, notes=notes, warnings=warnings, needs_scoring=True)


def _uploads(benchmark: Benchmark, layout: Layout, rated: dict[str, _Scores], scratch: Path) -> Iterator[Plan]:
    """Each must be stored before the next is planned."""
    systems = []
    # A reference among the outputs is there to be compared with the systems.
    reference_systems = []
    for name, texts in layout.outputs.items():
        outputs = SystemOutputs(name, name, {"": [*texts]})
        if layout.references.get(name) == texts:
            reference_systems.append(outputs)
        else:
            systems.append(outputs)
    yield plan_systems(benchmark, systems, is_reference=False)
    yield plan_systems(benchmark, reference_systems, is_reference=True)

    for measure, scores in rated.items():
        if rows := [{**row, "criterion": measure} for row in _segment_rows(scores)]:
            yield plan_ratings(benchmark, _write(scratch / "ratings.jsonl", rows), pool=measure, scale=_scale(scores))
    for measure, levels in layout.metric_scores.items():
        if rows := [{**row, "metric": measure} for row in _metric_rows(levels)]:
            yield plan_scores(benchmark, _write(scratch / "scores.jsonl", rows), keep_outliers=True)


def _write(file: Path, rows: Iterable[_Row]) -> Path:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def _item_rows(layout: Layout) -> Iterator[_Row]:
    for index, source in enumerate(layout.sources):
        row = {"id": index + 1, "source": source}
        if layout.documents:
            row["domain"], row["doc"] = layout.documents[index]
        yield row


def _reference_rows(texts: Iterable[str | None]) -> list[_Row]:
    return [{"id": number, "reference": text} for number, text in enumerate(texts, 1)]


def _scale(scores: _Scores) -> str:
    """The layout's scores are meant to be averaged, whatever their range, so a high scale is stated outright."""
    known = [score for own in scores.values() for score in own if score is not None]
    if max(known) > HIGHEST_USUAL:
        return f"{min(known) - 1:f}:{max(known) + 1:f}"
    return observed_scale(min(known), max(known))


def _language(layout: Layout) -> str:
    """The target's, as zh in en-zh_CN. It is empty if it is unknown."""
    _, _, target = layout.pair.partition("-")
    language, _, _ = target.partition("_")
    try:
        return language_code(language)
    except InputError:
        return ""


def _segment_rows(scores: _Scores) -> Iterator[_Row]:
    for system, own in scores.items():
        for number, score in enumerate(own, 1):
            if score is not None:
                yield {"id": number, "system": system, "score": score}


def _metric_rows(levels: _Levels) -> Iterator[_Row]:
    yield from _segment_rows(levels.get("seg", {}))
    # A stated score has no interval, so one that is only the segments' mean is left to be worked out.
    for system, stated in _stated_apart(levels).items():
        yield {"id": "", "system": system, "score": stated}


def _stated_apart(levels: _Levels) -> dict[str, float]:
    """The systems whose stated score is not the mean of their segments', with that score."""
    apart = {}
    for system, (stated,) in levels.get("sys", {}).items():
        if stated is None:
            continue
        segments = [score for score in levels.get("seg", {}).get(system, ()) if score is not None]
        tolerance = max(_RELATIVE_TOLERANCE * abs(stated), _ABSOLUTE_TOLERANCE)
        if not segments or abs(fmean(segments) - stated) > tolerance:
            apart[system] = stated
    return apart
