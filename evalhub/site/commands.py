"""The commands that run the server and its workers, and those that describe the installation."""

from typing import Annotated

from typer import BadParameter, Option

from evalhub.common import console
from evalhub.common.console import comma_separated, commands
from evalhub.jobs.queues import JOBS_AT_ONCE


@commands.command()
def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")] = 8000,
    demo: Annotated[bool, Option(help="Load the demo benchmark into an empty instance.")] = True,
    workers: Annotated[bool, Option(help="Also run the workers. Without them, run `evalhub worker` elsewhere.")] = True,
) -> None:
    """Run the web server and the workers."""
    from evalhub.site.server import run_server

    queues = list(JOBS_AT_ONCE) if workers else []
    run_server(host, port, demo=demo, queues=queues)


@commands.command()
def worker(
    queues: Annotated[str, Option(help="The queues to work on, separated by commas.")] = ",".join(JOBS_AT_ONCE),
) -> None:
    """Run a Celery worker for each queue."""
    from evalhub.common.home import start_django
    from evalhub.site.processes import supervise, workers

    names = comma_separated(queues)
    if not names or set(names) - JOBS_AT_ONCE.keys():
        raise BadParameter(f"The queues are {', '.join(JOBS_AT_ONCE)}.")
    start_django()
    from evalhub.jobs.worker import run_worker

    if len(names) > 1:
        supervise(workers(names))
    else:
        run_worker(names[0])


@commands.command("compile")
def compile_kernels() -> None:
    """Compile the metrics' kernels now, instead of on first use."""
    from metrics.warm_up import warm_up

    warm_up()


@commands.command("generators")
def list_generators(as_json: console.AsJson = False) -> None:
    """List the generators, constraints, tasks and helper models, with their options."""
    from evalhub.site.catalogue import describe_generators, reference_text

    if as_json:
        console.print_json(describe_generators())
    else:
        print(reference_text())
