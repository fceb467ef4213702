"""Arrays by name, as bytes for the database: safetensors under zlib."""

import zlib
from typing import Any

import numpy as np
from safetensors import numpy as array_files


def pack(**arrays: Any) -> bytes:
    given = {name: np.ascontiguousarray(each) for name, each in arrays.items() if each is not None}
    return zlib.compress(array_files.save(given), 1)


def unpack(packed: bytes | memoryview) -> dict[str, Any]:
    return array_files.load(zlib.decompress(packed))
