"""FlowGen (Madaan and Yang 2022): a shallow model starts each walk, and a deep one finishes it."""

from itertools import islice

import numpy as np

from generators.graphs import exploring
from generators.graphs.assembly import graphs_from
from generators.graphs.base import Generated, Task
from generators.graphs.learning import batches, trained_model
from generators.graphs.options import FlowGenOptions, WalkOptions
from generators.graphs.transformer import WalkModel
from generators.graphs.writing import Writer, Written, extend, in_batches, relay, score_matrix, take_over
from metrics.arrays import Floats, Ints

# The paper has 10,000. With these, a share's standard error is already about 0.01.
_CURVE_WALKS = 2048
_MOST_TRIAL_WALKS = 20_000


def generated_by(task: Task, options: WalkOptions, writer: Writer) -> Generated:
    with task.timing("generation"):
        matrix = score_matrix(task, options, writer, "Generating")
    with task.timing("assembly"):
        entries = options.graphs and matrix.entries(lambda done: task.progress(done, "Summing the scores"))
        return Generated(graphs_from(task, options, entries) if entries else [], matrix)


def _points(values: Floats, first: int = 0) -> list[tuple[float, float]]:
    """Nodes count from 1."""
    return [(at, value) for at, value in enumerate(values.tolist(), 1) if at > first]


def _on_validation(task: Task, options: FlowGenOptions, fast: WalkModel, slow: WalkModel) -> int:
    trial = options.model_copy(update={"walks": options.walks or min(task.training.size, _MOST_TRIAL_WALKS)})
    places = sorted({1, options.length // 2, options.length * 3 // 4, options.length})
    values = [
        task.auc(
            score_matrix(
                task, trial, relay([(fast, at), (slow, options.length)], options.context), "Choosing the hand-over"
            )
        )
        for at in places
    ]
    task.curves["handover"] = list(zip(places, values, strict=True))
    return max(at for at, value in zip(places, values, strict=True) if value >= max(values) - options.tolerance)


def for_each_walk(fast: WalkModel, slow: WalkModel, length: int, seen: exploring.SeenWindows, context: int) -> Writer:
    """SLOW writes again from the node with which FAST first left the seen windows."""

    def write(first: Ints, rng: np.random.Generator) -> Written:
        walks, (steps,) = extend(fast, first[:, None], length, rng)
        kept = np.pad(seen.exploring(walks), [(0, 0), (0, 1)], constant_values=True).argmax(1)
        used = (np.arange(1, length)[:, None] < kept).ravel()
        visits = [steps._replace(nodes=steps.nodes[used], states=steps.states[used], log_totals=steps.log_totals[used])]
        for given in np.unique(kept):
            walks[kept == given], own = take_over(slow, walks[kept == given, :given], length, context, rng)
            visits += own
        return Written(walks, visits)

    return write


def flowgen(task: Task, options: FlowGenOptions) -> Generated:
    layers, length = {"FAST": options.fast_layers, "SLOW": options.slow_layers}, options.length
    models = {name: trained_model(task, options, name, count) for name, count in layers.items()}
    fast, slow = models.values()
    with task.timing("handover"):
        steps = int(max(task.curves[f"validation:{name}"][-1][0] for name in models))
        real = [walks[:, :length] for walks in islice(batches(task, options), steps)]
        seen = exploring.SeenWindows(real, task.training.size, options.false_positives, task.rng("probes"))
        walks = {
            name: np.concatenate(
                [each.walks for each in in_batches(task, relay([(model, length)]), _CURVE_WALKS, "Exploring")]
            )
            for name, model in models.items()
        }
        curves = {name: seen.exploring(own).mean(0) for name, own in walks.items()}
        task.curves |= {f"exploration:{name}": _points(curve, exploring.WINDOW - 1) for name, curve in curves.items()}
        fitted = exploring.diffusion_curve(exploring.displacements(fast.nodes, np.concatenate(real)[:_CURVE_WALKS]))
        strayed = exploring.displacements(fast.nodes, walks["FAST"])
        task.curves |= {"displacement:FAST": _points(strayed), "displacement:fit": _points(fitted)}
        places = {"steepest": exploring.steepest_rise(curves["FAST"]), "diffusion": exploring.outrun(strayed, fitted)}
        if options.handover == "validation":
            places["validation"] = _on_validation(task, options, fast, slow)
    task.facts |= seen.facts | {"handover": places.get(options.handover), "steepest_rise": places["steepest"]}
    if options.handover == "walk":
        return generated_by(task, options, for_each_walk(fast, slow, length, seen, options.context))
    return generated_by(task, options, relay([(fast, places[options.handover]), (slow, length)], options.context))
