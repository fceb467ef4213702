from typing import Annotated, Literal

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common.console import Name, add_commands, commands, site


@add_commands.command("token")
def add_token(
    username: Annotated[str, Argument()], label: Annotated[str, Option(help="What the token is for.")] = "command line"
) -> None:
    """Print a new API token for an account."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.accounts.tokens import create_token
    from evalhub.benchmarks.members import find_user

    print(create_token(find_user(username), label[:100]))


@commands.command()
def invite(
    name: Name,
    role: Literal["owner", "member", "submitter", "rater"] = "member",
    count: Annotated[int, Option(min=1, max=1000, help="Each link admits one person.")] = 1,
    revoke: Annotated[str, Option(metavar="LINK", help="Instead, make this unused link stop working.")] = "",
) -> None:
    """Print invitation links, which work for seven days."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.invitations import invitation_path, revoke_link

    if revoke:
        revoke_link(benchmark, revoke)
        print("The link no longer works.")
    else:
        print(*(site() + invitation_path(benchmark, role) for _ in range(count)), sep="\n")


@commands.command()
def reset_password(username: Annotated[str, Argument()]) -> None:
    """Print a link with which an account's holder sets a new password."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.accounts.passwords import reset_path
    from evalhub.benchmarks.members import find_user

    print(site() + reset_path(find_user(username)))
