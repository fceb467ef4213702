"""Renaming and deleting one field of all of a benchmark's items."""

from functools import partial

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.events import Effect, FieldDeleted, FieldRenamed, consequences
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.item_fields import check_split_stays, filled_counts, store_fields
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.texts import each_item_fields
from evalhub.common.wording import counted, listed
from evalhub.readers.names import checked_name
from evalhub.readers.schemas import ITEMS, plain_name
from metrics.errors import InputError


def _checked_counts(benchmark: Benchmark, field: str) -> dict[str, int]:
    counts = filled_counts(benchmark)
    if field not in counts:
        raise InputError(f"The items have no field {field!r}. They have: {listed(list(counts)) or 'none'}.")
    return counts


def _setting(benchmark: Benchmark, sentence: str, **values: str) -> Effect:
    return Effect(sentence, partial(Benchmark.objects.filter(pk=benchmark.pk).update, **values))


def plan_field_rename(access: Access, field: str, *, name: str) -> Correction:
    """The settings, columns and campaigns that name the field follow it."""
    benchmark = access.benchmark
    others = _checked_counts(benchmark, field).keys() - {field}
    name = checked_name(name, "name", f"The field {field}")
    correction = Correction(f"the field {field}")
    if name == field:
        return correction
    if plain_name(name) in {plain_name(other) for other in others}:
        raise InputError(f"The items already have a field {name!r}, or one that is spelled nearly so.")
    if ITEMS.knows(name) or "=" in name:
        raise InputError("A field's name cannot hold =, or be one for ids, sources, keywords or references.")

    def rename() -> None:
        renamed = [
            (position, {(name if key == field else key): value for key, value in fields.items()})
            for position, fields in enumerate(each_item_fields(benchmark))
            if field in fields
        ]
        store_fields(benchmark, renamed)

    effects = [Effect(f"The field {field} becomes {name}. Files that correct it must use the new name.", rename)]
    if benchmark.document_field == field:
        effects.append(_setting(benchmark, "It stays the document field.", document_field=name))
    if benchmark.split_field == field:
        effects.append(_setting(benchmark, "", split_field=name))
    rule_field, equals, value = benchmark.private_items.partition("=")
    if equals and rule_field.strip() == field:
        rule = f"{name}={value}"
        effects.append(_setting(benchmark, f"The same items stay private, as {rule}.", private_items=rule))
    correction.effects = effects + consequences(access, FieldRenamed(field, name))
    return correction


def plan_field_deletion(access: Access, field: str) -> Correction:
    """It is refused while the private items rest on the field."""
    benchmark = access.benchmark
    filled = _checked_counts(benchmark, field)[field]
    check_split_stays(benchmark, {field: [None] * benchmark.item_count})

    def delete() -> None:
        remaining = [
            (position, {key: value for key, value in fields.items() if key != field})
            for position, fields in enumerate(each_item_fields(benchmark))
            if field in fields
        ]
        store_fields(benchmark, remaining)

    effects = [Effect(f"The field {field}, with its values for {counted(filled, 'item')}.", delete)]
    if benchmark.document_field == field:
        sentence = "It is the document field. Intervals and tests then resample single items."
        effects.append(_setting(benchmark, sentence, document_field=""))
    return Correction(f"the field {field}", effects + consequences(access, FieldDeleted(field)))
