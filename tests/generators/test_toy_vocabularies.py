"""Where every sequence can be listed, the right answer is known."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from generators.base import Constraint, ConstraintOptions, Trace
from generators.decoding.mix_and_match import algorithm as mix_and_match
from generators.decoding.mix_and_match.options import MixAndMatchOptions
from generators.decoding.mucoco import algorithm as mucoco
from generators.decoding.mucoco.options import MucocoOptions
from generators.decoding.relaxed import algorithm as relaxed
from generators.decoding.relaxed.options import RelaxedOptions
from generators.runtime.drafts import Draft, Noise, Support, one_hot
from generators.runtime.masked import MaskedModel
from metrics.neural.checkpoints import resolve
from tests.generators.plain.common import load
from tests.tiny_models import tiny_model

TOKENS = (40, 50, 60)


@pytest.mark.parametrize("delayed", [False, True])
def test_mix_and_match_reaches_the_exact_distribution(delayed):
    folder = tiny_model("bert", "AutoModelForMaskedLM")
    model, (plain, tokenizer) = MaskedModel(resolve(folder)), load(folder, "AutoModelForMaskedLM")
    model.barred[:] = True
    model.barred[list(TOKENS)] = False

    def others(sequences):
        return [0.8 * tokens.count(40) - 1.1 * (tokens[0] == tokens[2]) for tokens in sequences]

    def logit(tokens, at):
        masked = [
            tokenizer.cls_token_id,
            *tokens[:at],
            tokenizer.mask_token_id,
            *tokens[at + 1 :],
            tokenizer.sep_token_id,
        ]
        return float(plain(torch.tensor([masked])).logits[0, at + 1, tokens[at]])

    sequences = list(product(TOKENS, repeat=3))
    exact = np.exp(
        [0.5 * sum(logit(tokens, at) for at in range(3)) for tokens in sequences] - np.array(others(sequences))
    )
    options = MixAndMatchOptions(chains=250, sweeps=30, fluency=0.5, delayed=delayed)
    blanks, counts = mix_and_match.MaskedPredictions(model, *model.frame), Counter()
    for seed in range(24):
        counts.update(mix_and_match.sample((40, 40, 50), blanks, others, options, Noise(seed), Trace()))
    seen = np.array([counts[tokens] for tokens in sequences])
    assert chisquare(seen, exact / exact.sum() * seen.sum()).pvalue > 0.001


class Limited(Constraint):
    def losses(self, problem, texts):
        raise NotImplementedError


def toy_problem(seed, coupling=0.2):
    """A bigram cost and a linear constraint that the cheapest sequences break, on 5 tokens and 4 positions."""
    noise, support = Noise(seed), Support(5)
    single, pairs, burden = noise.uniform(4, 5), coupling * noise.uniform(5, 5), noise.uniform(4, 5)

    def cost(draft):
        rows = draft.weights
        return (rows * single).sum((1, 2)) + ((rows[:, :-1] @ pairs) * rows[:, 1:]).sum((1, 2))

    def load_of(draft):
        return (draft.weights * burden).sum((1, 2))

    sequences = list(product(range(5), repeat=4))
    everything = Draft(one_hot(torch.tensor(sequences), torch.zeros(625, 4, 5)), support, [4] * 625, noise)
    return support, cost, load_of, sequences, cost(everything), load_of(everything)


def solve(seed, coupling=0, **changes):
    """The cost of MuCoCO's answer, infinite if infeasible; the optimum; and the best that any multiplier gives."""
    support, cost, load_of, sequences, costs, loads = toy_problem(seed, coupling)
    limit = float(loads[costs.argmin()] + loads.min()) / 2
    constraints = [Limited("load", ConstraintOptions(threshold=limit, weight=0.1 * ("fixed_weights" in changes)))]
    options = MucocoOptions(steps=400, learning_rate=1, multiplier_rate=0.3, **changes)
    terms = mucoco.Terms([cost, load_of], support, Noise(0))
    mucoco.optimise(torch.zeros(1, 4, 5), [4], terms, constraints, options, Trace())
    found = sequences.index(mucoco.ranked(terms.visited, constraints, options)[0])
    feasible = costs.where(loads <= limit, torch.inf)
    reachable = (costs + torch.linspace(0, 50, 5000)[:, None] * loads).argmin(1)
    return float(feasible[found]), float(feasible.min()), float(feasible[reachable].min())


def test_mucoco_finds_the_enumerated_optimum_where_fixed_weights_miss_the_constraint():
    found, optimum, reachable = np.array([solve(seed) for seed in range(20)]).T
    # An optimum inside the convex hull minimises no Lagrangian, so no multiplier leads to it.
    assert (found <= reachable).all() and (reachable == optimum).sum() > 10
    assert np.isfinite(found).all() and sum(solve(seed, fixed_weights=True)[0] == np.inf for seed in range(20)) > 15


def test_where_tokens_interact_mucoco_is_feasible_and_mostly_optimal():
    found, optimum, _ = np.array([solve(seed, 0.2) for seed in range(20)]).T
    # The problem then has local minima.
    assert np.isfinite(found).all() and (found == optimum).sum() > 10


@pytest.mark.parametrize("schedule", ["jump", "linear", "exponential", "root"])
def test_thresholds_tighten_from_loose_to_final(schedule):
    options = MucocoOptions(schedule=schedule, warm_up=10, final_step=30)
    path = [mucoco.tightness(options, step) for step in range(40)]
    assert path == sorted(path) and path[9] == 0 and path[30] == pytest.approx(1)


@pytest.mark.parametrize("optimiser", ["exponentiated", "softmax"])
@pytest.mark.parametrize("relaxation", ["soft", "straight-through", "gumbel", "gumbel-straight-through"])
def test_relaxed_decoding_finds_the_cheapest_sequence(optimiser, relaxation):
    options, found = RelaxedOptions(optimiser=optimiser, relaxation=relaxation, steps=150, learning_rate=2), 0
    for seed in range(5):
        support, cost, _, sequences, costs, _ = toy_problem(seed)
        roundings = relaxed.optimise(torch.zeros(1, 4, 5).log_softmax(-1), cost, support, options, Noise(seed), Trace())
        found += sequences[costs.argmin()] in roundings
    assert found >= 3
