"""Adding fields to a benchmark's stored items, and correcting their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from evalhub.benchmarks.access import Access
from evalhub.benchmarks.corrections.events import Effect, FieldsChanged, consequences, run_actions, sentences_of
from evalhub.benchmarks.field_values import NO_VALUE, in_natural_order, value_label
from evalhub.benchmarks.item_fields import check_split_stays, has_value, store_fields
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.plans import PREVIEW_ROWS, Plan, excerpt
from evalhub.benchmarks.stored_keys import stored_columns
from evalhub.benchmarks.texts import each_item_fields, item_ids, item_sources
from evalhub.common.console import comma_separated
from evalhub.common.wording import counted, in_words, listed
from evalhub.readers import NO_MAPPING, ColumnMapping, read_fields
from evalhub.readers.item_documents import number_documents, usual_document_field
from evalhub.readers.names import likeness
from evalhub.scoring.field_options import columns_reading
from metrics.errors import InputError

_LONGEST_QUOTE = 60


@dataclass
class _Change:
    """One field before and after an upload, with a value for each item."""

    name: str
    is_new: bool
    old: list[Any]
    new: list[Any]
    # The positions of the items that get their first value, and of those that get another.
    filled: list[int]
    corrected: list[int]

    @classmethod
    def of(cls, name: str, given: dict[int, Any], stored: Sequence[dict[str, Any]]) -> "_Change":
        old = [fields.get(name) for fields in stored]
        is_new = not any(name in fields for fields in stored)
        change = cls(name, is_new, old, new=old.copy(), filled=[], corrected=[])
        for position, value in given.items():
            if not _is_same(old[position], value):
                change.new[position] = value
                if has_value(old[position]):
                    change.corrected.append(position)
                else:
                    change.filled.append(position)
        return change

    @property
    def summary(self) -> str:
        if self.is_new:
            return f"{self.name} is added to {counted(len(self.filled), 'item')}"
        counts = {"corrected": len(self.corrected), "added": len(self.filled)}
        parts = [f"{counted(count, 'value')} {what}" for what, count in counts.items() if count]
        return f"{self.name} has {in_words(parts)}"

    @property
    def values_note(self) -> str:
        labels = [label for label in in_natural_order(value_label(value) for value in self.new) if label != NO_VALUE]
        if not labels:
            return f"{self.name} then has no values."
        return f"{self.name} then has {counted(len(labels), 'value')}: {listed([excerpt(label) for label in labels])}."

    def preview_rows(self, ids: Sequence[str]) -> list[list[str]]:
        """Corrections come first, since only they lose anything."""
        positions = (self.corrected + self.filled)[:PREVIEW_ROWS]
        return [[self.name, ids[at], f"{_shown(self.old[at])} → {_shown(self.new[at])}"] for at in positions]


def _is_same(old: Any, new: Any) -> bool:
    """A file of another format may give 2023 as "2023". Two texts must be equal as they are written."""
    if isinstance(old, str) and isinstance(new, str) and has_value(old):
        return old == new
    return value_label(old) == value_label(new)


def _shown(value: Any) -> str:
    return excerpt(value_label(value))


def plan_fields(
    benchmark: Benchmark, file: Path, *, columns: str = "", replace: bool = False, mapping: ColumnMapping = NO_MAPPING
) -> Plan:
    """Add the file's columns to the items as fields. Only with `replace` may it change a stored value.

    `columns` has the comma-separated names for a file without a header.
    """
    ids = item_ids(benchmark)
    stored = list(each_item_fields(benchmark))
    read = read_fields(
        file,
        ids,
        sources=item_sources(benchmark),
        columns=stored_columns(benchmark),
        stored_names=sorted({name for fields in stored for name in fields}),
        header=comma_separated(columns),
        mapping=mapping,
    )
    found = [_Change.of(name, given, stored) for name, given in read.values.items()]
    changes = [change for change in found if change.filled or change.corrected]
    if not changes:
        return Plan("The file has no value that is not stored already. Nothing changes.", None, notes=read.notes)
    if not replace:
        _refuse_corrections(file, changes, ids)
    check_split_stays(benchmark, {change.name: change.new for change in changes})

    names = [change.name for change in changes]
    effects = [*_document_effects(benchmark, changes), *consequences(Access(benchmark), FieldsChanged(names))]

    def store() -> Benchmark:
        store_fields(benchmark, _changed_items(stored, changes).items())
        run_actions(effects)
        return benchmark

    warnings = [_gap_warning(change, ids) for change in changes]
    warnings += [_spelling_warning(change) for change in changes]
    return Plan(
        summary=f"The field {'; '.join(change.summary for change in changes)}.",
        store=store,
        header=["Field", "Id", "Change"],
        rows=[row for change in changes for row in change.preview_rows(ids)],
        notes=[*read.notes, *(change.values_note for change in changes), *sentences_of(effects)],
        warnings=[warning for warning in warnings if warning],
        columns_to_score=[column.pk for column in columns_reading(benchmark, names)],
    )


def _refuse_corrections(file: Path, changes: Sequence[_Change], ids: Sequence[str]) -> None:
    for change in changes:
        if change.corrected:
            at = change.corrected[0]
            raise InputError(
                f"{file.name}: {change.name!r} differs from what is stored for "
                f"{counted(len(change.corrected), 'item')}. The id {ids[at]!r} has {_shown(change.old[at])!r}, and "
                f"would get {_shown(change.new[at])!r}. To correct the values, choose to replace them. To keep both, "
                "rename the column."
            )


def _gap_warning(change: _Change, ids: Sequence[str]) -> str:
    lacking = [key for key, value in zip(ids, change.new, strict=True) if not has_value(value)]
    if not lacking:
        return ""
    return f"{change.name} has no value for {counted(len(lacking), 'item')} ({listed(lacking)})."


def _spelling_warning(change: _Change) -> str:
    """A slip such as "News" among "news" would split one domain or document in two."""
    first_spellings: dict[str, str] = {}
    for text in dict.fromkeys(value for value in change.new if isinstance(value, str) and has_value(value)):
        first = first_spellings.setdefault(likeness(text.strip()), text)
        if first != text:
            shown = [repr(each[:_LONGEST_QUOTE]) for each in (first, text)]
            return f"{change.name} has both {in_words(shown)}. If they are one value, spell them alike."
    return ""


def _changed_items(stored: Sequence[dict[str, Any]], changes: Sequence[_Change]) -> dict[int, dict[str, Any]]:
    """All the fields of each item that changes, by its position."""
    items: dict[int, dict[str, Any]] = {}
    for change in changes:
        # An item that the file leaves out gets an empty cell, as in a table, so that every item shows the field.
        positions = range(len(stored)) if change.is_new else change.filled + change.corrected
        for position in positions:
            value = change.new[position]
            fields = items.setdefault(position, stored[position])
            fields[change.name] = "" if value is None else value
    return items


def _document_effects(benchmark: Benchmark, changes: Sequence[_Change]) -> list[Effect]:
    by_name = {change.name: change for change in changes}
    if benchmark.document_field in by_name:
        return [Effect(f"Intervals and tests follow the new values of {benchmark.document_field}, the document field.")]
    # A stored field that is not the document field has been passed over on purpose.
    name = usual_document_field([change.name for change in changes if change.is_new])
    if not name:
        return []
    if benchmark.document_field:
        return [Effect(f"The document field stays {benchmark.document_field}. It can be changed to {name}.")]

    sentence = f"Items with the same {name} are one document, and are resampled together."
    if number_documents(by_name[name].new) is not None:
        sentence += " Intervals and tests change with that."
    effects = [Effect(sentence, partial(_set_document_field, benchmark, name))]
    if benchmark.private_items:
        effects.append(Effect("The private items stay the same, so a document may have both public and private ones."))
    return effects


def _set_document_field(benchmark: Benchmark, name: str) -> None:
    if benchmark.private_items:
        benchmark.split_field = benchmark.split_document_field
    benchmark.document_field = name
    benchmark.save(update_fields=["document_field", "split_field"])
