"""How a lower layer uses what higher ones supply, without importing them.

The lower layer states an interface as an abstract class. The classes that the setting EXTENSIONS names implement
those that concern them.
"""

from functools import cache
from typing import TypeVar

from django.conf import settings
from django.utils.module_loading import import_string

InterfaceT = TypeVar("InterfaceT")


def implementations(interface: type[InterfaceT]) -> list[InterfaceT]:
    """The extensions that implement this interface, in the order of the setting."""
    extensions = [_load(path) for path in settings.EXTENSIONS]
    return [extension for extension in extensions if isinstance(extension, interface)]


@cache
def _load(path: str) -> object:
    return import_string(path)()
