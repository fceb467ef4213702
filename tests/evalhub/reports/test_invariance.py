"""No figure depends on the order in which the data came, nor on what systems and raters are called.

Each seed makes an uneven study, and stores it twice in different ways. `--hypothesis-profile thorough` tries 66 seeds.
"""

import csv
import re
from dataclasses import asdict, dataclass, field
from itertools import combinations
from random import Random

import pytest
from hypothesis import settings

from annotation.imports.preferences import plan_preferences
from annotation.imports.ratings import plan_ratings
from annotation.results.agreement import agreement_document
from annotation.results.raters import rater_records
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.add_outputs import plan_outputs
from evalhub.kinds.text.add_outputs import plan_reference_system
from evalhub.kinds.text.add_references import plan_references
from evalhub.reports.board_report import build_report
from evalhub.reports.suite_report import SuiteReport
from evalhub.reports.suites import save_suite
from evalhub.scoring.add_scores import plan_scores
from evalhub.site.benchmarks.creation import plan_benchmark
from metrics.errors import InputError
from metrics.stats.meta import STATISTICS
from tests.fixtures import board_of, merge_pool
from tests.metrics.texts import edited, random_text

SEEDS = range(settings().max_examples // 30)
# The twin has the outputs of s0, the sampler has two samples, and the partial one lacks items.
SYSTEMS = ["s0", "s1", "s2", "twin", "sampler", "partial"]
RATERS = ["r0", "r1", "r2", "r3", "r4"]
TOLERANCE = 1e-9
FAIR_REFUSALS = "preference comes from a fitted model|preference is not a plain mean|A fit needs"


@dataclass
class Study:
    items: list = field(default_factory=list)
    references: list = field(default_factory=list)
    outputs: list = field(default_factory=list)
    scores: list = field(default_factory=list)
    preferences: list = field(default_factory=list)
    # By pool.
    ratings: dict = field(default_factory=lambda: {"first": [], "second": [], "relative": []})


def make_study(rng, item_count, with_documents):
    """Coarse scales and gaps everywhere, so that much ties."""
    study, share = Study(), rng.choice([0.3, 0.6, 1])
    for at in range(item_count):
        key = rng.choice([f"q{at}", f"{at:03}"])
        reference = random_text(rng, 5, 10)
        item = {"id": key, "source": "s" * rng.randint(1, 9), "reference": reference, "genre": f"g{rng.randrange(25)}"}
        study.items.append(item | ({"doc": f"d{rng.randrange(2 + item_count // 4)}"} if with_documents else {}))
        study.references.append({"id": key, "reference": edited(rng, reference, 2)})
        outputs = make_outputs(rng, key, reference, with_partial=at < 2 or rng.random() < 0.7)
        study.outputs += [row for row, _ in outputs]
        for row, merit in outputs:
            judge_output(rng, study, {name: row[name] for name in ("id", "system", "sample")}, merit, share)
        for (a, merit_a), (b, merit_b) in combinations(outputs, 2):
            if rng.random() < share / 2:
                pair = {"id": key, "system_a": a["system"], "sample_a": a["sample"]}
                pair |= {"system_b": b["system"], "sample_b": b["sample"]}
                for rater in rng.choices(RATERS, k=rng.randint(1, 3)):
                    lead = merit_a - merit_b + rng.randint(-2, 2)
                    winner = "tie" if not lead else "left" if lead > 0 else "right"
                    study.preferences.append(pair | {"rater": rater, "winner": winner})
    return study


def make_outputs(rng, key, reference, with_partial):
    """Each with its merit."""
    outputs = []
    for system in SYSTEMS if with_partial else SYSTEMS[:-1]:
        for sample in ("x", "y") if system == "sampler" else ("",):
            edits = rng.randint(0, 4)
            row, merit = outputs[0] if system == "twin" else ({"output": edited(rng, reference, edits)}, 5 - edits)
            outputs.append((row | {"id": key, "system": system, "sample": sample}, merit))
    return outputs


def judge_output(rng, study, output, merit, share):
    def rating():
        return min(max(merit + rng.randint(-1, 1), 1), 5)

    for pool, raters in {"first": RATERS[:4], "second": RATERS[2:]}.items():
        # With replacement, so that a rater can meet an output twice.
        for rater in rng.choices(raters, k=rng.randint(1, 3)) if rng.random() < share else ():
            given = {"rater": rater, "criterion": "fluency", "score": rating(), "excluded": rater == "r0"}
            study.ratings[pool].append(output | given)
    for rater in RATERS[:2]:
        study.ratings["relative"].append(output | {"rater": rater, "criterion": "style", "score": 50 * rating()})
    if output["sample"] != "y":
        scored = {"id": output["id"], "system": output["system"]}
        study.scores += [scored | {"metric": metric, "score": rating()} for metric in ("critic", "rival")]


class Telling:
    """One way to store a study: an order for everything, and names."""

    def __init__(self, name, seed, store, folder):
        self.name, self.rng, self.store, self.folder = name, Random(seed), store, folder
        numbers = self.rng.sample(range(1000, 10_000), len(SYSTEMS + RATERS))
        self.names = {own: f"name{number}" for own, number in zip(SYSTEMS + RATERS, numbers, strict=True)}

    def shuffled(self, rows):
        return self.rng.sample(rows, len(rows))

    def file(self, name, rows):
        named = ("system", "system_a", "system_b", "rater")
        rows = [row | {key: self.names[row[key]] for key in named if key in row} for row in self.shuffled(rows)]
        path = self.folder / f"{name}.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return path

    def either_way(self, row):
        if self.rng.random() < 0.5:
            return row
        sides = {f"{key}_{to}": row[f"{key}_{of}"] for key in ("system", "sample") for to, of in ("ab", "ba")}
        return row | sides | {"winner": {"left": "right", "right": "left", "tie": "tie"}[row["winner"]]}

    def store_outputs(self, name, study):
        items = self.file("items", study.items)
        benchmark = self.store(plan_benchmark, name, items=items, metrics=["bleu", "length"]).benchmark
        self.store(plan_references, benchmark, [self.file("more", study.references)])
        if self.rng.random() < 0.5:
            self.store(plan_reference_system, benchmark, "more")
        self.store(plan_outputs, benchmark, [self.file("outputs", study.outputs)], partial=True)
        self.store(plan_reference_system, benchmark, "more")
        return benchmark

    def store_all(self, study, other_track):
        self.benchmark = benchmark = self.store_outputs(self.name, study)
        self.store(plan_scores, benchmark, self.file("scores", study.scores))
        for pool, rows in study.ratings.items():
            self.store(
                plan_ratings, benchmark, self.file(pool, rows), scale="relative" if pool == "relative" else "1:5"
            )
        self.store(plan_preferences, benchmark, self.file("pairs", list(map(self.either_way, study.preferences))))
        merge_pool(benchmark, "second", "first")
        benchmark.pools.update(standardised=True)
        self.tracks = [benchmark, self.store_outputs(f"{self.name}-track", other_track)]
        self.board = board_of(benchmark)

    def report(self, name, options):
        try:
            named = {key: self.names.get(value, value) for key, value in options.items()}
            return self.plain(build_report(name, self.board, named).document())
        except InputError as error:
            assert re.match(FAIR_REFUSALS, str(error))
            return str(error)

    def other_documents(self):
        suite = SuiteReport(save_suite(self.name, self.tracks, None), list(map(Access, self.tracks)), "bleu")
        raters = {
            pool.name: {record.worker_id: asdict(record) for record in rater_records(pool, identified=True)}
            for pool in self.benchmark.pools.all()
        }
        return self.plain(
            {"suite": suite.document(), "agreement": agreement_document(self.benchmark), "raters": raters}
        )

    def plain(self, value):
        """Under the study's own names, and without what is meant to follow a file's order."""
        if isinstance(value, str):
            own = {name: original for original, name in self.names.items()} | {self.name: "study"}
            return re.sub(r"rater-\d+", "rater", re.sub("|".join(own), lambda name: own[name[0]], value))
        if isinstance(value, dict):
            # A signature has the digest of the references in their order, and `number` is an item's place.
            kept = {key: part for key, part in value.items() if key not in ("signature", "signatures", "number")}
            return {self.plain(key): self.plain(part) for key, part in kept.items()}
        return list(map(self.plain, value)) if isinstance(value, list | tuple) else value


def in_one_order(name, document):
    """Systems and metrics that tie are listed by name or by upload."""
    if isinstance(document, str):
        return document
    if name == "head-to-head":
        pairs = [pair if pair["a"] < pair["b"] else turned(pair) for pair in document["pairs"]]
        return document | {"pairs": {(pair["a"], pair["b"]): pair for pair in pairs}}
    if name in ("trade-off", "powered"):
        return document | {"systems": {row["system"]: row for row in document["systems"]}}
    if name == "correlations":
        for row in document["focus"]["disagreements"]:
            # Two outputs for one item with the same score and rating can only be told apart by name.
            del row["system"], row["output"]
        key = "metric", "criterion", "level", "statistic"
        return document | {"correlations": {tuple(map(row.get, key)): row for row in document["correlations"]}}
    return document


def turned(pair):
    swapped = {"difference": "difference", "low": "high", "high": "low"}
    figures = {key: None if pair[other] is None else -pair[other] for key, other in swapped.items()}
    return pair | figures | {"a": pair["b"], "b": pair["a"]}


def differences(first, second, path=()):
    if isinstance(first, dict) and isinstance(second, dict) and first.keys() == second.keys():
        for key in first:
            yield from differences(first[key], second[key], (*path, key))
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for index, pair in enumerate(zip(first, second, strict=True)):
            yield from differences(*pair, (*path, index))
    elif isinstance(first, float) and isinstance(second, float):
        if abs(first - second) > TOLERANCE * max(abs(first), 1):
            yield path, first, second
    elif first != second:
        yield path, first, second


def questions(rng):
    """Each report, with options that vary from seed to seed."""
    criteria = ["fluency", "fluency.z", "style", "preference"]
    yield "leaderboard", {}
    yield "leaderboard", {"by": "genre", "documents": rng.choice(["these", "new"])}
    yield "leaderboard", {"by": "genre", "test": "wilcoxon"}
    for column in ["bleu", "critic", *criteria]:
        for test in ("jackknife", "bootstrap", "randomisation"):
            yield "head-to-head", {"column": column, "test": test}
        a, b = rng.sample(SYSTEMS, 2)
        yield "comparison", {"column": column, "a": a, "b": b, "by": rng.choice(["", "genre"])}
        yield "trade-off", {"x": column, "y": rng.choice(criteria)}
    yield "ngrams", {"a": "s0", "b": rng.choice(SYSTEMS[1:])}
    for level, statistics in STATISTICS.items():
        yield "correlations", {"level": level, "statistic": rng.choice(statistics)}
    for criterion in criteria:
        yield "combination", {"criterion": criterion}
        yield "powered", {"criterion": criterion}


@pytest.mark.parametrize("seed", SEEDS)
def test_no_figure_follows_the_order_of_uploads_or_rows_the_sides_of_a_pair_or_a_name(store, tmp_path, seed):
    rng = Random(seed)
    item_count = 210 if seed % 25 == 24 else [24, 6, 35, 12, 4][seed % 5]
    study, other_track = make_study(rng, item_count, seed % 2), make_study(rng, 5, with_documents=False)
    first, second = (Telling(name, f"{name} {seed}", store, tmp_path) for name in ("telling1", "telling2"))
    first.store_all(study, other_track)
    second.store_all(study, other_track)

    found = list(differences(first.other_documents(), second.other_documents()))
    for name, options in questions(rng):
        documents = [in_one_order(name, telling.report(name, options)) for telling in (first, second)]
        found += differences(*documents, (name, *options.values()))
    assert not found, "\n".join(map(str, found[:30]))
