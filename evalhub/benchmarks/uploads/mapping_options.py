"""--map, --fill and --where, for every command that reads a user's table. It imports no Django."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from evalhub.readers import ColumnMapping

MAP_HELP = "Give a column its role, as in output=answer. The column may be a path, such as choices.0.text."
FILL_HELP = "Give every row one text, as in criterion=fluency. It also takes a layout, as in layout=reference-rows."
WHERE_HELP = "Read only the rows with this value, as in split=test."

Maps = Annotated[list[str] | None, Option("--map", metavar="ROLE=COLUMN", help=MAP_HELP)]
Fills = Annotated[list[str] | None, Option("--fill", metavar="ROLE=TEXT", help=FILL_HELP)]
Conditions = Annotated[list[str] | None, Option("--where", metavar="COLUMN=VALUE", help=WHERE_HELP)]


def parse_mapping(maps: list[str] | None, fills: list[str] | None, where: list[str] | None) -> "ColumnMapping":
    """What the three options say together."""
    # The readers load numpy, which `evalhub --help` should not wait for.
    from evalhub.readers import ColumnMapping

    return ColumnMapping.parse(maps or (), fills or (), where or ())
