"""The leaderboard as it stood, under an address that can be cited."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import QuerySet

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.common.tables import Table
from evalhub.reports.board_report import BoardReport
from evalhub.reports.models import Snapshot
from evalhub.reports.report import Report


def freeze(report: BoardReport[Any]) -> Snapshot:
    """The same figures get the same address."""
    content = {
        "document": report.document(),
        "tables": list(map(vars, report.tables())),
        "records": list(report.records()),
    }
    content |= {"signatures": report.signatures(), "findings": report.findings(), "notes": report.footnotes()}
    text = json.dumps(content)
    key = hashlib.sha256(text.encode()).hexdigest()[:16]
    return report.board.access.benchmark.snapshots.get_or_create(key=key, defaults={"content": text})[0]


def visible_snapshots(access: Access) -> QuerySet[Snapshot]:
    """A frozen leaderboard may hold scores on the private items."""
    return access.benchmark.snapshots.all() if access.sees_private else Snapshot.objects.none()


def audience(benchmark: Benchmark) -> str:
    """Who can read its frozen copies today, as `visible_snapshots` decides it."""
    if benchmark.private_items and not benchmark.revealed:
        later = "anyone who can reach this server" if benchmark.public else "its submitters"
        return (
            "Only this benchmark's members and the server's administrators can read this copy. "
            f"Once the final scores are revealed, so can {later}."
        )
    if benchmark.public:
        return "Anyone who can reach this server can read this copy, for as long as the benchmark is public."
    people = "members and submitters" if benchmark.is_shared_task else "members"
    return (
        f"This benchmark is private, so only its {people} and the server's administrators can read this copy. "
        "Before you cite it, an owner must make the benchmark public under Settings."
    )


class Frozen(Report):
    template = "reports/snapshot.html"

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.content = snapshot, json.loads(snapshot.content)

    def document(self) -> dict[str, Any]:
        return dict(self.content["document"])

    def tables(self) -> list[Table]:
        return [Table(**table) for table in self.content["tables"]]

    def records(self) -> Iterable[Mapping[str, Any]]:
        return list(self.content["records"])

    def signatures(self) -> dict[str, str]:
        return dict(self.content["signatures"])

    def findings(self) -> list[str]:
        return [
            f"This is the leaderboard of {self.snapshot.created:%Y-%m-%d}. It does not change.",
            *self.content["findings"],
        ]

    def notes(self) -> list[str]:
        return list(self.content["notes"])

    def context(self) -> dict[str, Any]:
        return super().context() | {"audience": audience(self.snapshot.benchmark)}
