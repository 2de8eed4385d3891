"""Large Parquet and CSV files, which DuckDB queries where they lie."""

import contextlib
import glob
import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from progsmith.common.files import encoding_of, stem_of, suffix_of
from progsmith.data.databases.cache import cache_name, cached
from progsmith.data.databases.database import MOST_ROWS
from progsmith.data.databases.duck import ODD_TYPE, DuckDb
from progsmith.data.databases.engine import Catalog, Connection, Relation, quoted, text_sql
from progsmith.data.databases.offline import keywords, offline
from progsmith.data.databases.places import file_version
from progsmith.data.tables.head import read_head

MOST_TEXT_BYTES = 32 * 1024**2
"""Up to this size, our own reader takes a text file, since it knows more of untidy ones."""


class Untidy(Exception):
    """DuckDB would not read some file as our own reader does."""


class LargeFiles(DuckDb):
    has_ordered_rows = True

    def __init__(self, where: Path, files: Sequence[Path]) -> None:
        super().__init__(where)
        self._files = [file.absolute() for file in files]

    def connect(self) -> Connection:
        return offline()

    def version(self, connection: Connection) -> object:
        return file_version(*self._files), [*map(str, self._files)]

    def read_catalog(self, connection: Connection) -> Catalog:
        def write(out: Path) -> None:
            calls = []
            with contextlib.suppress(Untidy, *self.errors):
                calls = [self._call(connection, file) for file in self._files]
            out.write_text(json.dumps(calls), "utf-8")

        name = cache_name(self.identity, self.version(connection))
        calls = json.loads(cached(name, ".calls", write).read_text("utf-8"))
        if len({stem_of(file).lower() for file in self._files}) != len(calls):
            raise Untidy
        catalog = Catalog(keywords=keywords())
        for file, (call, types) in zip(self._files, calls, strict=True):
            odd = {name: kind for name, kind in types.items() if ODD_TYPE.match(kind)}
            plain = {
                n: t for n, t in types.items() if n not in odd and not n.startswith("__index_")
            }
            catalog.relations[stem_of(file)] = Relation((stem_of(file),), plain, call=call)
            catalog.notes += [f"'{stem_of(file)}.{n}' is left out: it holds {odd[n]}" for n in odd]
        return catalog

    def _call(self, connection: Connection, file: Path) -> tuple[str, dict[str, str]]:
        """Return the SQL that reads a file, and its columns' types."""

        def types_of(call: str) -> dict[str, str]:
            return dict(row[:2] for row in connection.execute(f"DESCRIBE FROM {call}").fetchall())

        path = text_sql(glob.escape(str(file)))  # To DuckDB, a path is a pattern.
        if suffix_of(file) == ".parquet":
            if any(str(kind).startswith("duration") for kind in pq.read_schema(file).types):
                raise Untidy
            return f"read_parquet({path})", types_of(f"read_parquet({path})")
        if suffix_of(file) == ".xlsx" or not encoding_of(file).startswith("utf-8"):
            raise Untidy

        head = read_head(file)
        call = f"read_csv({path}, header = true, delim = {text_sql(head.delimiter)}"
        call += f", quote = {text_sql(head.quote)}, escape = {text_sql(head.quote)}"
        call += f", skip = {head.header_line - 1}" if head.header_line > 1 else ""
        # What `1.250` is between semicolons, and what `3/4/2024` is, is left to their columns.
        kinds = ["BIGINT", "DATE", *["DOUBLE"] * (head.delimiter != ";")]
        call += ", dateformat = '%Y-%m-%d'"
        types = types_of(f"{call}, sample_size = -1, auto_type_candidates = {kinds})")
        pairs = ", ".join(f"{text_sql(name)}: {text_sql(kind)}" for name, kind in types.items())
        call += f", columns = {{{pairs}}})"
        totals = text_sql(r"(?i)\b(sub)?totals?\b")
        tests = (
            (f"regexp_matches({quoted(name)}, {totals})", f"{quoted(name)} = {text_sql(name)}")
            for name, kind in types.items()
            if kind == "VARCHAR"
        )
        blank = " AND ".join(f"{quoted(name)} IS NULL" for name in types)
        query = f"SELECT 1 FROM {call} WHERE {' OR '.join([blank, *chain(*tests)])} LIMIT 1"
        if [*types] != head.names or connection.execute(query).fetchall():
            raise Untidy
        return call, types


def is_large(file: Path) -> bool:
    if suffix_of(file) != ".parquet":
        return file.stat().st_size > MOST_TEXT_BYTES
    try:
        return bool(pq.read_metadata(file).num_rows > MOST_ROWS)
    except (pa.ArrowException, OSError):
        return False  # Our own reader says what is wrong with it.
