"""How much one upload may hold."""

from metrics.errors import InputError

MAX_UPLOAD_BYTES = 500_000_000
MAX_ITEMS = 2_000_000
MAX_TEXT_CHARACTERS = 100_000
MAX_NAME_CHARACTERS = 200
# Files of outputs and ratings have many rows for each item.
MAX_ROWS = 20_000_000
# A small file can describe a huge, nearly empty grid: a sheet, items by references, or items by systems.
MAX_CELLS = 50_000_000
MAX_NESTING = 50
# Above any real score, even a count of operations, and far enough below the largest float to square and sum.
MAX_SCORE = 1e30
MAX_NODES = 2_000_000
# For one system, or in one file.
MAX_GRAPHS = 1000


def check_count(where: str, count: int, limit: int, unit: str) -> None:
    """Refuse a count above the limit. `unit` is a plural, such as "rows"."""
    if count > limit:
        raise InputError(f"{where}: more than the limit of {limit:,} {unit}. Split the data into smaller parts.")
