from typing import TYPE_CHECKING

from evalhub import console
from evalhub.benchmarks.upload_commands import open_benchmark
from evalhub.console import commands, print_json, say, table, warn
from evalhub.figures import shown
from evalhub.wording import flag_counts

if TYPE_CHECKING:
    from evalhub.reports.columns import Board


def _open_board(name: str) -> "Board":
    benchmark = open_benchmark(name)
    from evalhub.accounts.access import Access
    from evalhub.reports.columns import Board
    from evalhub.scoring.columns import unfinished_jobs

    for job in unfinished_jobs(benchmark):
        warn([f"A scoring job is {job.state}, so scores may be missing. `evalhub rescore {name}` adds them."])
    return Board(Access(benchmark))


def _estimate(value: float | None, low: float | None, high: float | None, decimals: int) -> str:
    return shown(value, decimals) + ("" if low is None else f" [{shown(low, decimals)}, {shown(high, decimals)}]")


@commands.command()
def leaderboard(name: console.Name, as_json: console.AsJson = False) -> None:
    """Show each system's scores, with 95% intervals."""
    board = _open_board(name)
    from evalhub.reports.leaderboard import leaderboard_document

    document = leaderboard_document(board)
    warn(system.warning for system in board.systems if system.warning)
    if as_json:
        print_json(document)
    elif not board.systems:
        say(f"{name} has no systems yet. Add some with `evalhub add outputs {name} FILE...`.")
    else:
        rows = []
        for system, cells in document["systems"].items():
            rows.append([system])
            for column in board.columns:
                cell = cells[column.name]
                count = f" n={cell['n']}" if cell["n"] and cell["n"] < document["item_count"] else ""
                flags = "".join(f", {flag}" for flag in flag_counts(cell["flags"], cell["n"] or 0))
                spread = "" if cell["spread"] is None else f" sd={shown(cell['spread'], column.decimals)}"
                rows[-1].append(
                    _estimate(cell["value"], cell["low"], cell["high"], column.decimals) + count + spread + flags
                )
        arrows = {True: " ↑", False: " ↓", None: ""}
        print(table(["system", *(c.name + arrows[c.higher_is_better] for c in board.columns)], rows), end="\n\n")
        print(*(column.signature for column in board.columns), sep="\n")


@commands.command()
def correlate(name: console.Name, as_json: console.AsJson = False) -> None:
    """Show how far each metric agrees with people, with 95% intervals."""
    board = _open_board(name)
    from evalhub.reports.correlation import LEVELS, correlations
    from metrics.stats.correlation import STATISTICS

    results = correlations(board, board.human_columns)
    if not results:
        say(f"{name} has no human ratings yet. Run a campaign, or `evalhub add ratings {name} FILE`.")
    if as_json:
        print_json({"correlations": results})
    elif results:
        rows: dict[tuple[str, str, str], list[str]] = {}
        for result in sorted(results, key=lambda result: (result["criterion"], list(LEVELS).index(result["level"]))):
            key = result["criterion"], result["level"], result["metric"]
            text = result["reason"] or _estimate(result["value"], result["low"], result["high"], 3)
            rows.setdefault(key, [*key, str(result["n"])]).append(text)
        print(table(["criterion", "level", "metric", "n", *STATISTICS], rows.values(), labels=3))
