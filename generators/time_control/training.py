"""From documents to a model's folder. A training that was stopped resumes from the checkpoint beside that folder."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors import numpy as numpy_files
from safetensors.torch import save_file
from torch import Tensor

from generators.time_control.bridges import fitted_scale, fitted_steps
from generators.time_control.collection import Collection
from generators.time_control.decoder import DocumentLearner
from generators.time_control.encoder import train_encoder
from generators.time_control.lines import PROJECTION_FILE
from generators.time_control.options import DISTANCES, DecoderOptions, TimeControlOptions
from generators.time_control.planner import PLANS_FILE, planning_arrays
from generators.time_control.probe import probe
from generators.time_control.records import BridgeFit, DocumentReport, FeaturesModel, ModelFacts
from generators.training.fitting import Progress, has_bfloat16, progress_within, silent
from generators.training.folders import check_writable, config_entry, new_folder
from generators.training.journal import Journal, checkpoint_of
from generators.training.reports import Curves
from metrics.arrays import Floats
from metrics.disk_cache import cache_key
from metrics.documents import Document
from metrics.model_policy import load_policy
from metrics.neural.bridge import bridge_coherence
from metrics.neural.checkpoints import Checkpoint, resolve
from metrics.neural.runtime.latents import ENCODER_FILE, sentence_features

# Each held-out document is compared with so many shuffles of itself.
_SHUFFLES = 20
# Shares of the progress: the encoder's of the whole, and reading the sentences' of the encoder's.
_ENCODER_SHARE = 0.4
_READING_SHARE = 0.9


def train(
    kind: str,
    documents: Sequence[Document],
    out: Path,
    options: DecoderOptions,
    progress: Progress = silent,
    on_curves: Callable[[Curves], object] | None = None,
) -> DocumentReport:
    """Train an encoder, a decoder or both, and save them in one folder.

    Args:
        kind: A key of `options.KINDS`, which also gives the type of its options.
        documents: All the documents. Some are held out.
        out: The model's folder, which must be new or empty.
        options: The options of this kind.
        progress: Gets the share that is done and the step's name. It may raise an exception to stop the training.
        on_curves: Gets the loss curves whenever they grow.

    Returns:
        The report, which is also stored in the folder's config.json.
    """
    check_writable(out)
    collection = Collection(documents, options.held_out)
    models = {option: resolve(name) for option, name in options.models().items()}
    # A model that does not fit is refused before the encoder's work.
    learner = DocumentLearner(options, blanks=kind == "ilm") if "decoder_model" in models else None
    report = DocumentReport(
        kind=kind,
        models={option: f"{checkpoint.name}@{checkpoint.revision}" for option, checkpoint in models.items()},
        options=options.model_dump(exclude={"model", "decoder_model"}),
        examples={name: len(rows) for name, rows in collection.splits.items()} | {"too_short": collection.too_short},
        held_out={},
    )
    key = cache_key(report, [document.text for document in collection.documents]).hex()
    journal = Journal(checkpoint_of(out), key, on_curves)
    training = _Training(collection, journal, report)

    encoder_share = 0.0
    if isinstance(options, TimeControlOptions):
        encoder_share = _ENCODER_SHARE if learner else 1
        training.train_encoder(models["model"], options, progress_within(progress, 0, encoder_share))
    if learner:
        training.train_decoder(learner, progress_within(progress, encoder_share, 1, "Decoder"))
    report["curves"] = journal.curves
    training.save(out, learner)
    journal.discard()
    return report


class _Training:
    """Gathers the report, the facts and the files of a model's folder, stage by stage."""

    def __init__(self, collection: Collection, journal: Journal, report: DocumentReport) -> None:
        self._collection = collection
        self._journal = journal
        self._report = report
        self._facts = ModelFacts(speakers=collection.speakers, documents=collection.digest)
        # By name, what writes each file.
        self._files: dict[str, Callable[[Path], None]] = {}
        self._latents: Tensor | None = None

    def train_encoder(self, frozen: Checkpoint, options: TimeControlOptions, progress: Progress) -> None:
        collection = self._collection
        frozen = replace(frozen, precision="bfloat16" if has_bfloat16() else "float32")
        features = sentence_features(
            frozen,
            options.pooling,
            collection.sentences,
            lambda done: progress(_READING_SHARE * done, "Reading the sentences"),
        )
        fitting_progress = progress_within(progress, _READING_SHARE, 1, "Encoder")
        network = train_encoder(collection, features, options, fitting_progress, self._journal)
        self._latents = network(features)
        latents = self._latents.double().numpy()
        paths = self._paths(latents, "train")

        # A folder that the operator has named goes by that name, which holds on every host.
        location = options.model if options.model in load_policy().folders else frozen.location
        self._facts["features"] = FeaturesModel(model=location, revision=frozen.revision, pooling=options.pooling)
        self._facts["network"] = network.shape
        self._facts["headings"] = collection.headings(options.headings)
        self._facts["bridge"] = fitted_steps(paths)
        self._facts["scale"] = fitted_scale(paths).tolist()
        documents = [collection.documents[row] for row in collection.splits["train"]]
        plans = planning_arrays(documents, paths, self._facts["headings"])
        self._files[PLANS_FILE] = lambda path: numpy_files.save_file(plans, path)
        self._files[ENCODER_FILE] = lambda path: save_file(network.state_dict(), path)

        progress(1, "Probing the order")
        self._evaluate_encoder(latents)

    def _paths(self, latents: Floats, split_name: str) -> list[Floats]:
        return [latents[self._collection.spans[row]] for row in self._collection.splits[split_name]]

    def _evaluate_encoder(self, latents: Floats) -> None:
        probes = {str(distance): probe(self._collection, latents, distance) for distance in DISTANCES}
        accuracies = {distance: result["accuracy"] for distance, result in probes.items()}
        self._report["order_accuracy"] = accuracies
        self._report["order_probe"] = probes
        held_out = self._report["held_out"]
        for distance, accuracy in accuracies.items():
            held_out[f"order_at_{distance}"] = accuracy
        held_out["above_shuffled"] = _above_shuffled(self._paths(latents, "held_out"), self._facts["bridge"])

    def train_decoder(self, learner: DocumentLearner, progress: Progress) -> None:
        headings = self._facts.get("headings", [])
        decoder = learner.learn_documents(self._collection, self._latents, headings, progress, self._journal)
        self._facts["decoder"] = decoder.facts
        self._report["held_out"]["perplexity"] = decoder.perplexity
        self._report["decoder_tokens"] = decoder.training_tokens
        projection = learner.projection
        if projection:
            self._files[PROJECTION_FILE] = lambda path: save_file(projection.state_dict(), path)

    def save(self, out: Path, learner: DocumentLearner | None) -> None:
        entry = config_entry(self._report, **self._facts)
        with new_folder(out) as folder:
            for name, write in self._files.items():
                write(folder / name)
            if learner:
                learner.model.config.update(entry)
                learner.model.save_pretrained(folder)
                learner.tokenizer.save_pretrained(folder)
            else:
                (folder / "config.json").write_text(json.dumps(entry))


def _above_shuffled(paths: Sequence[Floats], bridge: BridgeFit) -> float:
    """How often, in percent, a document's bridge coherence is above that of its sentences in another order."""
    rng = np.random.default_rng(0)
    wins = []
    for path in paths:
        coherence = bridge_coherence(path, **bridge)
        for _ in range(_SHUFFLES):
            order = rng.permutation(len(path))
            is_another_order = (np.diff(order) < 0).any()
            if is_another_order:
                wins.append(coherence > bridge_coherence(path[order], **bridge))
    return 100 * float(np.mean(wins))
