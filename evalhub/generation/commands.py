from pathlib import Path
from typing import Annotated, Any

from typer import Option

from evalhub.benchmarks.uploads.commands import open_benchmark
from evalhub.common import console
from evalhub.common.console import assignments, comma_separated, commands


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
    from evalhub.generation.kinds import generating_kind
    from evalhub.generation.runs import start_runs, swept
    from evalhub.generation.waiting import finish_runs

    values: dict[str, Any] = assignments(settings or ())
    variants = swept({option: comma_separated(each) for option, each in assignments(sweep or ()).items()})
    if topics:
        from evalhub.readers.topics import read_topics

        values, by_topic = {"task": "topic"} | values, read_topics(topics).items()
        variants = {
            f"{a} {b}": own | {"topic.words": ",".join(words)} for a, words in by_topic for b, own in variants.items()
        }
    if dry_run:
        shown = generating_kind(benchmark).full_settings(benchmark, generator, values)
        print(console.table(["Option", "Value"], [[key, repr(value)] for key, value in shown.items()], labels=2))
        return
    options: dict[str, Any] = {"system": system, "limit": limit, "seed": seed, "new_version": new_version}
    runs = finish_runs(start_runs(benchmark, generator, values, variants=variants, by_operator=True, **options))
    if as_json:
        console.print_json({"runs": [RunOut.from_orm(run).model_dump(mode="json") for run in runs]})
    else:
        print(*(f"Stored {run.system}." for run in runs), sep="\n")
