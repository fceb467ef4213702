"""How often the intervals cover, and how often equal systems are called different."""

import numpy as np

from metrics import score
from metrics.corpus import Corpus
from metrics.registry import create_metric
from metrics.stats.bootstrap import draw_counts, interval
from metrics.stats.jackknife import Sample
from metrics.stats.significance import paired_tests
from tests.metrics.stats.test_jackknife import DESIGNS, coverage, simulated
from tests.speed.rated_sets import rated_set

RUNS = 4000


def row(title, sample, truth, equal_pairs):
    sums, sizes = sample.group_sums(range(RUNS), np.arange(sample.statistics.shape[1]))
    counts = np.concatenate(list(draw_counts(sizes.shape[1], 1000, 0)))
    items = counts @ sizes[0]
    draws = np.stack([sample.aggregate(counts @ own / items[:, None], items.astype(int)) for own in sums], axis=1)
    p_values = [paired_tests(Sample(pair, sample.aggregate, sample.documents)).p_values[0, 1] for pair in equal_pairs]
    return {
        "Scores": title,
        "Coverage": f"{coverage(sample.whole.bounds(), truth):.1%}",
        "Of a percentile bootstrap": f"{coverage(interval(draws), truth):.1%}",
        "Equal systems called different": f"{np.mean(np.array(p_values) < 0.05):.1%}",
    }


def real_row(title, population, items):
    """Test sets drawn from a real one. Two systems are made equal by swapping their outputs at random."""
    rng, systems = np.random.default_rng(0), len(population.statistics)
    rows, drawn = np.arange(RUNS) % systems, rng.integers(population.statistics.shape[1], size=(RUNS, items))
    swaps = rng.integers(2, size=(RUNS, 1, items))
    pairs = population.statistics[(rows[:, None, None] + np.hstack([swaps, 1 - swaps])) % systems, drawn[:, None]]
    sample = Sample(population.statistics[rows[:, None], drawn], population.aggregate)
    return row(f"{title}, {items} items", sample, population.whole.values[rows], pairs)


def rows():
    for title, documents in DESIGNS.items():
        sample, pairs = (simulated(documents, count * RUNS, count)[..., None] for count in (1, 2))
        yield row(f"Simulated, {title}", Sample(sample, documents=documents), 0, pairs.reshape(RUNS, 2, -1, 1))
    ted, summaries = rated_set("mqm-ted-en-de", slice(None)), rated_set("summeval", slice(None))
    statistics = np.stack([own["bleu"].statistics for own in score(ted.systems, ted.references, ["bleu"]).values()])
    bleu = Sample(statistics, create_metric("bleu", {}, Corpus(ted.references).facts).aggregate)
    yield real_row("BLEU on mqm-ted-en-de", bleu, 100)
    for items in (100, 30):
        yield real_row("MQM on mqm-ted-en-de", Sample(ted.ratings["mqm"][..., None]), items)
    yield real_row("Coherence on summeval", Sample(summaries.ratings["coherence"][..., None]), 30)
