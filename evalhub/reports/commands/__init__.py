"""The reports' commands, which importing these modules adds.

Each command imports what needs Django only once it runs, so that `evalhub --help` stays quick.
"""

from evalhub.reports.commands import reports, stored, suites

__all__ = ["reports", "stored", "suites"]
