"""The order probe: from two sentences' latents, a linear model says which comes first."""

from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression

from generators.time_control.collection import Collection
from generators.time_control.records import ProbeResult
from metrics.arrays import Floats, Ints
from metrics.stats.bootstrap import interval, resampled_means
from metrics.stats.floats import or_none

# The strongest comes first, since each fit starts from the last.
_PENALTIES = (3000, 100, 1)
# A bootstrap of fewer documents gives too narrow an interval.
_FEWEST_RESAMPLED = 30


def pairs_of(collection: Collection, split_name: str, distance: int) -> Ints:
    """[pair, (document, earlier row, later row)]. Outside training, no two texts that share a training document."""
    texts = [" ".join(text.casefold().split()) for text in collection.sentences]
    training_documents_with: dict[str, set[int]] = defaultdict(set)
    if split_name != "train":
        for document in collection.splits["train"]:
            for text in texts[collection.spans[document]]:
                training_documents_with[text].add(document)

    pairs = []
    for document in collection.splits[split_name]:
        span = collection.spans[document]
        for earlier in range(span.start, span.stop - distance):
            later = earlier + distance
            if training_documents_with[texts[earlier]].isdisjoint(training_documents_with[texts[later]]):
                pairs.append((document, earlier, later))
    return np.array(pairs, np.int64).reshape(-1, 3)


def probe(collection: Collection, latents: Floats, distance: int, split_name: str = "held_out") -> ProbeResult:
    """The accuracy in percent, with a 95% interval over documents. None where no documents are long enough.

    With each pair shown in both orders, the best linear model of [a, b, b - a] has no intercept and reads only b - a.
    The validation documents choose its penalty, and Newton's method fits it to convergence.
    """
    training = pairs_of(collection, "train", distance)
    validation = pairs_of(collection, "validation", distance)
    tested = pairs_of(collection, split_name, distance)
    if len(training) < 2 or not len(tested):
        return ProbeResult(accuracy=None, low=None, high=None, pairs=0)

    def differences(pairs: Ints) -> Floats:
        _, earlier, later = pairs.T
        return np.asarray(latents[later] - latents[earlier])

    def credit(pairs: Ints, weights: Floats) -> Floats:
        """1 for a pair in the right order, 0 for one in the wrong order, and a half for a tie."""
        return np.asarray((np.sign(differences(pairs) @ weights) + 1) / 2)

    # Every other pair is shown reversed, so that there are two classes.
    signs = np.resize([1, -1], len(training))
    inputs = differences(training) * signs[:, None]
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False, warm_start=True, tol=1e-6)
    fits = []
    for penalty in _PENALTIES:
        model.set_params(C=1 / penalty).fit(inputs, signs)
        fits.append(model.coef_[0].copy())
    best_weights = max(fits, key=lambda weights: credit(validation, weights).sum())

    credits = credit(tested, best_weights)
    low, high = _interval_over_documents(credits, documents=tested[:, 0])
    return ProbeResult(accuracy=100 * float(credits.mean()), low=low, high=high, pairs=len(tested))


def _interval_over_documents(credits: Floats, documents: Ints) -> tuple[float | None, float | None]:
    """The bootstrap interval of the accuracy in percent. A document's pairs are resampled together."""
    distinct, index = np.unique(documents, return_inverse=True)
    if len(distinct) < _FEWEST_RESAMPLED:
        return None, None
    # [document, (credit, pairs)]
    totals = np.stack([np.bincount(index, weights=credits), np.bincount(index)], axis=1, dtype=float)
    mean_credit, mean_pairs = resampled_means(totals[None])[:, 0].T
    low, high = interval(100 * mean_credit / mean_pairs)
    return or_none(float(low)), or_none(float(high))
