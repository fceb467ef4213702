"""Metrics and statistics for generated text. A plain library: it takes lists of strings and needs no Django."""

from metrics.base import Metric, Options, Scores
from metrics.corpus import Corpus
from metrics.engine import score, score_systems
from metrics.errors import InputError

__all__ = ["Corpus", "InputError", "Metric", "Options", "Scores", "score", "score_systems"]
