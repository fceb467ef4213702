from typing import Annotated

from typer import Argument, Option

from evalhub.console import add_commands


@add_commands.command("token")
def add_token(
    username: Annotated[str, Argument()], label: Annotated[str, Option(help="What the token is for.")] = "command line"
) -> None:
    """Print a new API token for an account."""
    from evalhub.home import start_django

    start_django()
    from evalhub.accounts.members import find_user
    from evalhub.accounts.tokens import create_token

    print(create_token(find_user(username), label[:100]))
