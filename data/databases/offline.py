"""DuckDB in memory, which fetches no extension."""

import functools
import re
from contextlib import closing
from typing import Any

PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

_OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_QUIET = "SET enable_progress_bar = false"
_KEYWORDS = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved'"


def offline(**config: Any) -> Any:
    """Open a database of its own."""
    import duckdb

    return duckdb.connect(config=_OFFLINE | config).execute(_QUIET)


def scratch() -> Any:
    """Return a connection for temporary tables, which is quicker to open."""
    return _shared().cursor().execute(_QUIET)


_shared = functools.cache(offline)


@functools.cache
def keywords() -> frozenset[str]:
    """Return the names that need quotes, in lower case."""
    with closing(scratch()) as connection:
        return frozenset(word for [word] in connection.execute(_KEYWORDS).fetchall())
