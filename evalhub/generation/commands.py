from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from evalhub import console
from evalhub.benchmarks.upload_commands import open_benchmark
from evalhub.console import assignments, comma_separated, commands


@commands.command()
def generate(
    name: console.Name,
    generator: Annotated[str, Option(help="`evalhub generators` lists them.")],
    system: Annotated[str, Option(help="Default: the generator's name.")] = "",
    settings: Annotated[list[str] | None, Option("--set", help="Such as task=formality or top_p=0.9.")] = None,
    sweep: Annotated[list[str] | None, Option(help="Such as top_p=0.5,0.9: a system for each value.")] = None,
    topics: Annotated[Path | None, Option(help="A table of topic and words: a system for each topic.")] = None,
    limit: Annotated[int | None, Option(help="Only the first so many items.")] = None,
    seed: int = 0,
    new_version: Annotated[bool, Option("--new-version", help="If the system's name is taken.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show every setting, and run nothing.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Write a system's outputs, store and score them. The same command resumes a run that has stopped."""
    benchmark = open_benchmark(name, "any")
    from evalhub.generation.api import RunOut
    from evalhub.generation.runs import start_runs, swept, usual_task
    from evalhub.generation.waiting import finish_runs
    from generators.graphs.generators import graph_generator
    from generators.recipe import Recipe

    values: dict[str, Any] = assignments(settings or ())
    variants = swept({option: comma_separated(each) for option, each in assignments(sweep or ()).items()})
    if topics:
        from evalhub.benchmarks.readers.topics import read_topics

        values, by_topic = {"task": "topic"} | values, read_topics(topics).items()
        variants = {
            f"{a} {b}": own | {"topic.words": ",".join(words)} for a, words in by_topic for b, own in variants.items()
        }
    if dry_run:
        if benchmark.is_graph:
            shown = graph_generator(generator, values, benchmark.network.node_count).options.model_dump()
        else:
            shown = Recipe(generator, {"task": usual_task(benchmark)} | values).settings
        print(console.table(["Option", "Value"], [[key, repr(value)] for key, value in shown.items()], labels=2))
        return
    options: dict[str, Any] = {"system": system, "limit": limit, "seed": seed, "new_version": new_version}
    runs = finish_runs(start_runs(benchmark, generator, values, variants=variants, by_operator=True, **options))
    if as_json:
        console.print_json({"runs": [RunOut.from_orm(run).model_dump(mode="json") for run in runs]})
    else:
        print(*(f"Stored {run.system}." for run in runs), sep="\n")


@commands.command("generators")
def list_generators(as_json: console.AsJson = False) -> None:
    """List the generators, constraints, tasks and helper models, with their options."""
    from evalhub.generation.catalogue import describe_generators, reference_text

    if as_json:
        console.print_json(describe_generators())
    else:
        print(reference_text())


@commands.command()
def reproduce(
    data: Annotated[Path, Argument(help="The folder of public data that docs/generation-results.md describes.")],
    tables: Annotated[
        str,
        Option(help="Comma-separated. Time Control's are ordering, documents and infilling, and FlowGen's is graphs."),
    ] = "formality,abductive,keywords",
    items: Annotated[int, Option(min=2, help="How many items each table has.")] = 100,
    tuning: Annotated[bool, Option("--tuning", help="Use the items that are set aside for tuning.")] = False,
) -> None:
    """Rebuild the published tables as leaderboards. It trains what it needs, and resumes when run again."""
    from evalhub.home import start_django

    start_django()
    from evalhub.generation.reproduce.rebuild import rebuild

    for text in rebuild(data, comma_separated(tables), items, "tuning" if tuning else "test"):
        print(text, end="\n\n", flush=True)
