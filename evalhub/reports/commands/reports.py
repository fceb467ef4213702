"""The command that each report gets from its entry."""

from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from pydantic.fields import FieldInfo
from typer import Option

from evalhub.common.console import AsJson, Name, commands
from evalhub.reports.commands.terminal import Out, open_board, show
from evalhub.reports.options import REPORTS
from evalhub.reports.options.base import Entry


def _add_command(report_name: str, entry: Entry) -> None:
    def run(name: str, as_json: bool, out: Path | None, **values: object) -> None:
        board = open_board(name, entry.kind)
        from evalhub.reports.board_report import build_report

        show(build_report(report_name, board, values), as_json=as_json, out=out)

    # Typer takes the options from the function's signature and its annotations.
    parameters = [
        Parameter("name", Parameter.KEYWORD_ONLY, annotation=Name),
        *(_option_for(name, field) for name, field in entry.options.model_fields.items()),
        Parameter("as_json", Parameter.KEYWORD_ONLY, annotation=AsJson, default=False),
        Parameter("out", Parameter.KEYWORD_ONLY, annotation=Out, default=None),
    ]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    register = commands.command(entry.command, help=entry.summary)
    register(run)


def _option_for(name: str, field: FieldInfo) -> Parameter:
    """An option that is not given stays None, so that the report's own default applies."""
    shown_default = str(field.default) if field.default else False
    option = Option(help=field.description, show_default=shown_default)
    value_type: Any = field.annotation
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=Annotated[value_type | None, option], default=None)


for _name, _entry in REPORTS.items():
    _add_command(_name, _entry)
