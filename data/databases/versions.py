"""Notice that an input has changed, without reading it."""

from pathlib import Path

from progsmith.data.databases.places import data_files, file_version, glossary_of


def version_of(where: object) -> object:
    """Return something that changes when it or its glossary does, or None if nothing tells."""
    if not (isinstance(where, str) or (isinstance(where, Path) and where.exists())):
        return None
    glossary = file_version(*filter(None, [glossary_of(where)]))
    if isinstance(where, Path):
        return where, file_version(*data_files(where)), glossary
    from progsmith.data.databases.postgres import Postgres

    server = Postgres(where)
    return server.identity, server.last_write(), glossary
