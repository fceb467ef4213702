"""`evalhub train`, and the commands that look at a trained model."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console
from evalhub.common.console import commands
from evalhub.training.train_command import KindCommands
from metrics.errors import InputError

if TYPE_CHECKING:
    from generators.time_control.trajectories import Trajectories, Trajectory

Model = Annotated[str, Option(help="The folder that `evalhub train` wrote.")]

commands.add_typer(
    Typer(cls=KindCommands, no_args_is_help=True, rich_markup_mode=None),
    name="train",
    help="Train a model that a metric or a generator can use.",
)


@commands.command("held-out")
def held_out(
    file: Annotated[Path, Argument(help="The documents that the model was trained on.")],
    model: Model,
    task: Annotated[
        Literal["document", "continuation", "infilling"], Option(help="The generation task that the items are for.")
    ] = "document",
) -> None:
    """Print the documents that a model has not seen, as JSON Lines for `evalhub add benchmark --items`."""
    from evalhub.readers.long_texts import read_long_texts
    from generators.time_control.collection import Collection
    from metrics.neural.checkpoints import resolve
    from metrics.neural.trained import training_of

    checkpoint = resolve(model)
    training = training_of(checkpoint)
    refusal = InputError(f"The model {checkpoint.name!r} was not trained on the documents of {file.name}.")
    if "documents" not in training:
        raise refusal
    collection = Collection(read_long_texts(file), training["report"]["options"]["held_out"])
    if collection.digest != training["documents"]:
        raise refusal
    for item in collection.items(task):
        print(json.dumps(item))


@commands.command()
def losses(
    name: console.Name,
    model: Annotated[str, Argument(help="A model that was trained on documents in this benchmark.")],
    out: Annotated[Path, Option(help="Write the plot to this .svg, .png or .pdf file.")],
    plot: Annotated[Literal["encoder", "decoder"], Option(help="The stage whose loss is plotted.")] = "decoder",
) -> None:
    """Plot a trained model's loss by step."""
    benchmark = open_benchmark(name)
    from evalhub.common.plots.downloads import save_plot
    from evalhub.training.corrections import MODELS
    from evalhub.training.plots import loss_plots

    save_plot(loss_plots(MODELS.find(benchmark, model).curves), plot, out)


@commands.command()
def trajectory(
    files: Annotated[list[Path], Argument(help="A document in plain text, or two to align.")],
    model: Model,
    out: Annotated[
        Path | None, Option(help="Write the trajectory or the alignment to this .svg, .png or .pdf file.")
    ] = None,
    view: Annotated[
        Literal["progress", "detour"], Option(help="Look towards the usual end, or along the widest detour.")
    ] = "progress",
    as_json: console.AsJson = False,
) -> None:
    """Show a document's path through Time Control's latent space, beside the band of its bridge."""
    from evalhub.common.plots import PLOT_FORMATS
    from evalhub.common.tables import save
    from evalhub.readers import read_document
    from evalhub.training.plots import alignment_plot, trajectory_plot
    from generators.time_control.trajectories import trajectories
    from metrics.neural.checkpoints import resolve

    format_name = out.suffix.lower().removeprefix(".") if out else ""
    if out and format_name not in PLOT_FORMATS:
        raise InputError("--out takes an .svg, .png or .pdf file.")
    result = trajectories(resolve(model), [read_document(file) for file in files])
    first, *others = result["documents"]
    if out:
        plot = alignment_plot(result) if others else trajectory_plot(first, view)
        save(out, plot.file(format_name))
    if as_json:
        console.print_json(result)
    elif others:
        _print_alignment(result)
    else:
        _print_path(first, view)


def _print_alignment(result: "Trajectories") -> None:
    first, second = (document["sentences"] for document in result["documents"])
    for a, b in result["alignment"]:
        print(f"{a + 1:>4} {first[a]}\n{b + 1:>4} {second[b]}\n")


def _print_path(document: "Trajectory", view_name: str) -> None:
    view = document["views"][view_name]
    for sentence, value, low, high in zip(
        document["sentences"], view["values"], view["low"], view["high"], strict=True
    ):
        print(f"{value:6.2f} [{low:6.2f}, {high:6.2f}]  {sentence}")
    print(f"Bridge coherence: {document['coherence']:.3f}")
