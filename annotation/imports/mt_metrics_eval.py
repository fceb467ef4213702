"""A test set of mt-metrics-eval becomes a benchmark, by way of the ordinary uploads."""

import json
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

from annotation.imports.ratings import plan_ratings
from annotation.imports.scales import observed_scale
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import Plan
from evalhub.common.wording import counted
from evalhub.kinds.text.add_benchmark import plan_text_benchmark
from evalhub.kinds.text.add_outputs import plan_systems
from evalhub.readers import SystemOutputs
from evalhub.readers.mt_metrics_eval import Layout, read_layout
from evalhub.scoring.add_scores import plan_scores
from metrics.errors import InputError
from metrics.language import language_code


def plan_layout(name: str, source: Path, scratch: Path, *, pair: str = "", **settings: Any) -> Plan:
    """`settings` are those of any new benchmark. The files in `scratch` are needed until it is stored."""
    layout = read_layout(source, pair)

    def write(file: str, rows: Iterable[dict[str, Any]]) -> Path:
        (scratch / file).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return scratch / file

    about = [dict(zip(("domain", "doc"), row, strict=True)) for row in layout.documents] or [{}] * len(layout.sources)
    items = write("items.jsonl", ({"id": at + 1, "source": text} | about[at] for at, text in enumerate(layout.sources)))
    refs = [
        write(f"{key}.jsonl", ({"id": at + 1, "reference": text} for at, text in enumerate(texts)))
        for key, texts in layout.references.items()
    ]
    start = plan_text_benchmark(
        name, sources=items, refs=refs, task="translation", language=_language(layout), **settings
    )
    rated = {measure: levels["seg"] for measure, levels in layout.human_scores.items() if "seg" in levels}
    notes = [
        *layout.notes,
        *(f"Skipped {measure}, which has no segment scores." for measure in layout.human_scores.keys() - rated),
    ]
    for measure in rated:
        if any(_stated_apart(layout.human_scores[measure])):
            start.warnings.append(f"The system scores of {measure} are not its segments' means, which are shown here.")

    def store() -> Benchmark:
        assert start.store
        benchmark = start.store()

        def take(plan: Plan) -> None:
            whole.warnings += plan.warnings
            if plan.store:
                plan.store()

        for as_reference in (False, True):
            # A reference among the outputs is there to be compared with the systems.
            chosen = [
                (key, texts)
                for key, texts in layout.outputs.items()
                if (layout.references.get(key) == texts) == as_reference
            ]
            take(
                plan_systems(
                    benchmark,
                    [SystemOutputs(key, key, {"": [*texts]}) for key, texts in chosen],
                    is_reference=as_reference,
                )
            )
        for measure, systems in rated.items():
            rows = [
                {"id": at + 1, "system": system, "criterion": measure, "score": score}
                for system, own in systems.items()
                for at, score in enumerate(own)
                if score is not None
            ]
            if scores := [score for own in systems.values() for score in own if score is not None]:
                # The layout's scores are meant to be averaged, whatever their range, and a missing one is None.
                low, high = min(scores), max(scores)
                scale = f"{low - 1:f}:{high + 1:f}" if high > 100 else observed_scale(low, high)
                take(plan_ratings(benchmark, write("ratings.jsonl", rows), pool=measure, scale=scale))
        for measure, levels in layout.metric_scores.items():
            if rows := list(_score_rows(measure, levels)):
                take(plan_scores(benchmark, write("scores.jsonl", rows), keep_outliers=True))
        return benchmark

    counts = {"segment": layout.sources, "system": layout.outputs, "human score": rated, "metric": layout.metric_scores}
    summary = (
        f"{name}, from {layout.pair}: " + ", ".join(counted(len(found), noun) for noun, found in counts.items()) + "."
    )
    return (whole := Plan(summary, store, notes=notes, warnings=start.warnings, needs_scoring=True))


def _language(layout: Layout) -> str:
    try:
        return language_code(layout.pair.partition("-")[2].partition("_")[0])
    except InputError:
        return ""


def _score_rows(metric: str, levels: dict[str, dict[str, list[float | None]]]) -> Iterable[dict[str, Any]]:
    segments = levels.get("seg", {})
    for system, own in segments.items():
        yield from (
            {"id": at + 1, "system": system, "metric": metric, "score": score}
            for at, score in enumerate(own)
            if score is not None
        )
    # A stated score has no interval, so one that is only the segments' mean is left to be worked out.
    for system, stated in _stated_apart(levels):
        yield {"id": "", "system": system, "metric": metric, "score": stated}


def _stated_apart(levels: dict[str, dict[str, list[float | None]]]) -> Iterable[tuple[str, float]]:
    """The systems whose stated score is not the mean of their segments', with that score."""
    for system, (stated,) in levels.get("sys", {}).items():
        known = [score for score in levels.get("seg", {}).get(system, ()) if score is not None]
        if stated is not None and not (known and abs(fmean(known) - stated) <= 1e-6 * max(abs(stated), 1e-3)):
            yield system, stated
