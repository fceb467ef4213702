"""Compiles the hot loops with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


class _QuickCache(FunctionCache):
    """numba's cache imports its whole compiler, and SciPy, before loading anything: a third of a short command's time.

    Code that is already compiled needs only the runtime. On a miss, the compiler sets itself up as usual.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load one compiled signature, or give None on a miss."""
        rtsys.initialize(target_context)
        # Private in numba: what the public method calls once it has refreshed the whole compiler.
        return self._load_overload(sig, target_context)


def kernel(function: FunctionT) -> FunctionT:
    """Compile a function once per installation, to run outside the GIL.

    A kernel calls only kernels of its own file, because numba's cache notices no change in another one.
    """
    dispatcher: Any = njit(nogil=True, error_model="numpy")(function)
    # Private in numba: `cache=True` sets this attribute, and offers no way to choose the class.
    dispatcher._cache = _QuickCache(function)
    return cast(FunctionT, dispatcher)
