"""What a training on documents stores in its folder's config.json, and reports."""

from typing import Any, NotRequired, TypedDict

from generators.training.reports import Curves, Quality


class ProbeResult(TypedDict):
    """The order probe's accuracy in percent, with its 95% interval. None is undefined."""

    accuracy: float | None
    low: float | None
    high: float | None
    pairs: int


class DocumentReport(TypedDict):
    """The report of a training of the kind time-control, document-lm or ilm."""

    kind: str
    # By option, each base model's "name@revision".
    models: dict[str, str]
    # The options of this kind of training, less those that may be paths.
    options: dict[str, Any]
    # How many documents each split has, and how many were too short.
    examples: dict[str, int]
    held_out: Quality
    # With an encoder, by the distance between the two sentences.
    order_accuracy: NotRequired[dict[str, float | None]]
    order_probe: NotRequired[dict[str, ProbeResult]]
    # With a decoder, how many tokens it learned from.
    decoder_tokens: NotRequired[int]
    # Added once the training is over.
    curves: NotRequired[Curves]


class BridgeFit(TypedDict):
    """For each dimension: the training documents' mean start and end, and the variance of a step."""

    start: list[float]
    end: list[float]
    step_variance: list[float]


class FeaturesModel(TypedDict):
    """The frozen model under an encoder."""

    model: str
    revision: str
    pooling: str


class DecoderFacts(TypedDict):
    """What writing needs to know of a decoder's training."""

    # How many tokens it read at once.
    window: int
    # The mean length of a sentence.
    sentence_tokens: float
    # The tokens that began a document, if some windows began in mid-document.
    openings: NotRequired[list[int]]


class ModelFacts(TypedDict):
    """All that using a trained model needs beside its weights."""

    speakers: list[str]
    # A digest of the documents.
    documents: str
    # These five come with an encoder.
    features: NotRequired[FeaturesModel]
    network: NotRequired[dict[str, int]]
    headings: NotRequired[list[str]]
    bridge: NotRequired[BridgeFit]
    scale: NotRequired[list[float]]
    decoder: NotRequired[DecoderFacts]
