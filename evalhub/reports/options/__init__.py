"""The list of reports. Each gets its page, its endpoint and its command from its entry.

Nothing in this package loads Django, so that `evalhub --help` stays quick.
"""

from evalhub.reports.options import outputs, paper, systems, trust
from evalhub.reports.options.base import Entry

# By the name of the endpoint and of the page's URL, in the order of the pills and of `evalhub --help`.
REPORTS: dict[str, Entry] = {
    "leaderboard": systems.LEADERBOARD,
    "head-to-head": systems.HEAD_TO_HEAD,
    "comparison": systems.COMPARISON,
    "ngrams": systems.NGRAMS,
    "trade-off": systems.TRADE_OFF,
    "history": systems.HISTORY,
    "paper": paper.PAPER,
    "search": outputs.SEARCH,
    # The endpoint named "scores" takes uploads.
    "output-scores": outputs.OUTPUT_SCORES,
    "correlations": trust.CORRELATIONS,
    "combination": trust.COMBINATION,
    "powered": trust.POWERED,
}
