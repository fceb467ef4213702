"""`evalhub add benchmark` and its endpoint take the files of either built-in kind."""

from collections.abc import Sequence
from pathlib import Path

from evalhub.accounts.models import User
from evalhub.benchmarks.plans import Plan
from evalhub.kinds.graph.add_benchmark import plan_graph_benchmark
from evalhub.kinds.graph.mapping import refuse_mapping
from evalhub.kinds.text.add_benchmark import plan_text_benchmark
from evalhub.readers import NO_MAPPING, ColumnMapping
from metrics.errors import InputError


def plan_benchmark(
    name: str,
    *,
    items: Path | None = None,
    refs: Sequence[Path] = (),
    sources: Path | None = None,
    test_set: str = "",
    graph: Path | None = None,
    labels: Path | None = None,
    seed: int = 0,
    language: str = "",
    task: str = "general",
    metrics: Sequence[str] = (),
    settings: Sequence[str] = (),
    description: str = "",
    public: bool = False,
    hide_references: bool = False,
    owner: User | None = None,
    by_operator: bool = False,
    mapping: ColumnMapping = NO_MAPPING,
) -> Plan:
    """A graph benchmark if a graph is given, and otherwise a text benchmark."""
    if graph:
        if items or refs or sources or test_set or language or settings:
            raise InputError("A graph benchmark takes no items, references, sources, language or metric options.")
        refuse_mapping(mapping)
        return plan_graph_benchmark(
            name,
            graph=graph,
            labels=labels,
            seed=seed,
            metrics=metrics,
            description=description,
            public=public,
            owner=owner,
        )
    if labels or seed:
        raise InputError("Labels and a seed belong to a graph benchmark. Give its graph too (--graph).")
    return plan_text_benchmark(
        name,
        items=items,
        refs=refs,
        sources=sources,
        test_set=test_set,
        language=language,
        task=task,
        metrics=metrics,
        settings=settings,
        description=description,
        public=public,
        hide_references=hide_references,
        owner=owner,
        by_operator=by_operator,
        mapping=mapping,
    )
