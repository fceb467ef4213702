"""A weighted sum of metrics that predicts a criterion's ratings."""

from collections.abc import Iterator

from evalhub.common.console import comma_separated
from evalhub.common.figures import shown
from evalhub.common.tables import Table
from evalhub.reports.board import Board
from evalhub.reports.board_report import BoardReport
from evalhub.reports.models import Combination
from evalhub.reports.options import trust as options
from evalhub.reports.report import Control, Record
from evalhub.reports.trust.combination_fit import MODELS, FitDocument, stored_fit
from evalhub.reports.trust.left_out import left_out_labels, left_out_notes
from evalhub.reports.trust.sides import Sides
from metrics.errors import InputError


class CombinationDocument(FitDocument):
    """A fit as JSON, with what it was fitted on."""

    criterion: str
    left_out: list[str]
    signatures: dict[str, str]


class CombinationReport(BoardReport[options.Combination]):
    """A combination's weights, and how it does on what it has not seen."""

    template = "reports/combination.html"

    def __init__(self, board: Board, options: options.Combination) -> None:
        super().__init__(board, options)
        self.human = board.human_column(options.criterion)
        named = [board.column(name, board.metric_columns) for name in dict.fromkeys(comma_separated(options.metrics))]
        metrics = named or board.metric_columns
        if not board.sees_items_of(self.human, *metrics):
            raise InputError("The scores of single outputs are withheld from all but the benchmark's members.")
        self.sides = Sides(board)
        self.fit = stored_fit(self.sides, self.human, metrics)
        for column in named:
            if column.name not in self.fit.weights:
                raise InputError(f"{column.name} has no score for most of the rated outputs.")
        self.metrics = [column for column in metrics if column.name in self.fit.weights]
        self.columns = [self.human, *self.metrics]

    def store(self) -> Combination:
        """Make it a column of the benchmark, whose weights then stay as they are."""
        if any(self.options.where):
            raise InputError("Only a combination that is fitted on all the items can become a column.")
        terms = [[column.name, column.signature, self.fit.weights[column.name]] for column in self.metrics]
        fitted = {
            "terms": terms,
            "intercept": self.fit.intercept,
            "higher_is_better": self.human.sign > 0,
            "criterion_signature": self.human.signature,
            "description": self.findings()[0],
        }
        combinations = self.board.access.benchmark.combinations
        stored, _ = combinations.update_or_create(criterion=self.human.criterion, defaults=fitted)
        return stored

    def document(self) -> CombinationDocument:
        return {
            "criterion": self.human.criterion,
            **self.fit.document(),
            "left_out": left_out_labels(self.board, self.sides.left_out),
            "signatures": self.signatures(),
        }

    def records(self) -> Iterator[Record]:
        for column in self.metrics:
            yield {"term": column.name, "weight": self.fit.weights[column.name], "signature": column.signature}
        yield {"term": "(intercept)", "weight": self.fit.intercept, "signature": self.human.signature}
        yield from self.fit.document()["validation"]

    def tables(self) -> list[Table]:
        checks = [
            [
                f"{check.held_out.capitalize()}s",
                MODELS[check.model],
                *(shown(figure, 3) for figure in (check.pearson, check.kendall, check.system_pearson)),
            ]
            for check in self.fit.validation
        ]
        weights = [
            [metric.title, f"{self.fit.weights[metric.name]:.4g}", shown(self.fit.effects[metric.name], 3)]
            for metric in self.metrics
        ]
        return [
            Table(
                ["Held out", "Model", "Pearson", "Kendall", "Systems' Pearson"], checks, "Cross-validation", labels=2
            ),
            Table(
                ["Metric", "Weight", "For one SD of it"],
                [*weights, ["Intercept", f"{self.fit.intercept:.4g}", ""]],
                "Weights",
            ),
        ]

    def findings(self) -> list[str]:
        return [" ".join(self.fit.sentences(self.human.title))]

    def notes(self) -> list[str]:
        return [
            "Ridge regression, in five folds. Metrics that measure the same thing share their weight, so a single "
            "weight says little. A system that is unlike the rated ones, or was tuned on these metrics, can be "
            "predicted badly.",
            *left_out_notes(self.board, self.sides.left_out),
        ]

    def controls(self) -> list[Control]:
        return [self.criterion_control(self.human), Control("metrics", "Metrics (default: all)", self.options.metrics)]

    def context(self) -> dict[str, object]:
        return super().context() | {
            "can_be_stored": not self.board.where,
            "stored": self.board.access.benchmark.combinations.filter(criterion=self.human.criterion).first(),
        }
