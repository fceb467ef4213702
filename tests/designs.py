"""Who rated what, in real studies and made-up ones, with ratings simulated on those assignments."""

import csv
import json
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalhub.benchmarks.column_data import ColumnData
from metrics.stats.analysis import analyse_macro_average, analyse_preferences
from metrics.stats.bradley_terry import Answers, Comparisons
from metrics.stats.grouping import Groups
from metrics.stats.observations import Observations
from metrics.stats.rank_ranges import rank_systems
from tests.shared_data import DATA

UNBOUNDED = (-np.inf, np.inf)


@dataclass
class Design:
    """One entry for each rating, but for `documents`, which has one for each item."""

    system: np.ndarray
    item: np.ndarray
    rater: np.ndarray
    score: np.ndarray | None = None
    documents: np.ndarray | None = None
    # The conclusions are for these documents, and not for new ones.
    these_documents: bool = False
    # For each item. The conclusions are then on the macro-average over these.
    slices: np.ndarray | None = None

    @property
    def system_count(self):
        return self.system.max() + 1

    def without_documents(self):
        return replace(self, documents=None)

    def for_these_documents(self):
        return replace(self, these_documents=True)

    def analysis(self, score=None):
        score = self.score if score is None else score
        weight = 1 / Groups(self.system, self.item).totals(np.ones(len(score)))
        means = np.full((self.system_count, self.item.max() + 1), np.nan)
        means[self.system, self.item] = Groups(self.system, self.item).totals(weight * score)
        ratings = Observations(self.system, self.item, self.rater, weight, score, self.rater.max() + 1)
        data = replace(ColumnData.of_means(means), ratings=ratings)
        if self.slices is None:
            return data.analysis(UNBOUNDED, self.documents, by_document=not self.these_documents)
        members = [self.slices == number for number in np.unique(self.slices)]
        parts = [data.slice(chosen).analysis(UNBOUNDED, None, by_document=False) for chosen in members]
        return analyse_macro_average(parts, list(map(np.flatnonzero, members)), UNBOUNDED)

    def simulate(self, rng, quality=0, strictness=0.7, taste=0.0):
        """Ratings whose noise has a variance of 1. Items and documents differ, and suit some systems better."""
        systems, items, raters = self.system_count, self.item.max() + 1, self.rater.max() + 1
        score = np.broadcast_to(quality, systems)[self.system] + rng.normal(0, 0.8, len(self.system))
        score += rng.normal(0, 0.7, items)[self.item] + rng.normal(0, 0.6, (systems, items))[self.system, self.item]
        score += rng.normal(0, strictness, raters)[self.rater]
        score += rng.normal(0, taste, (systems, raters))[self.system, self.rater]
        if self.documents is not None:
            document, count = self.documents[self.item], self.documents.max() + 1
            effects = rng.normal(0, 0.4, count) + rng.normal(0, 0.3, (systems, count))
            if self.these_documents:
                effects -= effects[:, self.documents].mean(axis=1, keepdims=True)
            score += effects[self.system, document]
        return score


def ranking_of(analysis):
    return rank_systems(analysis, higher_is_better=True)


class Rates(NamedTuple):
    """Shares of trials, or of systems or pairs in them."""

    any_pair_called_different: float
    one_pair_called_different: float
    range_too_narrow: float
    plain_coverage: float
    adjusted_coverage: float


def rates_among_equals(analyses, truth=0):
    """From the analyses of trials in which all the systems are equal."""
    rows = []
    for analysis in analyses:
        ranking, pairs = ranking_of(analysis), np.triu_indices(len(analysis.plain.values), 1)
        narrowed = [place is not None and place[:2] != (1, len(ranking.ranges)) for place in ranking.ranges]
        called = [(ranking.corrected.over_all < 0.05).any(), np.mean(analysis.pairs.p_values[pairs] < 0.05)]
        covered = [
            np.mean((low <= truth) & (truth <= high)) for low, high in (analysis.bounds, analysis.adjusted_bounds)
        ]
        rows.append([*called, np.mean(narrowed), *covered])
    return Rates(*np.mean(rows, axis=0))


def crossed(systems, items, raters):
    """Every rater rates every output."""
    return Design(*np.indices((systems, items, raters)).reshape(3, -1))


def nested(systems, items, raters):
    """One rater rates all the outputs for an item."""
    system, item = np.indices((systems, items)).reshape(2, -1)
    return Design(system, item, item % raters)


def lopsided(systems, items, raters, seed=0):
    """One rating an output. Each rater mostly meets two of the systems, and a fifth of the outputs go unrated."""
    rng = np.random.default_rng(seed)
    system, item = np.indices((systems, items)).reshape(2, -1)[:, rng.random(systems * items) < 0.8]
    usual = (system * raters // systems + rng.integers(2 * raters // systems, size=len(system))) % raters
    return Design(system, item, np.where(rng.random(len(system)) < 0.7, usual, rng.integers(raters, size=len(system))))


def real(name, criterion):
    with (DATA / name / "ratings.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["criterion"] == criterion]
    keys = {key: np.unique([row[key] for row in rows], return_inverse=True) for key in ("system", "id", "rater")}
    document_of = _documents(name)
    documents = np.unique([document_of[key] for key in keys["id"][0]], return_inverse=True)[1] if document_of else None
    score = np.array([row["score"] for row in rows], float)
    return Design(keys["system"][1], keys["id"][1], keys["rater"][1], score, documents)


def _documents(name):
    if (DATA / name / "documents.tsv").exists():
        with (DATA / name / "documents.tsv").open() as file:
            return {row["id"]: row["doc"] for row in csv.DictReader(file, delimiter="\t")}
    with (DATA / name / "items.jsonl").open() as file:
        return {str(item["id"]): item["doc"] for item in map(json.loads, file) if "doc" in item}


def preferences_on(design, rng, quality=0, taste=0.0):
    """The design's ratings become choices: each against the next system that was rated on the same item."""
    systems, items = design.system_count, design.item.max() + 1
    order = np.lexsort((design.system, design.item))
    system, item, rater = design.system[order], design.item[order], design.rater[order]
    rated = np.zeros((systems, items), bool)
    rated[system, item] = True
    opponent = (system + 1 + item % (systems - 1)) % systems
    system, opponent, item, rater = (each[rated[opponent, item]] for each in (system, opponent, item, rater))

    on_items = np.broadcast_to(quality, systems)[:, None] + rng.normal(0, 0.6, (systems, items))
    if design.documents is not None:
        effects = rng.normal(0, 0.3, (systems, design.documents.max() + 1))[:, design.documents]
        on_items += effects - design.these_documents * effects.mean(axis=1, keepdims=True)
    liking = rng.normal(0, taste, (systems, rater.max() + 1))
    lead = on_items[system, item] - on_items[opponent, item] + liking[system, rater] - liking[opponent, rater]
    comparisons = Comparisons(item, system, opponent, (rng.logistic(lead) > 0).astype(float))
    answers = Answers(comparisons, rater, 1 / Groups(item, system, opponent).totals(np.ones(len(item))))
    by_item = design.documents is None or design.these_documents
    return analyse_preferences(answers, rated, np.arange(items) if by_item else design.documents)
