"""From documents to a model's folder. A training that was stopped resumes from the checkpoint beside that folder."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import numpy as numpy_files
from safetensors.torch import save_file

from generators.time_control.bridges import fitted_scale, fitted_steps
from generators.time_control.collection import Collection
from generators.time_control.decoder import DocumentLearner
from generators.time_control.encoder import train_encoder
from generators.time_control.lines import PROJECTION_FILE
from generators.time_control.options import DISTANCES, DecoderOptions, TimeControlOptions
from generators.time_control.planner import PLANS_FILE, planning_arrays
from generators.time_control.probe import probe
from generators.training.fitting import Progress, has_bfloat16, silent
from generators.training.folders import claim, described, writing
from generators.training.journal import Curves, Journal, checkpoint_of
from metrics.arrays import Floats
from metrics.disk_cache import cache_key
from metrics.documents import Document
from metrics.model_policy import load_policy
from metrics.neural.bridge import bridge_coherence
from metrics.neural.checkpoints import Checkpoint, resolve
from metrics.neural.runtime.latents import ENCODER_FILE, sentence_features

_SHUFFLES = 20


class _Training:
    def __init__(self, collection: Collection, journal: Journal, report: dict[str, Any]) -> None:
        self.collection, self.journal, self.report = collection, journal, report
        self.facts: dict[str, Any] = {"speakers": collection.speakers, "documents": collection.digest}
        # By name, what writes each file.
        self.files: dict[str, Callable[[Path], None]] = {}
        self.latents: Any = None

    def encoder(self, frozen: Checkpoint, options: TimeControlOptions, progress: Progress) -> None:
        collection, frozen = self.collection, replace(frozen, precision="bfloat16" if has_bfloat16() else "float32")
        features = sentence_features(
            frozen, options.pooling, collection.sentences, lambda done: progress(0.9 * done, "Reading the sentences")
        )
        network = train_encoder(collection, features, options, _within(progress, 0.9, 1, "Encoder"), self.journal)
        self.latents = network(features)
        latents, rows = self.latents.double().numpy(), collection.parts["train"]
        paths = [latents[collection.spans[row]] for row in rows]
        where = options.model if options.model in load_policy().folders else frozen.location
        self.facts |= {
            "features": {"model": where, "revision": frozen.revision, "pooling": options.pooling},
            "network": network.shape,
            "headings": collection.headings(options.headings),
            "bridge": fitted_steps(paths),
            "scale": fitted_scale(paths).tolist(),
        }
        plans = planning_arrays([collection.documents[row] for row in rows], paths, self.facts["headings"])
        self.files[PLANS_FILE] = lambda path: numpy_files.save_file(plans, path)
        self.files[ENCODER_FILE] = lambda path: save_file(network.state_dict(), path)

        progress(1, "Probing the order")
        probes = {str(distance): probe(collection, latents, distance) for distance in DISTANCES}
        self.report |= {
            "order_accuracy": {key: each["accuracy"] for key, each in probes.items()},
            "order_probe": probes,
        }
        self.report["held_out"] |= {f"order_at_{key}": each["accuracy"] for key, each in probes.items()}
        held_out = [latents[collection.spans[row]] for row in collection.parts["held_out"]]
        self.report["held_out"]["above_shuffled"] = _above_shuffled(held_out, self.facts["bridge"])

    def decoder(self, learner: DocumentLearner, progress: Progress) -> None:
        self.facts["decoder"] = learner.learn_documents(
            self.collection, self.latents, self.facts.get("headings", ()), progress, self.journal
        )
        self.report["held_out"]["perplexity"] = self.facts["decoder"].pop("perplexity")
        self.report["decoder_tokens"] = self.facts["decoder"].pop("tokens")
        if projection := learner.projection:
            self.files[PROJECTION_FILE] = lambda path: save_file(projection.state_dict(), path)


def _within(progress: Progress, start: float, end: float, stage: str = "") -> Progress:
    return lambda done, step: progress(start + done * (end - start), f"{stage}: {step.lower()}" if stage else step)


def _above_shuffled(paths: Sequence[Floats], bridge: dict[str, Any]) -> float:
    """How often, in percent, a document's bridge coherence is above that of its sentences in another order."""
    rng, wins = np.random.default_rng(0), []
    for path in paths:
        own, orders = bridge_coherence(path, **bridge), (rng.permutation(len(path)) for _ in range(_SHUFFLES))
        wins += [own > bridge_coherence(path[order], **bridge) for order in orders if (np.diff(order) < 0).any()]
    return 100 * float(np.mean(wins))


def train(
    kind: str,
    documents: Sequence[Document],
    out: Path,
    options: DecoderOptions,
    progress: Progress = silent,
    on_curves: Callable[[Curves], object] | None = None,
) -> dict[str, Any]:
    """`kind` is a key of `options.KINDS`, which also gives its options' type."""
    claim(out)
    collection, plans = Collection(documents, options.held_out), isinstance(options, TimeControlOptions)
    models = {option: resolve(name) for option, name in options.models().items()}
    # A model that does not fit is refused before the encoder's work.
    learner = DocumentLearner(options, blanks=kind == "ilm") if "decoder_model" in models else None
    report: dict[str, Any] = {
        "kind": kind,
        "models": {option: f"{each.name}@{each.revision}" for option, each in models.items()},
        "options": options.model_dump(exclude={"model", "decoder_model"}),
        "examples": {name: len(rows) for name, rows in collection.parts.items()} | {"too_short": collection.too_short},
        "held_out": {},
    }
    key = cache_key(report, [document.text for document in collection.documents]).hex()
    training = _Training(collection, Journal(checkpoint_of(out), key, on_curves), report)
    share = (0.4 if learner else 1) if plans else 0
    if isinstance(options, TimeControlOptions):
        training.encoder(models["model"], options, _within(progress, 0, share))
    if learner:
        training.decoder(learner, _within(progress, share, 1, "Decoder"))
    report["curves"] = training.journal.curves
    with writing(out) as folder:
        for name, write in training.files.items():
            write(folder / name)
        if learner:
            learner.model.config.update(described(report, **training.facts))
            learner.model.save_pretrained(folder)
            learner.tokenizer.save_pretrained(folder)
        else:
            (folder / "config.json").write_text(json.dumps(described(report, **training.facts)))
    training.journal.discard()
    return report
