"""Writing the Item and Output tables, for every kind of benchmark that keeps its data in them."""

import hashlib
import json

from evalhub.benchmarks.models import Benchmark, Item, Output, System
from evalhub.common.bulk import insert_rows
from evalhub.readers import Items, SystemOutputs


def store_items(benchmark: Benchmark, items: Items) -> None:
    """Store all but their references, in the order of their file."""
    given = zip(items.ids, items.sources, items.keywords, items.fields, strict=True)
    rows = (
        (benchmark.pk, position, key, source, json.dumps(keywords), json.dumps(fields))
        for position, (key, source, keywords, fields) in enumerate(given)
    )
    insert_rows(Item, ["benchmark_id", "position", "key", "source", "keywords", "fields"], rows)


def digest_of(outputs: SystemOutputs) -> str:
    """Equal for equal outputs, whatever their system is called."""
    # Sorted, so that the order of a file's rows does not matter.
    samples = sorted(outputs.samples)
    texts = [outputs.samples[sample] for sample in samples]
    digest = hashlib.sha256()
    for piece in json.JSONEncoder().iterencode([samples, texts]):
        digest.update(piece.encode())
    return digest.hexdigest()


def system_for(benchmark: Benchmark, outputs: SystemOutputs) -> System:
    """A system that is not stored yet, and has no version."""
    samples = sorted(outputs.samples)
    by_sample = [outputs.samples[sample] for sample in samples]
    by_item = zip(*by_sample, strict=True)
    return System(
        benchmark=benchmark,
        name=outputs.name,
        digest=digest_of(outputs),
        samples=samples,
        items_covered=sum(texts.count(None) < len(texts) for texts in by_item),
        empty_outputs=sum(text is not None and not text.strip() for texts in by_sample for text in texts),
        undecoded=outputs.undecoded,
        text_choice=outputs.text_choice,
    )


def store_outputs(system: System, outputs: SystemOutputs) -> None:
    """Save the system that `system_for` made, with its outputs."""
    system.save()
    rows = (
        (system.pk, position, index, text)
        for index, sample in enumerate(system.samples)
        for position, text in enumerate(outputs.samples[sample])
        if text is not None
    )
    insert_rows(Output, ["system_id", "position", "sample", "text"], rows)
