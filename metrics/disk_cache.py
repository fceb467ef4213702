"""Results that are worth keeping between processes, in SQLite files under the home folder."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from metrics.home import home_folder

_LOCK_TIMEOUT_SECONDS = 120
_ENTRIES = "entries (key BLOB UNIQUE, value BLOB)"
_BYTES_USED = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DELETE_OLDEST = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid LIMIT 100)"


def cache_key(*parts: object) -> bytes:
    """A digest of everything that decides a result. The parts must be fit for JSON."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()


@contextmanager
def database(name: str, schema: str) -> Iterator[sqlite3.Connection]:
    """A connection to the file of that name, in a transaction that holds the write lock. `schema` is its table."""
    path = home_folder() / f"{name}.sqlite3"
    path.touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute(f"CREATE TABLE IF NOT EXISTS {schema}")
        yield connection


class DiskCache:
    """Bytes by key, in the file of that name. Past `most_bytes`, the oldest entries go."""

    def __init__(self, name: str, most_bytes: float = float("inf")) -> None:
        self._name = name
        self._most_bytes = most_bytes

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        """Each key's value, or None where there is none."""
        values = []
        with database(self._name, _ENTRIES) as connection:
            for key in keys:
                row = connection.execute("SELECT value FROM entries WHERE key = ?", [key]).fetchone()
                values.append(row[0] if row else None)
        return values

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        """Store or replace those entries, and then make room."""
        with database(self._name, _ENTRIES) as connection:
            connection.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries.items())
            while connection.execute(_BYTES_USED).fetchone()[0] > self._most_bytes:
                deleted = connection.execute(_DELETE_OLDEST).rowcount
                if not deleted:
                    break
