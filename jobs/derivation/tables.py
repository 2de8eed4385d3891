"""What a derivation search stores. docs/sql.md explains each column."""

from progsmith.jobs.candidates import CANDIDATES
from progsmith.store.catalog import Catalog, columns

_TABLES = {
    "derivations": columns(
        "round BIGINT, node VARCHAR, parent_rule VARCHAR, rule VARCHAR, weight DOUBLE,"
        "kept BOOLEAN, behaviour VARCHAR"
    ),
}

CATALOG = CANDIDATES | Catalog(_TABLES)

PROGRAMS = """
    SELECT 'the chosen program' AS subject, string_agg(program, '; ' ORDER BY candidate) AS program,
           sum(rules) AS rules
    FROM candidates WHERE chosen GROUP BY run
"""
