"""`--help` explains every option and argument."""

from importlib import import_module

from typer.main import get_command

from evalhub.common.console import commands
from evalhub.site.installed import COMMAND_MODULES


def leaves(command, path="evalhub"):
    if not hasattr(command, "commands"):
        yield path, command
        return
    for name, subcommand in command.commands.items():
        yield from leaves(subcommand, f"{path} {name}")


def test_every_command_option_and_argument_has_help():
    for module in COMMAND_MODULES:
        import_module(module)
    found = dict(leaves(get_command(commands)))
    assert {"evalhub score", "evalhub add outputs"} <= found.keys()

    unexplained = [path for path, command in found.items() if not command.help]
    for path, command in found.items():
        unexplained += [f"{path} {parameter.opts[0]}" for parameter in command.params if not parameter.help]
    assert not unexplained, "\n".join(unexplained)
