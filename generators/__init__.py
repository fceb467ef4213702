"""Text generators. A plain library: it takes plain data and needs no Django."""

from generators.recipe import Result, generate
from generators.tasks import Item

__all__ = ["Item", "Result", "generate"]
