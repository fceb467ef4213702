"""Arrays by name, as bytes for the database: safetensors under zlib."""

import zlib
from typing import Any

import numpy as np
from safetensors import numpy as array_files


def pack(**arrays: Any) -> bytes:
    """Those that are None are left out."""
    given = {name: np.ascontiguousarray(array) for name, array in arrays.items() if array is not None}
    return zlib.compress(array_files.save(given), level=1)


def unpack(packed: bytes | memoryview) -> dict[str, Any]:
    """The arrays that `pack` was given, by name."""
    return array_files.load(zlib.decompress(packed))
