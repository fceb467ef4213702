"""Systems' outputs."""

from array import array
from collections import defaultdict
from collections.abc import MutableSequence, Sequence
from pathlib import Path

from metrics.errors import InputError

from . import limits
from .alignment import ItemIndex, demote_segment_numbers, numbered_ids
from .failures import output_texts
from .key_columns import KeyColumn, Origin, defining_columns
from .mapping import NO_MAPPING, ColumnMapping
from .matching import RowMatcher
from .names import checked_name, names
from .parsed import Outputs, SystemOutputs
from .roles import read_mapped_table
from .schemas import OUTPUTS
from .table import SegmentTable, Table
from .uploads import Budget, open_files
from .wording import counted, quoted

# The rows of each system and sample.
_Groups = dict[str, dict[str, MutableSequence[int]]]


def read_outputs(
    files: Sequence[Path],
    ids: Sequence[str] | None,
    *,
    sources: Sequence[str] = (),
    columns: Sequence[KeyColumn] = (),
    has_own_ids: bool = False,
    hides_fields: bool = False,
    partial: bool = False,
    mapping: ColumnMapping = NO_MAPPING,
) -> Outputs:
    """The systems in these files, with their outputs in the items' order.

    Args:
        files: Tables, plain text or zips of them.
        ids: The items' ids. With None, the first system defines the items.
        sources, columns, has_own_ids, hides_fields: What else is known of the items, as for `ItemIndex`.
        partial: Whether an item may lack an output, which is then None.
        mapping: What the user says about every one of the files.
    """
    index = None
    if ids is not None:
        index = ItemIndex(ids, sources=sources, columns=columns, has_own_ids=has_own_ids, hides_fields=hides_fields)
    systems: dict[str, SystemOutputs] = {}
    notes = []
    sample_count = 0
    for upload in open_files(files, Budget()):
        table = read_mapped_table(upload, OUTPUTS, mapping, index)
        texts = output_texts(table, partial=partial)
        groups = _group_rows(table, upload.stem)
        index = index or _index_of_first_system(table, groups)
        matcher = RowMatcher(index, table)
        for name, samples in groups.items():
            if name in systems:
                raise InputError(
                    f"{table.file}: the system {quoted(name)} is also in {systems[name].file}. "
                    "Rename one, or put all of a system's outputs in one file."
                )
            system = SystemOutputs(name, table.file, {})
            systems[name] = system
            for sample, rows in samples.items():
                sample_count += 1
                limits.check_count(table.file, sample_count * len(index.ids), limits.MAX_CELLS, "outputs")
                whose = f" for system {quoted(name)}"
                if sample:
                    whose += f", sample {quoted(sample)}"
                arranged = matcher.arrange(rows, whose=whose, partial=partial)
                system.samples[sample] = [None if row is None else texts[row] for row in arranged]
            table.remarks += _gaps(system)
        notes += table.notes()
    return Outputs(list(systems.values()), notes)


def _group_rows(table: Table, stem: str) -> _Groups:
    if "system" in table.roles:
        systems = names(table, "system")
    else:
        systems = [checked_name(stem, "system", table.file)] * len(table.rows)
    groups: _Groups = defaultdict(lambda: defaultdict(lambda: array("L")))
    for row, (system, sample) in enumerate(zip(systems, names(table, "sample", optional=True), strict=True)):
        groups[system][sample].append(row)
    for system, samples in groups.items():
        if "" in samples and len(samples) > 1:
            raise table.refusal(samples[""][0], f"the sample is empty, but {quoted(system)} has samples. Fill it in.")
    return groups


def _index_of_first_system(table: Table, groups: _Groups) -> ItemIndex:
    name, samples = next(iter(groups.items()))
    first_rows = next(iter(samples.values()))
    demote_segment_numbers(table, first_rows)
    columns = []
    if isinstance(table, SegmentTable):
        ids = numbered_ids(len(table.segment_rows))
        columns = defining_columns(table.source_table(), range(len(ids)), Origin.MATCHED_BY_KEY)
    elif "id" in table.roles:
        row_ids = names(table, "id")
        ids = list(dict.fromkeys(row_ids[row] for rows in samples.values() for row in rows))
    else:
        ids = numbered_ids(len(first_rows))
        columns = defining_columns(table, first_rows, Origin.MATCHED_BY_KEY)
    limits.check_count(table.file, len(ids), limits.MAX_ITEMS, "items")
    return ItemIndex(ids, f"the first system ({quoted(name)})", columns=columns, has_own_ids="id" in table.roles)


def _gaps(system: SystemOutputs) -> list[str]:
    """Notes on the system's empty and missing outputs."""
    notes = []
    for noun, gap in (("empty output", ""), ("missing output", None)):
        count = sum(texts.count(gap) for texts in system.samples.values())
        if count:
            notes.append(f"{quoted(system.name)} has {counted(count, noun)}.")
    return notes
