"""Parquet, as Hugging Face's datasets and pandas write it."""

import io
import math
from typing import Any

from metrics.errors import InputError

from .. import limits
from ..schemas import Schema
from ..table import NotText, Number, Table
from ..uploads import Upload
from ..wording import printable
from .text import row_limit

# A column can repeat one long value in every row, so few rows are unpacked at a time where a value may be long.
_BATCH_BYTES, _BATCH_ROWS = 500_000_000, 4096
# What pandas calls an index with no name.
_INDEX = "__index_level_0__"


def _cell(value: Any) -> Any:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | float):
        return (
            Number(value)
            if math.isfinite(value)
            else NotText("not a finite number", "NaN" if math.isnan(value) else str(value))
        )
    if isinstance(value, list | tuple):
        return list(map(_cell, value))
    if isinstance(value, dict):
        return {key: _cell(each) for key, each in value.items()}
    return NotText(f"of the type {type(value).__name__}", str(value)[:100])


def read_parquet(upload: Upload, schema: Schema) -> Table:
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
        rows: list[Any] = []
        for batch in file.iter_batches(
            min(_BATCH_BYTES // max([1, *sizes]) + 1, _BATCH_ROWS), columns=header, use_threads=False
        ):
            upload.budget.spend(upload.name, batch.nbytes)
            rows += map(_cell, batch.to_pylist())
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{upload.name}: this cannot be read as Parquet: {printable(str(error))[:200]}") from None
    return Table(
        upload.name, "Parquet", header, schema.match(upload.name, header), rows, range(1, len(rows) + 1), unit="row"
    )
