"""What a failure means for its job."""

import logging
import threading

from metrics.errors import InputError

logger = logging.getLogger(__name__)

# Set by an unexpected error. After one, a library may be half imported, or a GPU unusable, while the process lives.
damaged = threading.Event()
# torch reports a failed allocation on the processor as a plain RuntimeError.
_SIGNS_OF_NO_MEMORY = ("out of memory", "allocate memory")


def explain(error: Exception) -> str:
    """What to tell the user. An unexpected error's traceback goes to the server's log."""
    if isinstance(error, InputError):
        return str(error)
    damaged.set()
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY):
        return "The worker ran out of memory. Retry, or choose a smaller model or batch."
    logger.error("A job met an unexpected error", exc_info=error)
    return f"An unexpected {type(error).__name__}: {error}"
