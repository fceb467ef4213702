"""The parts of the product, by name. The command line reads this without loading Django."""

# The Django apps that have tables.
APPS = [
    "evalhub.accounts",
    "evalhub.benchmarks",
    "evalhub.jobs",
    "evalhub.scoring",
    "evalhub.generation",
    "evalhub.training",
    "evalhub.kinds.graph",
    "evalhub.reports",
    "annotation",
]

# Each has a `urls` module with its pages, and an `api` module with its endpoints.
SERVED_PACKAGES = [
    "evalhub.site.accounts",
    "evalhub.site.benchmarks",
    "evalhub.kinds.text",
    "evalhub.site.jobs",
    "evalhub.scoring",
    "evalhub.generation",
    "evalhub.kinds.text.generation",
    "evalhub.training",
    "evalhub.kinds.graph",
    "evalhub.reports",
    "evalhub.exchange",
    "evalhub.site.operations",
    "annotation",
]

# In the order of `evalhub --help`.
COMMAND_MODULES = [
    "evalhub.site.commands",
    "evalhub.site.accounts.commands",
    "evalhub.site.benchmarks.commands",
    "evalhub.kinds.text.commands",
    "evalhub.site.score_command",
    "evalhub.scoring.commands",
    "evalhub.generation.commands",
    "evalhub.reproduce.commands",
    "evalhub.training.commands",
    "evalhub.kinds.graph.commands",
    "evalhub.reports.commands",
    "evalhub.exchange.commands",
    "evalhub.site.operations.commands",
    "annotation.commands",
    "evalhub.site.corrections.commands",
]

# See evalhub/common/extensions.py. Their order is that of the sentences in a preview and of the parts in an archive.
EXTENSIONS = [
    "evalhub.kinds.text.kind.TextKind",
    "evalhub.benchmarks.system_corrections.Systems",
    "evalhub.scoring.extension.Scoring",
    "evalhub.generation.extension.Runs",
    "evalhub.training.extension.Trainings",
    "evalhub.kinds.graph.kind.GraphKind",
    "evalhub.reports.extension.Reports",
    "annotation.extension.Ratings",
]
