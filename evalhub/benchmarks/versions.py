"""How an uploaded system stands to the stored ones of its name."""

from collections.abc import Sequence

from evalhub.benchmarks.models import System
from metrics.errors import InputError


def next_version(system: System, stored: Sequence[System], allowed: bool, where: str = "") -> System | None:
    """Give the system its version, or return the stored one that has the same outputs."""
    versions = [other for other in stored if other.name == system.name]
    system.version = max((other.version for other in versions), default=0) + 1
    same = next((other for other in versions if other.digest == system.digest), None)
    if versions and not same and not allowed:
        raise InputError(
            f"{where}{'the' if where else 'The'} system {system.name!r} is already stored with other outputs, which "
            'never change. Give these another name, or choose "new version" (--new-version, or new_version=True).'
        )
    return same


def repeat_warnings(same: System, description: str) -> list[str]:
    """What someone who sends a stored system again may be hoping for."""
    warnings = []
    if same.withdrawn:
        warnings.append(
            f"{same.label} is already stored, but withdrawn, and so stays out of the reports. An owner can restore it."
        )
    if description and description != same.description:
        warnings.append(f"{same.label} keeps its stored description. An owner can edit the system to change it.")
    return warnings
