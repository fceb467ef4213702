"""How well scores tell held-out edges from non-edges. A score may be -inf, for a pair that was not scored."""

import numpy as np

from metrics.arrays import Floats


def _shares_below(scores: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return np.asarray((ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")) / 2 / len(others))


def auc(edges: Floats, non_edges: Floats) -> float:
    """A tie counts half."""
    return float(_shares_below(edges, non_edges).mean())


def auc_contributions(edges: Floats, non_edges: Floats) -> Floats:
    """For each edge with one non-edge: values whose mean is the AUC, and whose standard error is DeLong's (1988)."""
    own = _shares_below(edges, non_edges)
    return np.asarray(own + (1 - _shares_below(non_edges, edges)) - own.mean())


def average_precision(edges: Floats, non_edges: Floats) -> float:
    right, wrong = (len(each) - np.sort(each).searchsorted(edges) for each in (edges, non_edges))
    return float(np.mean(right / (right + wrong)))
