"""Compiles every kernel, or loads it from the cache, so that no later call waits for it."""

import numpy as np

from metrics.engine import score
from metrics.graph import Graph, Reference, score_graphs
from metrics.registry import TASK_METRICS
from metrics.stats import bootstrap, meta
from metrics.stats.step_down import FEWEST_UNITS, Dependence, corrected_p_values
from metrics.stats.wilcoxon import wilcoxon_ranking


def warm_up() -> None:
    """Run each kernel once, on tiny inputs of the types that real calls have."""
    # Coverage needs keywords, and so a call of its own.
    overlap = {name for names in TASK_METRICS.values() for name in names} - {"coverage"}
    texts = ["a cat sat.", "two dogs ran."]
    score({"any": texts}, texts, sorted(overlap))
    score({"any": texts}, None, ["coverage"], keywords=[["cat"], ["dog"]], options={"coverage": {"inflections": False}})

    ring = Graph(4, [(0, 1), (1, 2), (2, 3), (0, 3)])
    score_graphs([ring], Reference(ring))

    first, second = np.random.default_rng(0).random((2, 4, 5))
    replicates = bootstrap.resampled_means(first[..., None])[..., 0]
    metric = meta.Side(first[:, 0], replicates, first)
    human = meta.Side(second[:, 0], replicates, second)
    for level in meta.STATISTICS:
        meta.evaluate(level, metric, human, documents=None)
    wilcoxon_ranking(first)
    dependence = Dependence(np.eye(4), FEWEST_UNITS, np.ones((4, 4), bool))
    corrected_p_values(np.full((4, 4), 0.5), dependence, np.ones(4, bool))
