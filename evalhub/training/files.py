"""Training from a file into a folder, with no database."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalhub.training.kinds import KINDS
from evalhub.training.kinds.base import Observer, Progress, Report
from metrics.extras import require_extra


def train(kind_name: str, file: Path, out: Path, settings: Mapping[str, Any], progress: Progress) -> Report:
    """The caller is the operator, so the settings may name any model."""
    kind = KINDS[kind_name]
    options = kind.parse(settings)
    require_extra("models", "Training")
    return kind.train(kind.read(file, options), out, options, Observer(progress))
