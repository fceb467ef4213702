from typing import Annotated

from typer import Option

from evalhub.console import comma_separated, commands


@commands.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free port.")] = 8000,
    demo: Annotated[bool, Option(help="Load the demo benchmark into an empty instance.")] = True,
) -> None:
    """Run the web server and a worker."""
    from evalhub.server import run_server

    run_server(host, port, demo=demo)


@commands.command()
def worker(queues: Annotated[str, Option(help="Comma-separated.")] = "default") -> None:
    """Run a Celery worker."""
    from evalhub.home import start_django

    start_django()
    from evalhub.jobs.worker import run_worker

    run_worker(comma_separated(queues))


@commands.command("compile")
def compile_kernels() -> None:
    """Compile the metrics' kernels now, instead of on first use."""
    from metrics.warm_up import warm_up

    warm_up()
