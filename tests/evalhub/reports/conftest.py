import random

import pytest

from tests.metrics.texts import edited, random_text

AWKWARD = ["=1+1", "<b>", "a_b & 5%", "[x]*|\\input{y}$#~^--`'\""]
# How many edits each system makes to a reference. The first two are equally good.
EDITS = dict(zip(["twin", *AWKWARD], [1, 1, 4, 8, 14], strict=True))


@pytest.fixture
def study(store, write, people):
    """60 items in 12 documents. Two raters score the first 40 by the edits made, for all systems but the last."""
    from annotation.imports.ratings import plan_ratings
    from evalhub.benchmarks.add_outputs import plan_outputs
    from evalhub.site.benchmarks.creation import plan_benchmark

    rng = random.Random(0)
    references = [random_text(rng, 15, 30) for _ in range(60)]
    items = [
        {
            "id": f"i{at}",
            "source": "s" * (5 + at),
            "reference": text,
            "doc": f"d{at // 5}",
            "genre": ["news", "reproduce"][at % 2],
        }
        for at, text in enumerate(references)
    ]
    metrics = ["chrf", "ter", "rouge1"]
    benchmark = store(
        plan_benchmark, "study", items=write("items.jsonl", items), metrics=metrics, owner=people["owner"]
    ).benchmark
    outputs, ratings = [], []
    for system, usual in EDITS.items():
        for at, text in enumerate(references):
            edits = rng.randint(0, 2 * usual)
            outputs.append({"id": f"i{at}", "system": system, "output": edited(rng, text, edits)})
            given = {"id": f"i{at}", "system": system, "criterion": "fluency"}
            if at < 40 and system != AWKWARD[-1]:
                ratings += [
                    given | {"rater": rater, "score": max(90 - 5 * edits + rng.randint(-9, 9), 0)}
                    for rater in ("ann", "bo")
                ]
    store(plan_outputs, benchmark, [write("outputs.jsonl", outputs)])
    store(plan_ratings, benchmark, write("experts.jsonl", ratings), scale="0:100")
    benchmark.texts = {(row["system"], row["id"]): row["output"] for row in outputs} | {
        row["id"]: row["reference"] for row in items
    }
    return benchmark
