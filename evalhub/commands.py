from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from evalhub.console import AsJson, assignments, comma_separated, commands, print_json, progress_display, train_commands
from evalhub.figures import shown
from evalhub.jobs.queues import JOBS_AT_ONCE


@commands.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free port.")] = 8000,
    demo: Annotated[bool, Option(help="Load the demo benchmark into an empty instance.")] = True,
    workers: Annotated[bool, Option(help="Without them, run `evalhub worker` elsewhere.")] = True,
) -> None:
    """Run the web server and the workers."""
    from evalhub.server import run_server

    run_server(host, port, demo=demo, queues=list(JOBS_AT_ONCE) * workers)


@commands.command()
def worker(queues: Annotated[str, Option(help="Comma-separated.")] = ",".join(JOBS_AT_ONCE)) -> None:
    """Run a Celery worker for each queue."""
    from evalhub.home import start_django
    from evalhub.processes import supervise, workers

    names = comma_separated(queues)
    if not names or set(names) - JOBS_AT_ONCE.keys():
        raise BadParameter(f"The queues are {', '.join(JOBS_AT_ONCE)}.")
    start_django()
    from evalhub.jobs.worker import run_worker

    if len(names) > 1:
        supervise(workers(names))
    else:
        run_worker(names[0])


def _add_training(kind: str, summary: str, file_help: str, use: str) -> None:
    def train_model(
        file: Path = Argument(help=file_help),  # noqa: B008
        out: Path = Option(help="A new folder for the model."),  # noqa: B008
        settings: Annotated[list[str] | None, Option("--set", help="An option, such as epochs=2.")] = None,
        as_json: AsJson = False,
    ) -> None:
        from evalhub.training import train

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


@commands.command("compile")
def compile_kernels() -> None:
    """Compile the metrics' kernels now, instead of on first use."""
    from metrics.warm_up import warm_up

    warm_up()
