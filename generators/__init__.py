"""Generators of texts and graphs. A plain library: it takes plain data and needs no Django.

`generate` writes a `Result` for each `Item`. To add a generator or a constraint, see `generators.base`.
For graphs, see `generators.graphs.generators`.
"""

from generators.recipe import Result, generate
from generators.tasks import Item

__all__ = ["Item", "Result", "generate"]
