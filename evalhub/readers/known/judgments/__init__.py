"""Known formats of ratings, preferences and scores: a module for each tool, and its line here."""

from ..description import KnownFormat

FORMATS: tuple[KnownFormat, ...] = ()
