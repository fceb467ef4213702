"""The commands that store what a report found: a combination's column, and a frozen leaderboard."""

from typing import Annotated

from typer import Option

from evalhub.common.console import Name, add_commands, site
from evalhub.reports.commands.terminal import open_board
from evalhub.reports.options.trust import Combination


@add_commands.command("combination")
def add_combination(
    name: Name,
    criterion: Annotated[str, Option(help=Combination.model_fields["criterion"].description)] = "",
    metrics: Annotated[str, Option(help=Combination.model_fields["metrics"].description)] = "",
) -> None:
    """Add the column that `evalhub combine` fits, or fit it again."""
    board = open_board(name)
    from evalhub.reports.trust.combination import CombinationReport

    stored = CombinationReport(board, Combination(criterion=criterion, metrics=metrics)).store()
    print(f"Added the column {stored.column_name}. {stored.description}")


@add_commands.command("snapshot")
def add_snapshot(
    name: Name,
    split: Annotated[str, Option(help="Which of a shared task's items to score on: public, private or all.")] = "",
) -> None:
    """Freeze the leaderboard under an address that can be cited."""
    board = open_board(name, "any")
    from evalhub.reports.board_report import build_report
    from evalhub.reports.snapshots import freeze

    snapshot = freeze(build_report("leaderboard", board, {"split": split}))
    print(site() + snapshot.get_absolute_url())
