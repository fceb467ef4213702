"""The rules for uploaded systems that hold in every kind of benchmark: names, versions and a submitter's quota."""

from evalhub.accounts.models import User
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.submissions import admit, check_own_name
from evalhub.common.controls import option_aside
from metrics.errors import InputError


class Intake:
    """Sorts the systems of one upload into new and stored ones. Call `add` for each, and then `finish`."""

    def __init__(
        self, benchmark: Benchmark, *, description: str, new_version: bool, submitter: User | None = None
    ) -> None:
        self._benchmark = benchmark
        self._description = description
        self._allows_new_version = new_version
        self._submitter = submitter
        self.stored = list(benchmark.systems.all())
        # The caller saves these.
        self.new: list[System] = []
        self.warnings: list[str] = []

    def add(self, system: System, *, where: str = "", advice: str = "") -> System | None:
        """Give the system its version, or return the stored one that has the same name and outputs.

        `where` starts the refusal of other outputs under a taken name, and `advice` ends it.
        """
        if self._submitter:
            check_own_name(self._submitter, system.name, self.stored)
        versions = [other for other in self.stored if other.name == system.name]
        for other in versions:
            if other.digest == system.digest:
                self._warn_of_repeat(other)
                return other
        if versions and not self._allows_new_version:
            start = f"{where}the" if where else "The"
            option = option_aside("--new-version, or new_version=True")
            raise InputError(
                f"{start} system {system.name!r} is already stored with other outputs, which never change. "
                f'Give these another name, or choose "new version"{option}.{advice}'
            )
        system.version = max((other.version for other in versions), default=0) + 1
        system.description = self._description
        self.new.append(system)
        return None

    def finish(self) -> list[str]:
        """Hold a submitter to the quota, and make the new systems theirs. Returns notes for the preview."""
        if not self._submitter:
            return []
        return admit(self._benchmark, self._submitter, self.new)

    def _warn_of_repeat(self, same: System) -> None:
        """Someone who sends a stored system again may be hoping to restore it, or to describe it anew."""
        if same.withdrawn:
            self.warnings.append(
                f"{same.label} is already stored, but withdrawn, and so stays out of the reports. "
                "An owner can restore it."
            )
        if self._description and self._description != same.description:
            self.warnings.append(
                f"{same.label} keeps its stored description. An owner can edit the system to change it."
            )


def upload_status(system: System) -> str:
    """For a preview's row on a system that `Intake.add` took or returned."""
    if system.pk:
        return "already stored"
    return "new version" if system.version > 1 else "new"
