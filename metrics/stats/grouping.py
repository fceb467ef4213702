"""Sums over the rows that share their keys."""

from typing import TYPE_CHECKING

import numpy as np

from metrics.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# A dense product is the quicker one as soon as a few percent of the cells are filled.
_DENSE_FROM = 0.05


class Groups:
    """The rows that agree in all the keys. Each key is a whole number from 0."""

    def __init__(self, *keys: Ints) -> None:
        joined = np.zeros(len(keys[0]), np.int64)
        for key in keys:
            joined = joined * (int(key.max(initial=0)) + 1) + key
        # Each group's first row, and each row's group.
        _, self.first, self.of_row = np.unique(joined, return_index=True, return_inverse=True)

    def __len__(self) -> int:
        return len(self.first)

    def sums(self, values: Floats) -> Floats:
        """Each group's sum of the rows' values."""
        return np.bincount(self.of_row, values, len(self)).astype(float)

    def totals(self, values: Floats) -> Floats:
        """For each row, the sum of its group."""
        return self.sums(values)[self.of_row]


def cross_table(rows: Ints, columns: Ints, values: Floats, shape: tuple[int, int]) -> "csr_array":
    """The values, summed by row and column."""
    from scipy.sparse import csr_array

    return csr_array((values, (rows, columns)), shape=shape)


def gram(table: "csr_array") -> Floats:
    """The table's transpose times the table."""
    if table.nnz > _DENSE_FROM * table.shape[0] * table.shape[1]:
        dense = table.toarray()
        return np.asarray(dense.T @ dense)
    return np.asarray((table.T @ table).toarray())
