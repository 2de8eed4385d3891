"""What a circuit run stores. docs/sql.md explains each column."""

from progsmith.jobs.candidates import CANDIDATES
from progsmith.store.catalog import Catalog, columns

_TABLES = {
    "sources": columns("problem VARCHAR, inputs BIGINT, text VARCHAR"),
    "tries": columns(
        "round BIGINT, problem VARCHAR, try BIGINT, method VARCHAR, verdict VARCHAR,"
        "program VARCHAR, rules BIGINT, minimal BOOLEAN, ran_out VARCHAR"
    ),
    "counterexamples": columns(
        "round BIGINT, problem VARCHAR, candidate BIGINT, inputs VARCHAR, bits VARCHAR"
    ),
}

_VIEWS = {
    "problems": """
        WITH latest AS (
            FROM tries QUALIFY row_number() OVER (PARTITION BY run, problem ORDER BY try DESC) = 1
        )
        SELECT run, problem, inputs, coalesce(verdict, 'open') AS verdict, method,
               CASE verdict WHEN 'solved' THEN program END AS program,
               CASE verdict WHEN 'solved' THEN rules END AS rules,
               minimal, ran_out, coalesce(try, 0) AS tries, round
        FROM sources LEFT JOIN latest USING (run, problem) ORDER BY run, problem
    """,
}

CATALOG = CANDIDATES | Catalog(_TABLES, _VIEWS)

PROGRAMS = """
    SELECT problem AS subject, coalesce(program, verdict) AS program, rules
    FROM problems WHERE verdict <> 'open'
"""
