"""The commands for a text benchmark's references and item fields."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evalhub.benchmarks.uploads.commands import Files, open_benchmark, run_upload
from evalhub.benchmarks.uploads.mapping_options import Conditions, Fills, Maps, parse_mapping
from evalhub.common import console
from evalhub.common.console import add_commands


@add_commands.command("references")
def add_references(
    name: console.Name,
    files: Files,
    replace: Annotated[bool, Option("--replace", help="Make these the only reference sets.")] = False,
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    dry_run: console.DryRun = False,
) -> None:
    """Add or correct references, and score the systems again."""
    benchmark = open_benchmark(name)
    from evalhub.kinds.text.add_references import plan_references

    mapping = parse_mapping(maps, fills, where)
    run_upload(benchmark, lambda: plan_references(benchmark, files, replace=replace, mapping=mapping), dry_run)


@add_commands.command("fields")
def add_fields(
    name: console.Name,
    file: Annotated[Path, Argument(metavar="FILE", help="Read this table, which has id and a column for each field.")],
    columns: Annotated[str, Option(help="For a file without a header, name its columns, as in domain,doc.")] = "",
    replace: Annotated[bool, Option("--replace", help="Correct stored values where the file has others.")] = False,
    maps: Maps = None,
    fills: Fills = None,
    where: Conditions = None,
    dry_run: console.DryRun = False,
) -> None:
    """Add fields to the items, such as their domain and document, or correct them."""
    benchmark = open_benchmark(name)
    from evalhub.kinds.text.add_fields import plan_fields

    mapping = parse_mapping(maps, fills, where)
    run_upload(
        benchmark, lambda: plan_fields(benchmark, file, columns=columns, replace=replace, mapping=mapping), dry_run
    )


@add_commands.command("reference-system")
def add_reference_system(
    name: console.Name,
    set_name: Annotated[str, Argument(metavar="SET", help="Name one of the benchmark's reference sets.")],
    dry_run: console.DryRun = False,
) -> None:
    """Let a reference set stand as a system, so that people can rate it blind."""
    benchmark = open_benchmark(name)
    from evalhub.kinds.text.add_outputs import plan_reference_system

    run_upload(benchmark, lambda: plan_reference_system(benchmark, set_name), dry_run)


@console.commands.command()
def documents(
    name: console.Name, field: Annotated[str, Argument(help='Name an item field, or give "" for none.')]
) -> None:
    """Say which field names an item's document, so that intervals and tests resample whole documents."""
    benchmark = open_benchmark(name)
    from evalhub.benchmarks.changes import change_settings

    change_settings(benchmark, document_field=field)
    print(f"{name} is resampled by {field or 'item'}.")
