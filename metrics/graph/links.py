"""How well scores tell held-out edges from non-edges. A score may be -inf, for a pair that was not scored."""

import numpy as np

from metrics.arrays import Floats


def _shares_below(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of the others that lie below it. A tie counts half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(scores, "left")
    below_or_tied = ordered.searchsorted(scores, "right")
    return np.asarray((below + below_or_tied) / 2 / len(others))


def auc(edges: Floats, non_edges: Floats) -> float:
    """The area under the ROC curve: how often an edge scores above a non-edge. A tie counts half.

    Example:
        >>> auc(edges=np.array([0.9, 0.4]), non_edges=np.array([0.4, 0.1]))
        0.875
    """
    return float(_shares_below(edges, non_edges).mean())


def auc_contributions(edges: Floats, non_edges: Floats) -> Floats:
    """For each edge with one non-edge: values whose mean is the AUC, and whose standard error is DeLong's (1988)."""
    of_edges = _shares_below(edges, non_edges)
    of_non_edges = 1 - _shares_below(non_edges, edges)
    return np.asarray(of_edges + of_non_edges - of_edges.mean())


def average_precision(edges: Floats, non_edges: Floats) -> float:
    """The mean, over the edges, of the share of edges among the pairs that score at least as high.

    Example:
        >>> average_precision(edges=np.array([0.9, 0.2]), non_edges=np.array([0.4, 0.3]))
        0.75
    """
    true_positives = len(edges) - np.sort(edges).searchsorted(edges)
    false_positives = len(non_edges) - np.sort(non_edges).searchsorted(edges)
    return float(np.mean(true_positives / (true_positives + false_positives)))
