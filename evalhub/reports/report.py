"""What every report offers to its page, its command and its endpoint, and the files that it can become."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, ClassVar, NamedTuple

from evalhub.common.plots import PLOT_FORMATS, Plot
from evalhub.common.tables import FORMATS, Export, Table, json_text, new_file, table_file
from evalhub.common.typeset import latex, markdown
from metrics.errors import InputError

TABLE_FORMATS = ("csv", "xlsx", "jsonl", "json", "md", "tex")


class Control(NamedTuple):
    """One option on a page. With no choices it is typed."""

    name: str
    label: str
    value: Any
    choices: Sequence[tuple[str, str]] = ()


class Linked(str):
    """A table's cell that leads somewhere on a page, and is plain text anywhere else."""

    url: str

    def __new__(cls, text: str, url: str) -> "Linked":
        cell = super().__new__(cls, text)
        cell.url = url
        return cell


class Report(ABC):
    template: ClassVar[str] = "reports/report.html"
    has_plot: ClassVar[bool] = False

    @abstractmethod
    def document(self) -> dict[str, Any]:
        """As JSON."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """For reading: on a page, in a terminal, and in Markdown or LaTeX."""

    @abstractmethod
    def records(self) -> Iterable[Mapping[str, Any]]:
        """For computing with, in CSV or XLSX."""

    @abstractmethod
    def signatures(self) -> dict[str, str]:
        """Of the columns that it rests on."""

    def findings(self) -> list[str]:
        """What it shows, in plain sentences."""
        return []

    def notes(self) -> list[str]:
        """How to read it."""
        return []

    def footnotes(self) -> list[str]:
        """Its notes, with what every report of its kind says."""
        return self.notes()

    def all_controls(self) -> list[Control]:
        return self.controls()

    def plot(self) -> Plot | None:
        return None

    def controls(self) -> list[Control]:
        return []

    def context(self) -> dict[str, Any]:
        """For its template."""
        return {"tables": self.tables(), "plot": self.plot()}

    def export(self) -> Export:
        """Its records as one table."""
        records = list(self.records())
        header = list(dict.fromkeys(key for record in records for key in record))
        return Export(header, ([record.get(key) for key in header] for record in records))

    def open(self, format_name: str) -> IO[bytes]:
        """For a download or `--out`: all of it, also where a page shows only a part."""
        if format_name in FORMATS:
            return table_file(self.export(), format_name)
        with new_file() as file:
            file.write(self._rendered(format_name))
        return file

    def file(self, format_name: str) -> bytes:
        with self.open(format_name) as file:
            return file.read()

    def _rendered(self, format_name: str) -> bytes:
        if format_name == "json":
            return json_text(self.document()).encode()
        if format_name in ("md", "tex"):
            typeset = markdown if format_name == "md" else latex
            return typeset(self.findings(), self.tables(), self.footnotes(), self.signatures()).encode()
        if format_name not in PLOT_FORMATS:
            raise InputError(f"{format_name!r} is not one of the formats: {', '.join(TABLE_FORMATS + PLOT_FORMATS)}.")
        if not (plot := self.plot()):
            raise InputError("This report has no plot.")
        return plot.file(format_name)
