"""The commands for tokens, invitations and passwords."""

from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common.console import Name, add_commands, commands, site

Username = Annotated[str, Argument(help="This is the account's name.")]
_LONGEST_LABEL = 100


@add_commands.command("token")
def add_token(
    username: Username, label: Annotated[str, Option(help="Say what the token is for.")] = "command line"
) -> None:
    """Print a new API token for an account."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.accounts.tokens import create_token
    from evalhub.benchmarks.members import find_user

    print(create_token(find_user(username), label[:_LONGEST_LABEL]))


@commands.command()
def invite(
    name: Name,
    role: Annotated[
        Literal["owner", "member", "submitter", "rater"], Option(help="Whoever follows a link gets this role.")
    ] = "member",
    count: Annotated[int, Option(min=1, max=1000, help="Print so many links. Each admits one person.")] = 1,
    revoke: Annotated[str, Option(metavar="LINK", help="Instead, make this unused link stop working.")] = "",
) -> None:
    """Print invitation links, which work for seven days."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.invitations import invitation_path, revoke_link

    if revoke:
        revoke_link(benchmark, revoke)
        print("The link no longer works.")
    else:
        for _ in range(count):
            print(site() + invitation_path(benchmark, role))


@commands.command()
def reset_password(username: Username) -> None:
    """Print a link with which an account's holder sets a new password."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.accounts.passwords import reset_path
    from evalhub.benchmarks.members import find_user

    print(site() + reset_path(find_user(username)))
