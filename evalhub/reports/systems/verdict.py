"""What a ranking says, as one record and as the sentences that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalhub.common.wording import counted, listed, named_systems
from evalhub.reports.cells import NewDocuments, Standing, Test


@dataclass
class Verdict:
    """All that the sentences on one column's ranking rest on."""

    title: str
    test: Test
    ranked: int
    # Those that no other was found to beat, in the order of their ranks. Empty where nothing could be tested.
    contenders: list[str]
    first_cluster: list[str]
    # Systems that have a score and no rank, by the reason.
    unranked: dict[str, list[str]]
    confounded_pairs: int
    new_documents: NewDocuments | None

    @classmethod
    def of(cls, standing: Standing, labels: Sequence[str]) -> "Verdict":
        """`labels` name the systems of the standing's cells."""
        cells = sorted(
            zip(standing.cells, labels, strict=True), key=lambda pair: (pair[0].rank or 0, pair[1].casefold())
        )
        unranked: dict[str, list[str]] = {}
        for cell, label in cells:
            if cell.no_rank:
                unranked.setdefault(cell.no_rank, []).append(label)
        return cls(
            title=standing.column.title,
            test=standing.test,
            ranked=sum(bool(cell.rank) for cell, _ in cells),
            contenders=[label for cell, label in cells if cell.could_be_best],
            first_cluster=[label for cell, label in cells if cell.cluster == 1],
            unranked=dict(sorted(unranked.items())),
            confounded_pairs=standing.confounded_pairs,
            new_documents=standing.new_documents,
        )

    def sentences(self, where: str = "") -> list[str]:
        """`where` follows the column's title, such as " for news"."""
        sentences = [f"On {self.title}{where}, {self._claim()}."] if self.contenders else []
        if self.contenders and self.new_documents:
            sentences.append(scope_sentence(self.new_documents))
        sentences += self.on_confounding(where)
        sentences += [f"Not ranked, as {reason}: {listed(labels)}." for reason, labels in self.unranked.items()]
        return sentences

    def on_confounding(self, where: str = "") -> list[str]:
        """The warning on pairs whose raters differ, if there are any."""
        if not self.confounded_pairs:
            return []
        return [
            f"{counted(self.confounded_pairs, 'pair')} cannot be tested on {self.title}{where}: the two systems had "
            "different raters, and nothing shows how strict those are. Have a rater rate both."
        ]

    def _claim(self) -> str:
        if self.test == "wilcoxon":
            return f"the first cluster by WMT24's Wilcoxon tests is {named_systems(self.first_cluster)}"
        others = "every other ranked system" if self.unranked else "every other scored system"
        if self.first_cluster == self.contenders and len(self.contenders) == 1:
            return f"{self.contenders[0]} is significantly better than {others}"
        if len(self.contenders) == 1:
            return f"{self.contenders[0]} is the best of the {self.ranked:,} ranked systems, with 95% confidence"
        claim = f"any of {named_systems(self.contenders)} could be the best"
        ruled_out = self.ranked - len(self.contenders)
        if not ruled_out:
            return f"{claim}: the tests rule out none"
        if ruled_out == 1:
            return f"{claim}, and the other one is ruled out"
        return f"{claim}, and the other {ruled_out:,} are ruled out"


def scope_sentence(new: NewDocuments) -> str:
    """For conclusions that rest on a few documents."""
    these = "this one document" if new.documents == 1 else f"these {new.documents:,} documents"
    if not new.pairs_tested:
        return f"That holds for {these}, and has not been tested for new ones."
    if new.pairs_differing:
        pairs = f"{new.pairs_differing:,} of {counted(new.pairs_tested, 'pair')} can be told apart"
    else:
        pairs = "no pair can be told apart"
    if not new.contenders:
        return f"That holds for {these}. For new documents, {pairs}."
    contenders = counted(new.contenders, "system")
    return f"That holds for {these}. For new documents, {pairs}, and {contenders} could be the best."


def adjustment_notes(*standings: Standing) -> list[str]:
    """For a report that shows the figures that these columns are ranked by."""
    return [
        f"The systems met different items or raters, so {standing.column.title} is adjusted for that."
        for standing in standings
        if standing.adjusted
    ]
