"""The command that runs a generator."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console
from evalhub.common.console import assignments, comma_separated, commands


@commands.command()
def generate(
    name: console.Name,
    generator: Annotated[str, Option(help="Run this generator. `evalhub generators` lists them.")],
    system: Annotated[str, Option(help="The system gets this name, or by default the generator's.")] = "",
    settings: Annotated[
        list[str] | None, Option("--set", help="Set an option, as in task=formality or top_p=0.9.")
    ] = None,
    sweep: Annotated[list[str] | None, Option(help="Make a system for each value, as in top_p=0.5,0.9.")] = None,
    topics: Annotated[
        Path | None, Option(help="Make a system for each topic in this table of topic and words.")
    ] = None,
    limit: Annotated[int | None, Option(help="Write outputs for only the first so many items.")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same outputs.")] = 0,
    new_version: Annotated[
        bool, Option("--new-version", help="If the system's name is taken, make its next version.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show every setting, and run nothing.")] = False,
    as_json: console.AsJson = False,
) -> None:
    """Write a system's outputs, store and score them. The same command resumes a run that has stopped."""
    benchmark = open_benchmark(name, "any")
    from evalhub.generation.api import RunOut
    from evalhub.generation.kinds import generating_kind
    from evalhub.generation.runs import start_runs, swept
    from evalhub.generation.waiting import finish_runs

    values: dict[str, Any] = assignments(settings or ())
    swept_values = {option: comma_separated(text) for option, text in assignments(sweep or ()).items()}
    variants = swept(swept_values)
    if topics:
        values = {"task": "topic"} | values
        variants = _for_each_topic(variants, topics)
    if dry_run:
        shown = generating_kind(benchmark).full_settings(benchmark, generator, values)
        print(console.table(["Option", "Value"], [[key, repr(value)] for key, value in shown.items()], labels=2))
        return
    started = start_runs(
        benchmark,
        generator,
        values,
        system=system,
        variants=variants,
        limit=limit,
        seed=seed,
        new_version=new_version,
        by_operator=True,
    )
    runs = finish_runs(started)
    if as_json:
        console.print_json({"runs": [RunOut.from_orm(run).model_dump(mode="json") for run in runs]})
    else:
        for run in runs:
            print(f"Stored {run.system}.")


def _for_each_topic(variants: dict[str, dict[str, Any]], file: Path) -> dict[str, dict[str, Any]]:
    """Each variant's settings with each topic's words, by the end of the system's name."""
    from evalhub.readers.topics import read_topics

    combined = {}
    for topic, words in read_topics(file).items():
        for ending, settings in variants.items():
            combined[f"{topic} {ending}"] = settings | {"topic.words": ",".join(words)}
    return combined
