"""PostgreSQL servers."""

import os
import re
from collections.abc import Callable
from typing import Any, cast

from progsmith.common.addresses import passwords_in, without_password
from progsmith.common.errors import InputError
from progsmith.data.databases.engine import Catalog, Connection, Engine, catalog_of

_SCHEME = re.compile(r"postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_DEFAULTS = ("HOST", "PORT", "DATABASE", "USER", "SERVICE", "OPTIONS")
_USERS_OWN = "nspname !~ '^pg_' AND nspname != 'information_schema'"
_COLUMNS = f"""
    SELECT nspname, relname, pg_table_is_visible(c.oid), relkind = 'r' AND NOT relhassubclass,
           attname, CASE typcategory WHEN 'E' THEN 'enum'
               ELSE format_type(coalesce(nullif(typbasetype, 0), atttypid), NULL) END,
           typcategory IN ('B', 'D', 'E', 'I', 'N', 'S', 'T') OR typname = 'uuid'
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND {_USERS_OWN}
      AND attnum > 0 AND NOT attisdropped AND has_schema_privilege(n.oid, 'USAGE')
      AND has_column_privilege(c.oid, attnum, 'SELECT')
    ORDER BY nspname, relname, attnum
"""
_NAMES = """ARRAY(
    SELECT attname::text FROM unnest({0}key) WITH ORDINALITY AS k(number, place)
    JOIN pg_attribute ON attrelid = {0}relid AND attnum = number ORDER BY place
)"""
_KEYS = f"""
    SELECT n.nspname, c.relname, {_NAMES.format("con")},
           m.nspname, target.relname, {_NAMES.format("conf")}
    FROM pg_constraint
    JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN pg_class target ON target.oid = confrelid
    LEFT JOIN pg_namespace m ON m.oid = target.relnamespace
    WHERE contype IN ('p', 'f') ORDER BY 1, 2, conkey
"""
_KEYWORDS = "SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')"
_CHANGES = """
    SELECT relid, n_tup_ins, n_tup_upd, n_tup_del, pg_relation_filenode(relid),
           pg_relation_size(relid)
    FROM pg_stat_user_tables ORDER BY relid
"""
_VIEWS = (
    "SELECT md5(string_agg(ev_action::text, '' ORDER BY oid)) FROM pg_rewrite WHERE oid > 16383"
)


class Postgres(Engine):
    dialect = "postgres"
    before_sampling = "SET synchronize_seqscans = off; SET max_parallel_workers_per_gather = 0"

    def __init__(self, url: str) -> None:
        # libpq takes from the environment what the URL leaves out.
        defaults = [os.environ.get(f"PG{name}") for name in _DEFAULTS]
        super().__init__(without_password(url), (without_password(url), defaults))
        if not _SCHEME.match(url):
            raise InputError(f"{self.where}: only a postgresql:// URL can be read")
        self._passwords = passwords_in(url)

    @property
    def errors(self) -> tuple[type[Exception], ...]:
        return (self._driver().Error,)

    def connect(self) -> Connection:
        url = _SCHEME.sub("postgresql://", self.where, count=1)
        patience = {} if "connect_timeout" in url else {"connect_timeout": 10}
        connection = self._driver().connect(
            url, autocommit=True, client_encoding="utf8", **patience, **self._passwords
        )
        connection.execute(
            "SET default_transaction_read_only = on; SET standard_conforming_strings = on;"
            "SET datestyle = ISO"
        )
        return connection

    def version(self, connection: Connection) -> object:
        """The statistics may be a few seconds behind."""
        return [connection.execute(query).fetchall() for query in (_CHANGES, _VIEWS)]

    def last_write(self) -> object:
        """Return something that changes with each write to any of the server's databases."""
        with self.connected() as connection:
            snapshot = connection.execute("SELECT txid_current_snapshot()::text").fetchall()
            return snapshot, self.version(connection)

    def interrupter(self, connection: Connection) -> Callable[[], object]:
        return cast(Callable[[], object], connection.cancel_safe)

    def needs_quotes(self, name: str) -> bool:
        return super().needs_quotes(name) or name != name.lower()

    def read_catalog(self, connection: Connection) -> Catalog:
        keywords = frozenset(word for [word] in connection.execute(_KEYWORDS))
        columns = connection.execute(_COLUMNS).fetchall()
        return catalog_of(columns, connection.execute(_KEYS), "ctid", keywords)

    def _driver(self) -> Any:
        try:
            import psycopg
        except ImportError:
            advice = "pip install 'progsmith[postgres]'"
            raise InputError(f"{self.where}: PostgreSQL needs its driver: {advice}") from None
        return psycopg
