from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


def kernel(function: FunctionT) -> FunctionT:
    """Compile a function once per installation, to run outside the GIL.

    A kernel calls only kernels of its own file, because numba's cache notices no change in another one.
    """
    return cast(FunctionT, njit(cache=True, nogil=True, error_model="numpy")(function))
