"""What a long training keeps as it goes: its loss curves, and a checkpoint to resume from."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

# By name, the step and the value of each point.
Curves = dict[str, list[list[float]]]
_SAVE_SECONDS = 90


def checkpoint_of(out: Path) -> Path:
    return Path(f"{out.resolve()}.checkpoint")


class Journal:
    """A checkpoint with another `key` is of other data or options, and is not used."""

    def __init__(
        self, path: Path | None = None, key: str = "", watcher: Callable[[Curves], object] | None = None
    ) -> None:
        saved = torch.load(path, "cpu", weights_only=True) if path and path.exists() else {}
        self._kept: Any = saved if saved.get("key") == key else {"key": key, "stages": {}, "curves": {}}
        self.stages: dict[str, dict[str, Any]] = self._kept["stages"]
        self.curves: Curves = self._kept["curves"]
        self._path, self._watcher, self._saved = path, watcher, time.monotonic()

    def plot(self, curve: str, step: int, value: float) -> None:
        self.curves.setdefault(curve, []).append([step, value])
        if self._watcher:
            self._watcher(self.curves)

    @property
    def due(self) -> bool:
        return time.monotonic() - self._saved > _SAVE_SECONDS

    def save(self) -> None:
        if self._path:
            torch.save(self._kept, partial := Path(f"{self._path}.partial"))
            partial.replace(self._path)
        self._saved = time.monotonic()

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
