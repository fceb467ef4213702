"""The leaderboard as it stood, under an address that can be cited."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from django.db.models import QuerySet

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.models import Benchmark
from evalhub.common.tables import Table
from evalhub.reports.board_report import BoardReport
from evalhub.reports.models import Snapshot
from evalhub.reports.report import Record, Report

# In hexadecimal digits of the content's digest.
_KEY_LENGTH = 16


class _StoredTable(TypedDict):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str
    labels: int


class _Content(TypedDict):
    """What a snapshot stores: every form of the report."""

    # With the keys that the leaderboard had at the time.
    document: Mapping[str, Any]
    tables: list[_StoredTable]
    records: list[Record]
    signatures: dict[str, str]
    findings: list[str]
    notes: list[str]


def freeze(report: BoardReport[Any]) -> Snapshot:
    """Store a copy of the report. The same figures get the same address."""
    content = _Content(
        document=report.document(),
        tables=[
            _StoredTable(header=table.header, rows=table.rows, title=table.title, labels=table.labels)
            for table in report.tables()
        ],
        records=list(report.records()),
        signatures=report.signatures(),
        findings=report.findings(),
        notes=report.footnotes(),
    )
    text = json.dumps(content)
    key = hashlib.sha256(text.encode()).hexdigest()[:_KEY_LENGTH]
    snapshot, _ = report.board.access.benchmark.snapshots.get_or_create(key=key, defaults={"content": text})
    return snapshot


def visible_snapshots(access: Access) -> QuerySet[Snapshot]:
    """None for a viewer who may not see scores on the private items, which a snapshot may hold."""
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
    """A snapshot as a report, which computes nothing."""

    template = "reports/snapshot.html"

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.content: _Content = json.loads(snapshot.content)

    def document(self) -> Mapping[str, Any]:
        return self.content["document"]

    def records(self) -> list[Record]:
        return self.content["records"]

    def tables(self) -> list[Table]:
        return [Table(**table) for table in self.content["tables"]]

    def signatures(self) -> dict[str, str]:
        return dict(self.content["signatures"])

    def findings(self) -> list[str]:
        return [
            f"This is the leaderboard of {self.snapshot.created:%Y-%m-%d}. It does not change.",
            *self.content["findings"],
        ]

    def notes(self) -> list[str]:
        return list(self.content["notes"])

    def context(self) -> dict[str, object]:
        return super().context() | {"audience": audience(self.snapshot.benchmark)}
