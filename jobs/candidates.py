"""The table of whole programs that were scored, which several jobs write to."""

from progsmith.store.catalog import Catalog, columns

_TABLES = {
    "scored": columns(
        "candidate BIGINT, round BIGINT, program VARCHAR, rules BIGINT, score DOUBLE,"
        "penalty DOUBLE, problem VARCHAR, behaviour VARCHAR"
    ),
}

_VIEWS = {
    # A circuit that Z3 has refuted is never chosen.
    "candidates": """
        SELECT * EXCLUDE (problem, behaviour),
               row_number() OVER (
                   PARTITION BY run, problem, behaviour ORDER BY penalty, candidate
               ) = 1 AND (problem IS NULL OR score = 1) AS chosen,
               problem, behaviour
        FROM scored ORDER BY run, behaviour, candidate
    """,
}

CANDIDATES = Catalog(_TABLES, _VIEWS)

BEST_SCORED = """
    SELECT * EXCLUDE (run, candidate, penalty) REPLACE (round(score, 4) AS score) FROM scored
    QUALIFY row_number() OVER (
        PARTITION BY problem, behaviour
        ORDER BY problem IS NOT NULL AND score < 1, penalty, candidate
    ) = 1
    ORDER BY behaviour, penalty, candidate DESC LIMIT 100
"""
