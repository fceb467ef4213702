"""FlowGen (Madaan and Yang 2022): a shallow model starts each walk, and a deep one finishes it.

1. Train two transformers on random walks of the training graph: FAST with one layer, and SLOW with six.
2. Put the windows of the training walks in a Bloom filter. A generated window that it lacks is exploring.
3. Choose the hand-over: in the paper, the position where the share of exploring windows rises most.
4. Let FAST write each walk up to the hand-over, and SLOW the rest.
5. Sum the walks' steps into a score matrix, and assemble graphs from it.
"""

from itertools import islice

import numpy as np

from generators.graphs import exploring
from generators.graphs.base import Generated, GraphProblem
from generators.graphs.learning import trained_model, training_batches
from generators.graphs.options import FlowGenOptions
from generators.graphs.sampling import (
    Sampled,
    WalkSampler,
    extend,
    generate_from_walks,
    in_batches,
    in_turn,
    score_matrix,
    take_over,
)
from generators.graphs.transformer import WalkModel
from metrics.arrays import Floats, Ints

# The paper has 10,000. With these, a share's standard error is already about 0.01.
_CURVE_WALKS = 2048
_MOST_TRIAL_WALKS = 20_000


def flowgen(problem: GraphProblem, options: FlowGenOptions) -> Generated:
    """Run the five steps. The curves of every rule for the hand-over are recorded, whichever is used."""
    fast = trained_model(problem, options, "FAST", options.fast_layers)
    slow = trained_model(problem, options, "SLOW", options.slow_layers)

    with problem.timing("handover"):
        real_batches = _walks_trained_on(problem, options)
        seen = exploring.SeenWindows(
            real_batches, problem.training.size, options.false_positives, problem.rng("probes")
        )
        fast_walks = _walks_alone(problem, fast, options.length)
        slow_walks = _walks_alone(problem, slow, options.length)
        fast_exploration = seen.exploring(fast_walks).mean(0)
        slow_exploration = seen.exploring(slow_walks).mean(0)
        problem.curves["exploration:FAST"] = _points(fast_exploration)[exploring.WINDOW - 1 :]
        problem.curves["exploration:SLOW"] = _points(slow_exploration)[exploring.WINDOW - 1 :]
        # By rule, how many nodes of a walk are FAST's.
        handovers = {
            "steepest": exploring.steepest_rise(fast_exploration),
            "diffusion": _handover_by_diffusion(problem, fast, np.concatenate(real_batches), fast_walks),
        }
        if options.handover == "validation":
            handovers["validation"] = _handover_by_validation(problem, options, fast, slow)
    problem.facts |= seen.facts
    problem.facts |= {"handover": handovers.get(options.handover), "steepest_rise": handovers["steepest"]}

    if options.handover == "walk":
        sampler = handover_in_each_walk(fast, slow, options.length, seen, options.context)
    else:
        sampler = in_turn([(fast, handovers[options.handover]), (slow, options.length)], options.context)
    return generate_from_walks(problem, options, sampler)


def _walks_trained_on(problem: GraphProblem, options: FlowGenOptions) -> list[Ints]:
    """The batches again, as far as the model that trained longer got."""
    last_checks = [problem.curves[f"validation:{name}"][-1] for name in ("FAST", "SLOW")]
    steps = int(max(step for step, _ in last_checks))
    return [walks[:, : options.length] for walks in islice(training_batches(problem, options), steps)]


def _walks_alone(problem: GraphProblem, model: WalkModel, length: int) -> Ints:
    batches = in_batches(problem, in_turn([(model, length)]), _CURVE_WALKS, "Exploring")
    return np.concatenate([batch.walks for batch in batches])


def _points(by_position: Floats) -> list[tuple[float, float]]:
    """A curve's points, with the nodes of a walk counted from 1."""
    return list(enumerate(by_position.tolist(), start=1))


def _handover_by_diffusion(problem: GraphProblem, fast: WalkModel, real_walks: Ints, fast_walks: Ints) -> int:
    fitted = exploring.diffusion_curve(exploring.displacements(fast.nodes, real_walks[:_CURVE_WALKS]))
    generated = exploring.displacements(fast.nodes, fast_walks)
    problem.curves["displacement:FAST"] = _points(generated)
    problem.curves["displacement:fit"] = _points(fitted)
    return exploring.outrun(generated, fitted)


def _handover_by_validation(problem: GraphProblem, options: FlowGenOptions, fast: WalkModel, slow: WalkModel) -> int:
    """The latest of a few positions whose validation AUC is within the tolerance of the best."""
    trial_walks = options.walks or min(problem.training.size, _MOST_TRIAL_WALKS)
    trial_options = options.model_copy(update={"walks": trial_walks})
    aucs = {}
    for handover in sorted({1, options.length // 2, options.length * 3 // 4, options.length}):
        sampler = in_turn([(fast, handover), (slow, options.length)], options.context)
        aucs[handover] = problem.auc(score_matrix(problem, trial_options, sampler, "Choosing the hand-over"))
    problem.curves["handover"] = list(aucs.items())
    good_enough = max(aucs.values()) - options.tolerance
    return max(handover for handover, auc in aucs.items() if auc >= good_enough)


def handover_in_each_walk(
    fast: WalkModel, slow: WalkModel, length: int, seen: exploring.SeenWindows, context: int
) -> WalkSampler:
    """FAST writes whole walks, and SLOW writes each again from the node with which it first left the seen windows."""

    def sample(starts: Ints, rng: np.random.Generator) -> Sampled:
        walks, (fast_visits,) = extend(fast, starts[:, None], length, rng)
        is_exploring = seen.exploring(walks)
        # For each walk, how many of FAST's nodes stay.
        handovers = np.where(is_exploring.any(1), is_exploring.argmax(1), length)
        # [position, walk], which is the order of the visits.
        step_stays = np.arange(1, length)[:, None] < handovers
        visits = [fast_visits.select(step_stays.ravel())]
        for handover in np.unique(handovers):
            rows = handovers == handover
            finished = take_over(slow, walks[rows, :handover], length, context, rng)
            walks[rows] = finished.walks
            visits += finished.visits
        return Sampled(walks, visits)

    return sample
