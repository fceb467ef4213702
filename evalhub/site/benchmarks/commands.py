"""The commands that create a benchmark, add and withdraw systems, and set a shared task's rules."""

from typing import Annotated

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import Files, open_benchmark, run_upload
from evalhub.benchmarks.uploads.mapping_options import Conditions, Fills, Maps, parse_mapping
from evalhub.common import console
from evalhub.common.console import add_commands
from metrics.errors import InputError


@add_commands.command("benchmark")
def add_benchmark(
    name: console.Name,
    items: console.ItemsFile = None,
    refs: console.ReferenceFiles = None,
    sources: console.SourcesFile = None,
    test_set: Annotated[str, Option(help="Use a test set that sacrebleu downloads, such as wmt23:en-de.")] = "",
    graph: console.GraphFile = None,
    labels: console.LabelsFile = None,
    seed: Annotated[int, Option(help="The seed decides which of a graph's edges are held out.")] = 0,
    language: console.Language = "",
    task: console.Task = "general",
    metrics: console.MetricNames = "",
    settings: console.Settings = None,
    description: Annotated[str, Option(help="It is shown under the benchmark's name.")] = "",
    public: console.Public = False,
    hide_references: Annotated[bool, Option("--hide-references", help="Show references only to members.")] = False,
    owner: console.Owner = "",
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    dry_run: console.DryRun = False,
) -> None:
    """Create a benchmark from its items, or from a graph."""
    from evalhub.common.home import start_django

    start_django()
    from evalhub.benchmarks.members import find_user
    from evalhub.site.benchmarks.creation import plan_benchmark

    mapping = parse_mapping(maps, fills, where)
    run_upload(
        None,
        lambda: plan_benchmark(
            name,
            items=items,
            refs=refs or (),
            sources=sources,
            test_set=test_set,
            graph=graph,
            labels=labels,
            seed=seed,
            language=language,
            task=task,
            metrics=console.comma_separated(metrics),
            settings=settings or (),
            description=description,
            public=public,
            hide_references=hide_references,
            owner=find_user(owner) if owner else None,
            by_operator=True,
            mapping=mapping,
        ),
        dry_run,
    )


@add_commands.command("outputs")
def add_outputs(
    name: console.Name,
    files: Files,
    system: Annotated[str, Option(help="The system gets this name, in place of its file's.")] = "",
    description: Annotated[str, Option(help="Describe the system in a sentence or two.")] = "",
    new_version: Annotated[
        bool, Option("--new-version", help="If a name is taken by other outputs, store its next version.")
    ] = False,
    partial: console.Partial = False,
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    dry_run: console.DryRun = False,
) -> None:
    """Store systems' outputs and score them."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.add_outputs import plan_outputs

    mapping = parse_mapping(maps, fills, where)
    run_upload(
        benchmark,
        lambda: plan_outputs(
            benchmark,
            files,
            system=system,
            description=description,
            new_version=new_version,
            partial=partial,
            mapping=mapping,
        ),
        dry_run,
    )


@console.commands.command()
def task(
    name: console.Name,
    deadline: Annotated[
        str | None, Option(help='Give a last day, or a time such as "2027-06-30 18:00", in UTC by default.')
    ] = None,
    quota: Annotated[str | None, Option(help="Each submitter may upload so many systems.")] = None,
    private_items: Annotated[
        str | None, Option(help="Give a share or a field's value, as in 70% or split=test.")
    ] = None,
    revealed: Annotated[
        bool | None,
        Option("--reveal/--conceal", help="Show everyone the private scores, which closes submissions; or hide them."),
    ] = None,
) -> None:
    """Show or set a shared task's rules. An empty value removes one."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.changes import change_settings
    from evalhub.benchmarks.forms import TaskForm

    given = {"deadline": deadline, "quota": quota, "private_items": private_items}
    form = TaskForm(given)
    for field, errors in form.errors.items():
        raise InputError(f"{field}: {errors[0]}")
    changes = {field: form.cleaned_data[field] for field, value in given.items() if value is not None}
    if revealed is not None:
        changes["revealed"] = revealed
    change_settings(benchmark, **changes)
    for field in [*given, "revealed"]:
        value = getattr(benchmark, field)
        print(f"{field}: {'none' if value in (None, '') else value}")
    print(benchmark.closure or "Submissions are open.")


@console.commands.command()
def withdraw(
    name: console.Name,
    system: Annotated[str, Argument(help="Name the system, as NAME@v2 if it has several versions.")],
    restore: Annotated[bool, Option("--restore", help="Bring it back.")] = False,
) -> None:
    """Take a system out of the reports. Its outputs, scores and ratings are kept."""
    benchmark = open_benchmark(name, "any")
    from evalhub.benchmarks.changes import set_withdrawn
    from evalhub.benchmarks.texts import SystemFinder
    from evalhub.jobs.waiting import score_here

    chosen = SystemFinder(benchmark).find(system)
    score_here(set_withdrawn(benchmark, chosen.pk, withdrawn=not restore))
    print(f"{'Restored' if restore else 'Withdrew'} {chosen}.")
