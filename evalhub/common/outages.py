"""Failures that pass by themselves."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError


def is_outage(error: BaseException) -> bool:
    """The database is away or a disk is full. Neither is the work's fault, and both can pass."""
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return full or isinstance(error, OperationalError | InterfaceError | sqlite3.OperationalError)
