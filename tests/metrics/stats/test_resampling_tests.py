import random

import numpy as np
import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from metrics import score
from metrics.corpus import Corpus
from metrics.registry import create_metric
from metrics.stats.jackknife import Sample
from metrics.stats.resampling_tests import approximate_randomisation, paired_bootstrap
from tests.metrics.texts import edited, random_text


@pytest.mark.parametrize(("name", "oracle"), [("bleu", BLEU), ("chrf", CHRF)])
@pytest.mark.parametrize(
    ("kind", "test", "trials"), [("bs", paired_bootstrap, 1000), ("ar", approximate_randomisation, 3000)]
)
def test_p_values_equal_sacrebleus_within_monte_carlo_error(name, oracle, kind, test, trials):
    rng = random.Random(1)
    references = [random_text(rng, 6, 30) for _ in range(80)]
    systems = {f"s{number}": [edited(rng, text, 2) for text in references] for number in range(5)}
    statistics = np.stack([row[name].statistics for row in score(systems, references, [name]).values()])
    sample = Sample(statistics, create_metric(name, {}, Corpus([[text] for text in references]).facts).aggregate)
    _, results = PairedTest(list(systems.items()), {name: oracle()}, [references], kind, trials)()
    expected = np.array([result.p_value for result in list(results.values())[1][1:]])
    assert (np.abs(test(sample)[0, 1:] - expected) <= 4 * np.sqrt(2 * expected * (1 - expected) / trials) + 1e-3).all()
    assert test(sample, 0)[0, 1:].tolist() == test(sample)[0, 1:].tolist() and np.isnan(test(sample, 0)[1, 2])


@pytest.mark.parametrize("test", [paired_bootstrap, approximate_randomisation])
def test_identical_systems_do_not_differ_and_a_pair_meets_on_its_shared_items(test):
    scores = np.random.default_rng(0).normal(size=(3, 30, 1))
    scores[1], scores[2, 20:] = scores[0], np.nan
    p_values = test(Sample(scores))
    assert p_values[0, 1] == 1 and p_values[0, 2] == test(Sample(scores[:, :20]))[0, 2]


def test_randomisation_swaps_whole_documents():
    scores = np.stack([np.ones((100, 1)), np.zeros((100, 1))])
    p_values = approximate_randomisation(Sample(scores, documents=np.arange(100) % 5))
    assert p_values[0, 1] == pytest.approx(1 / 16, abs=0.01)
