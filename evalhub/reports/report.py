"""What every report offers to its page, its command and its endpoint, and the files that it can become."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, ClassVar, NamedTuple

from evalhub.common.plots import PLOT_FORMATS, Plot
from evalhub.common.tables import FORMATS, Export, Table, json_text, new_file, table_file
from evalhub.common.typeset import latex, markdown
from metrics.errors import InputError

TABLE_FORMATS = ("csv", "xlsx", "jsonl", "json", "md", "tex")
# One row of a CSV or XLSX file, by its headings, which depend on the report's data.
Record = Mapping[str, object]


class Control(NamedTuple):
    """One option on a page. With no choices it is typed."""

    name: str
    label: str
    value: str | float | None
    # Each one's value and text.
    choices: Sequence[tuple[str, str]] = ()


def plain_choices(values: Iterable[str]) -> list[tuple[str, str]]:
    """A control's choices whose texts are their values."""
    return [(value, value) for value in values]


class Linked(str):
    """A table's cell that leads somewhere on a page, and is plain text anywhere else."""

    url: str

    def __new__(cls, text: str, url: str) -> "Linked":
        cell = super().__new__(cls, text)
        cell.url = url
        return cell


class Report(ABC):
    """Results in every form that an interface needs. A subclass writes the abstract methods; the rest has defaults."""

    template: ClassVar[str] = "reports/report.html"
    has_plot: ClassVar[bool] = False

    @abstractmethod
    def document(self) -> Mapping[str, Any]:
        """Its JSON. Each report has a TypedDict for the keys."""

    @abstractmethod
    def tables(self) -> list[Table]:
        """Rounded figures to read: on a page, in a terminal, and in Markdown or LaTeX."""

    @abstractmethod
    def records(self) -> Iterable[Record]:
        """Flat rows to compute with, for CSV, XLSX and JSON Lines."""

    @abstractmethod
    def signatures(self) -> dict[str, str]:
        """The signature of each column that it rests on, by the column's name."""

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
        """Its controls, with those that every report of its kind has."""
        return self.controls()

    def plot(self) -> Plot | None:
        """None where there is nothing to draw. A report that can have one also sets `has_plot`."""
        return None

    def controls(self) -> list[Control]:
        """The options that can be set on its page."""
        return []

    def context(self) -> dict[str, object]:
        """The variables of its template, beside the findings, notes and controls that every page has."""
        return {"tables": self.tables(), "plot": self.plot()}

    def export(self) -> Export:
        """Its records as one table. A record may lack some of the headings."""
        records = list(self.records())
        header = list(dict.fromkeys(key for record in records for key in record))
        rows = ([record.get(key) for key in header] for record in records)
        return Export(header, rows)

    def open(self, format_name: str) -> IO[bytes]:
        """A file for a download or `--out`. It has everything, also where a page shows only a part."""
        if format_name in FORMATS:
            return table_file(self.export(), format_name)
        with new_file() as file:
            file.write(self._rendered(format_name))
        return file

    def file(self, format_name: str) -> bytes:
        """The content of the file that `open` gives."""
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
        plot = self.plot()
        if not plot:
            raise InputError("This report has no plot.")
        return plot.file(format_name)
