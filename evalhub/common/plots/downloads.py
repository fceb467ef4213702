"""One of several named plots as a file, for a page, an endpoint or a command."""

from collections.abc import Iterable
from pathlib import Path

from django.http import FileResponse, HttpRequest
from ninja import Field, Schema

from evalhub.common.pages import download
from evalhub.common.plots import Plot, PlotFormat
from evalhub.common.tables import save
from evalhub.common.wording import listed
from metrics.errors import InputError


class PlotQuery(Schema):
    """What an endpoint with plots takes."""

    plot: str = Field("", description="The name of a plot, to get its file in place of the JSON.")
    format: PlotFormat = Field("svg", description="The format of the plot's file.")


def plot_download(plots: Iterable[Plot], name: str, format_name: str, stem: str) -> FileResponse:
    """The file's name starts with `stem`."""
    return download(_named(plots, name).file(format_name), f"{stem}-{name}.{format_name}")


def requested_plot(request: HttpRequest, plots: Iterable[Plot], stem: str) -> FileResponse:
    """For a page with `plot` in its address."""
    return plot_download(plots, request.GET["plot"], request.GET.get("format", "svg"), stem)


def save_plot(plots: Iterable[Plot], name: str, out: Path) -> None:
    """For a command. The path's ending gives the format."""
    save(out, _named(plots, name).file(out.suffix.lower().removeprefix(".")))
    print(f"Wrote {out}.")


def _named(plots: Iterable[Plot], name: str) -> Plot:
    known = {plot.name: plot for plot in plots}
    if name not in known:
        raise InputError(f"There is no plot {name!r}. The plots are: {listed(list(known)) or 'none'}.")
    return known[name]
