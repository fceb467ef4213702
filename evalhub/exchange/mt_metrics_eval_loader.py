"""The call that opens an export in Google's mt-metrics-eval, which knows only WMT's test sets by name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from evalhub.common.wording import listed


@dataclass
class Loader:
    """What its `MetaInfo` must say of an export, in the export's own names."""

    pair: str
    references: list[str]
    # The standard human score, by level.
    gold: dict[str, str] = field(default_factory=dict)
    metrics: set[str] = field(default_factory=set)
    # The systems that some metric has no score for.
    unscored: set[str] = field(default_factory=set)

    def add_metric(self, name: str, unscored: Iterable[str], *, uses_references: bool) -> None:
        """Record a file of a metric's scores, and the systems that it lacks."""
        self.metrics.add(name)
        # The package expects no score for a reference against itself.
        self.unscored |= set(unscored) - set(self.references if uses_references else ())

    def script(self) -> list[str]:
        """The lines of load.py, which stands in the test set's folder."""
        return [
            '"""Opens this folder in mt-metrics-eval: python -i load.py"""',
            "",
            "from pathlib import Path",
            "",
            "from mt_metrics_eval import data, meta_info",
            "",
            "folder = Path(__file__).resolve().parent",
            "info = meta_info.MetaInfo(",
            f"    std_ref={next(iter(self.references), '')!r},",
            f"    std_gold={self.gold!r},",
            f"    outlier_systems=set({sorted(self.unscored)!r}),",
            f"    primary_metrics=set({sorted(self.metrics)!r}),",
            ")",
            "evs = data.EvalSet(",
            f"    folder.name, {self.pair!r}, read_stored_metric_scores=True, info=info, path=str(folder.parent)",
            ")",
            "# A metric named NAME-all used every reference, so give GetCorrelations main_refs=evs.ref_names.",
        ]

    def notes(self, documents: Sequence[str]) -> list[str]:
        """What the package would refuse or misread. `documents` has each item's."""
        notes = ["Google's package needs a MetaInfo to open this. load.py has the call."]
        if not self.references:
            notes.append("The package opens only test sets that have a reference, and this has none.")
        if len(list(groupby(documents))) > len(set(documents)):
            notes.append("The package needs each document's items to stand together, and here they do not.")
        if self.unscored:
            notes.append(
                "The package gives 0 to a system that a metric has not scored, so load.py marks these as outliers, "
                f"to be left out of correlations: {listed(sorted(self.unscored))}."
            )
        return notes
