"""`evalhub train KIND`, into a folder or into a benchmark."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Argument, Option, Typer
from typer.core import TyperGroup
from typer.main import get_command

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common.console import AsJson, assignments, print_json, progress_display
from evalhub.common.figures import shown
from metrics.errors import InputError

if TYPE_CHECKING:
    from evalhub.training.kinds import AnyKind
    from evalhub.training.kinds.base import Report, Use


class KindCommands(TyperGroup):
    """A command for each kind of training. They are made on demand, so that no other command waits for `generators`."""

    def list_commands(self, ctx: Any) -> list[str]:
        from evalhub.training.kinds import KINDS

        return list(KINDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        from evalhub.training.kinds import find_kind

        return get_command(_command_for(find_kind(cmd_name)))


class _Trained(NamedTuple):
    report: "Report"
    # Lines that say how to use the model.
    advice: list[str]


def _command_for(kind: "AnyKind") -> Typer:
    command = Typer(add_completion=False, rich_markup_mode=None)

    @command.command(kind.name, help=kind.summary)
    def train_model(
        file: Annotated[Path, Argument(help=kind.file_help)],
        out: Annotated[Path | None, Option(help="Write the model to this new folder.")] = None,
        benchmark: Annotated[str, Option(help="Or store the model in this benchmark, as its Train page does.")] = "",
        name: Annotated[str, Option(help="The name that the model has in that benchmark.")] = "",
        settings: Annotated[
            list[str] | None, Option("--set", help="Set an option, such as seed=2. `evalhub generators` lists them.")
        ] = None,
        as_json: AsJson = False,
    ) -> None:
        values = assignments(settings or ())
        if out and not benchmark and not name:
            trained = _train_into_folder(kind, file, out, values)
        elif benchmark and name and not out:
            trained = _train_into_benchmark(kind, file, benchmark, name, values)
        else:
            raise InputError("Give either --out FOLDER, or --benchmark NAME and --name MODEL.")
        if as_json:
            print_json(trained.report)
        else:
            _print_summary(trained)

    return command


def _train_into_folder(kind: "AnyKind", file: Path, out: Path, settings: dict[str, str]) -> _Trained:
    from evalhub.training.files import train

    with progress_display() as show:
        report = train(kind.name, file, out, settings, show)
    use = kind.uses(report, kind.parse(settings))[0]
    if use.role == "metric":
        return _Trained(report, [f"Use it with --metrics {use.name} --set {use.name}.{use.option}={out}"])
    return _Trained(report, [f"Use it with --set {use.option}={out}"])


def _train_into_benchmark(
    kind: "AnyKind", file: Path, benchmark_name: str, name: str, settings: dict[str, str]
) -> _Trained:
    benchmark = open_benchmark(benchmark_name)
    from evalhub.jobs.waiting import finish_here
    from evalhub.training.trainings import start_training

    training = start_training(benchmark, name, kind.name, file, settings, by_operator=True)
    assert training.job
    finish_here([training.job])
    training.refresh_from_db(fields=["report", "curves"])

    # With its curves, the report is as that of a training into a folder.
    report = training.finished_report
    if training.curves:
        report["curves"] = training.curves
    commands = [_command_line(use, benchmark.name, name) for use in kind.uses(report, kind.parse(training.settings))]
    return _Trained(report, [f"Stored {name}. Use it with", *(f"  {line}" for line in commands)])


def _command_line(use: "Use", benchmark: str, model: str) -> str:
    if use.role == "metric":
        words = ["evalhub", "add", "metric", benchmark, use.name]
        prefix = f"{use.name}."
    else:
        words = ["evalhub", "generate", benchmark, "--generator", use.name]
        prefix = ""
    for option, value in use.settings_for(model).items():
        words += ["--set", f"{prefix}{option}={value}"]
    return shlex.join(words)


def _print_summary(trained: _Trained) -> None:
    examples = trained.report["examples"]
    figures = ", ".join(f"{name} {shown(value, 3)}" for name, value in trained.report["held_out"].items())
    print(f"On {examples['held_out']:,} held-out texts: {figures}.")
    if examples.get("too_short"):
        print(f"Left out, with under three sentences: {examples['too_short']:,}.")
    print(*trained.advice, sep="\n")
