"""Classes by name: the built-in ones, and those that installed packages offer through entry points."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import TypeVar

ClassT = TypeVar("ClassT")


class Registry(Mapping[str, ClassT]):
    """A class's module is imported only when that class is asked for. A plug-in may replace a built-in class.

    Args:
        group: The entry point group of the plug-ins.
        built_in: For each name, "module:Class" within the package `generators`.
    """

    def __init__(self, group: str, built_in: Mapping[str, str]) -> None:
        self._group = group
        self._built_in = built_in

    @cached_property
    def targets(self) -> dict[str, str]:
        """For each name, the "module:Class" that it stands for."""
        from importlib.metadata import entry_points

        built_in = {name: f"generators.{target}" for name, target in self._built_in.items()}
        plug_ins = {point.name: point.value for point in entry_points(group=self._group)}
        return built_in | plug_ins

    def __getitem__(self, name: str) -> ClassT:
        found: ClassT = resolve_name(self.targets[name])
        return found

    def __contains__(self, name: object) -> bool:
        return name in self.targets

    def __iter__(self) -> Iterator[str]:
        return iter(self.targets)

    def __len__(self) -> int:
        return len(self.targets)
