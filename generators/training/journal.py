"""What a long training keeps as it goes: its loss curves, and a checkpoint to resume from."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import torch

from generators.training.reports import Curves, Quality

_SAVE_SECONDS = 90


class StageState(TypedDict):
    """What a checkpoint holds of one model's training."""

    # The validation quality after each epoch so far.
    history: list[Quality]
    # The best epoch's figure, with the sign under which higher is better, and its weights.
    merit: float
    best: NotRequired[dict[str, torch.Tensor]]
    # The losses since the training curve's last point.
    losses: list[float]
    # torch's own states.
    model: NotRequired[dict[str, torch.Tensor]]
    optimiser: NotRequired[dict[str, Any]]
    schedule: NotRequired[dict[str, Any]]
    random: NotRequired[torch.Tensor]


def checkpoint_of(out: Path) -> Path:
    """The file beside a model's folder in which its unfinished training is kept."""
    return Path(f"{out.resolve()}.checkpoint")


class Journal:
    """The curves and the state of each stage of a training.

    Args:
        path: The checkpoint. With none, nothing is saved.
        key: A digest of the data and the options. A checkpoint with another key is not used.
        watcher: Gets all the curves whenever one has a new point.
    """

    def __init__(
        self, path: Path | None = None, key: str = "", watcher: Callable[[Curves], object] | None = None
    ) -> None:
        self._path = path
        self._key = key
        self._watcher = watcher
        self._last_saved = time.monotonic()
        self.stages: dict[str, StageState] = {}
        self.curves: Curves = {}
        if path and path.exists():
            saved = torch.load(path, map_location="cpu", weights_only=True)
            if saved.get("key") == key:
                self.stages = saved["stages"]
                self.curves = saved["curves"]

    def plot(self, curve: str, step: int, value: float) -> None:
        """Add a point to the curve of this name."""
        self.curves.setdefault(curve, []).append([step, value])
        if self._watcher:
            self._watcher(self.curves)

    @property
    def save_is_due(self) -> bool:
        """Whether so much time has passed since the last save that a crash would cost too much."""
        return time.monotonic() - self._last_saved > _SAVE_SECONDS

    def save(self) -> None:
        """Replace the checkpoint in one step, so that a crash leaves the old one."""
        if self._path:
            partial = Path(f"{self._path}.partial")
            torch.save({"key": self._key, "stages": self.stages, "curves": self.curves}, partial)
            partial.replace(self._path)
        self._last_saved = time.monotonic()

    def discard(self) -> None:
        """Delete the checkpoint, once the model is saved."""
        if self._path:
            self._path.unlink(missing_ok=True)
