"""The apps by name. The command line reads this without loading Django."""

APPS = [
    "evalhub.accounts",
    "evalhub.benchmarks",
    "evalhub.jobs",
    "evalhub.scoring",
    "evalhub.generation",
    "evalhub.time_control",
    "evalhub.graphs",
    "evalhub.reports",
    "evalhub.exchange",
    "evalhub.operations",
    "annotation",
]
