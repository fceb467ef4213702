"""The one error that callers are expected to catch."""


class InputError(ValueError):
    """Something a user supplied cannot be used. The message names the cause and is shown as it is.

    Example:
        >>> from metrics import Corpus
        >>> Corpus(["one", "two"], sources=["eins"])
        Traceback (most recent call last):
        metrics.errors.InputError: There are 1 sources for 2 items.
    """
