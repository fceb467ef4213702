"""Parquet, as Hugging Face's datasets and pandas write it."""

import io
from typing import Any

from metrics.errors import InputError
from metrics.extras import require_extra

from .. import cells, limits
from ..schemas import Schema
from ..table import Number, Table
from ..uploads import Upload
from ..wording import printable
from .text import row_limit

# A column can repeat one long value in every row, so few rows are unpacked at a time where a value may be long.
_BATCH_BYTES, _BATCH_ROWS = 500_000_000, 4096
# What pandas calls an index with no name.
_INDEX = "__index_level_0__"
# As such a column is called in a CSV file that pandas reads back.
_INDEX_COLUMN = "Unnamed: 0"


def read_parquet(upload: Upload, schema: Schema) -> Table:
    """The rows, and a pandas frame's index where there are no ids."""
    require_extra("formats", f"{upload.name}: reading Parquet")
    import pyarrow
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(upload.data))
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
        sizes = [group.total_byte_size for group in groups]
        header = [name for name in file.schema_arrow.names if name != _INDEX]
        limits.check_count(upload.name, file.metadata.num_rows, row_limit(schema), "rows")
        values = sum(group.column(at).num_values for group in groups for at in range(group.num_columns))
        limits.check_count(upload.name, values, limits.MAX_CELLS, "cells")
        upload.budget.unpack(upload.name, len(upload.data), 0)
        upload.budget.require(upload.name, sum(sizes))
        if len(set(header)) < len(header):
            raise InputError(f"{upload.name}: two columns have the same name. Rename one.")
        # Without ids, a frame's index may be all that identifies the rows, or shows that they were sorted.
        needs_index = "id" in schema.roles and not any(schema.is_name_of("id", name) for name in header)
        rows: list[Any] = []
        for batch in file.iter_batches(
            min(_BATCH_BYTES // max([1, *sizes]) + 1, _BATCH_ROWS),
            columns=None if needs_index else header,
            use_threads=False,
        ):
            upload.budget.spend(upload.name, batch.nbytes)
            rows += map(cells.from_python, batch.to_pylist())
            if schema.preview_rows and len(rows) >= schema.preview_rows:
                break
        if needs_index and (index := _frame_index(file.schema_arrow.pandas_metadata, rows)):
            name, labels = index
            if name not in header:
                header.append(name)
                for row, label in zip(rows, labels, strict=True):
                    row[name] = label
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError, LookupError, TypeError) as error:
        raise InputError(f"{upload.name}: this cannot be read as Parquet: {printable(str(error))[:200]}") from None
    lines = range(1, len(rows) + 1)
    return Table(
        upload.name, "Parquet", header, {}, rows, lines, unnamed_columns=frozenset([_INDEX_COLUMN]), unit="row"
    )


def _frame_index(pandas_metadata: dict[str, Any] | None, rows: list[Any]) -> tuple[str, list[Any]] | None:
    """The name and the labels of an index that is not among the named columns, unless it only counts the rows."""
    if rows and _INDEX in rows[0]:
        return _INDEX_COLUMN, [row.pop(_INDEX) for row in rows]
    # An index with even steps, such as that of a reversed frame, is stored as its two ends alone.
    for index in pandas_metadata["index_columns"] if pandas_metadata else ():
        if not isinstance(index, dict):
            continue
        labels = range(index["start"], index["stop"], index["step"])
        if len(labels) == len(rows) and (index["name"] or labels != range(len(rows))):
            return str(index["name"] or _INDEX_COLUMN), list(map(Number, labels))
    return None
