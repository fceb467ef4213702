import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console
from evalhub.common.console import (
    AsJson,
    assignments,
    commands,
    print_json,
    progress_display,
    train_commands,
)
from evalhub.common.figures import shown
from metrics.errors import InputError

Model = Annotated[str, Option(help="A folder from `evalhub train`.")]


@commands.command("held-out")
def held_out(
    file: Annotated[Path, Argument(help="The documents that the model was trained on.")],
    model: Model,
    task: Literal["document", "continuation", "infilling"] = "document",
) -> None:
    """Print the documents that a model has not seen, as JSON Lines for `evalhub add benchmark --items`."""
    from evalhub.readers.long_texts import read_long_texts
    from generators.time_control.collection import Collection
    from metrics.neural.checkpoints import resolve
    from metrics.neural.trained import training_of

    facts = training_of(checkpoint := resolve(model))
    collection = "documents" in facts and Collection(read_long_texts(file), facts["report"]["options"]["held_out"])
    if not collection or collection.digest != facts["documents"]:
        raise InputError(f"The model {checkpoint.name!r} was not trained on the documents of {file.name}.")
    print(*map(json.dumps, collection.items(task)), sep="\n")


@commands.command()
def losses(
    name: console.Name,
    model: Annotated[str, Argument(help="A model that was trained in this benchmark.")],
    out: Annotated[Path, Option(help="An .svg, .png or .pdf file.")],
    plot: Literal["encoder", "decoder"] = "decoder",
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
    out: Annotated[Path | None, Option(help="An .svg, .png or .pdf of the trajectory or the alignment.")] = None,
    view: Literal["progress", "detour"] = "progress",
    as_json: console.AsJson = False,
) -> None:
    """Show a document's path through Time Control's latent space, beside the band of its bridge."""
    from evalhub.common.plots import PLOT_FORMATS
    from evalhub.readers import read_document
    from generators.time_control.trajectories import trajectories
    from metrics.neural.checkpoints import resolve

    format_name = out.suffix.lower().removeprefix(".") if out else ""
    if out and format_name not in PLOT_FORMATS:
        raise InputError("--out takes an .svg, .png or .pdf file.")
    result = trajectories(resolve(model), list(map(read_document, files)))
    first, *others = result["documents"]
    if out:
        from evalhub.common.tables import save
        from evalhub.training.plots import alignment_plot, trajectory_plot

        plot = alignment_plot(result) if others else trajectory_plot(first, view)
        save(out, plot.file(format_name))
    if as_json:
        console.print_json(result)
    elif others:
        for a, b in result["alignment"]:
            print(f"{a + 1:>4} {first['sentences'][a]}\n{b + 1:>4} {others[0]['sentences'][b]}\n")
    else:
        rows = zip(first["sentences"], *first["views"][view].values(), strict=True)
        print(*(f"{value:6.2f} [{low:6.2f}, {high:6.2f}]  {text}" for text, value, low, high in rows), sep="\n")
        print(f"Bridge coherence: {first['coherence']:.3f}")


def _add_training(kind: str, summary: str, file_help: str, use: str) -> None:
    def train_model(
        file: Path = Argument(help=file_help),  # noqa: B008
        out: Path = Option(help="A new folder for the model."),  # noqa: B008
        settings: Annotated[list[str] | None, Option("--set", help="An option, such as epochs=2.")] = None,
        as_json: AsJson = False,
    ) -> None:
        from evalhub.training.files import train

        with progress_display() as show:
            report = train(kind, file, out, assignments(settings or ()), show)
        if as_json:
            print_json(report)
        else:
            held_out = ", ".join(f"{name} {shown(value, 3)}" for name, value in report["held_out"].items())
            print(f"On {report['examples']['held_out']:,} held-out texts: {held_out}.")
            if short := report["examples"].get("too_short"):
                print(f"Left out, with under three sentences: {short:,}.")
            print(f"Use it with {use}={out}")

    train_commands.command(kind, help=summary)(train_model)


_LABELLED, _TEXTS = "A table with text, and a label or score.", "One text a line, or a table with text."
_add_training(
    "classifier",
    "Fine-tune a classifier, or a regressor if the labels are numbers.",
    _LABELLED,
    "--metrics classifier --set classifier.model",
)
_add_training("discriminator", "Train FUDGE's prefix discriminator.", _LABELLED, "--set discriminator_model")
_add_training("reverse-lm", "Fine-tune a right-to-left language model.", _TEXTS, "--set reverse_model")
_add_training(
    "paraphraser", "Fine-tune STRAP's paraphraser.", "A table with source and reference.", "--set paraphrase_model"
)
_add_training("inverse-paraphraser", "Fine-tune STRAP's model of one style.", _TEXTS, "--set model")
_DOCUMENTS = "Documents, as sentence lists, dialogues or plain text."
_add_training("time-control", "Train Time Control. The same command resumes it.", _DOCUMENTS, "--set model")
_add_training("document-lm", "Fine-tune Time Control's decoder without latents.", _DOCUMENTS, "--set model")
_add_training("ilm", "Fine-tune a model that fills in missing sentences.", _DOCUMENTS, "--set model")
