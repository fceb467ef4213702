"""Plots, for a page or as files. matplotlib takes half a second to import, so that waits until one is drawn."""

import hashlib
from typing import Literal, get_args

from django.core.cache.backends.filebased import FileBasedCache
from django.utils.safestring import SafeString

from evalhub.common.plots.content import Mark, PlotContent
from metrics.errors import InputError
from metrics.home import home_folder

__all__ = ["PLOT_FORMATS", "Mark", "Plot", "PlotFormat"]

PlotFormat = Literal["svg", "png", "pdf"]
PLOT_FORMATS: tuple[PlotFormat, ...] = get_args(PlotFormat)
# Raise the version when the look of plots changes.
_CACHE_SETTINGS = {"VERSION": 1, "TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 1000}}


class Plot(PlotContent):
    """A plot that can draw itself."""

    formats = PLOT_FORMATS

    def svg(self) -> SafeString:
        """For a page. It is drawn once, and kept under a digest of all that it shows for every process of this host."""
        cache = FileBasedCache(str(home_folder() / "plots"), _CACHE_SETTINGS)
        digest = hashlib.sha256(repr(self).encode()).hexdigest()
        markup = cache.get(digest)
        if markup is None:
            from evalhub.common.plots.files import page_svg

            markup = page_svg(self)
            cache.set(digest, markup)
        return SafeString(markup)

    def file(self, format_name: str) -> bytes:
        """In one of PLOT_FORMATS, at the width of a paper's column or page."""
        if format_name not in self.formats:
            raise InputError(f"{format_name!r} is not one of a plot's formats: {', '.join(self.formats)}.")
        from evalhub.common.plots.files import plot_file

        return plot_file(self, format_name)
