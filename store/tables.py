"""The stored tables, and the views that derive from them. docs/sql.md explains each column."""


def _table(declaration: str) -> dict[str, str]:
    """Turn "name TYPE, ..." into each column's type."""
    return dict(column.split() for column in declaration.split(","))


TABLES = {
    "rounds": _table(
        "round BIGINT, unmet BIGINT, unsolved BIGINT, solved BIGINT, seconds DOUBLE,"
        "searched BIGINT, validation DOUBLE, phase VARCHAR, evaluations BIGINT"
    ),
    "examples": _table("example BIGINT, question VARCHAR, input VARCHAR, answer VARCHAR"),
    "triplets": _table("question_id BIGINT, round BIGINT, question VARCHAR, examples BIGINT"),
    "searches": _table(
        "search_id BIGINT, round BIGINT, question VARCHAR, steps BIGINT, stop_reason VARCHAR,"
        "origin VARCHAR, question_id BIGINT, pool VARCHAR, program VARCHAR, accuracy DOUBLE,"
        "tries BIGINT, evaluations BIGINT"
    ),
    "advice": _table(
        "advice BIGINT, round BIGINT, verdict VARCHAR, question VARCHAR, program VARCHAR"
    ),
    "fits": _table("search_id BIGINT, rank BIGINT, program VARCHAR, weight DOUBLE"),
    "pool_events": _table("round BIGINT, question VARCHAR, pool VARCHAR"),
    "nodes": _table(
        "search_id BIGINT, node BIGINT, program VARCHAR, accuracy DOUBLE, mismatches BIGINT,"
        "visits BIGINT, origin VARCHAR, parent BIGINT, tried BIGINT"
    ),
    "edges": _table(
        "search_id BIGINT, edge BIGINT, source BIGINT, target BIGINT, mutation VARCHAR"
    ),
    "embeddings": _table("question_id BIGINT, vector FLOAT[]"),
    "derivations": _table(
        "round BIGINT, node VARCHAR, parent_rule VARCHAR, rule VARCHAR, weight DOUBLE,"
        "kept BOOLEAN, behaviour VARCHAR"
    ),
    "scored": _table(
        "candidate BIGINT, round BIGINT, program VARCHAR, rules BIGINT, score DOUBLE,"
        "penalty DOUBLE, problem VARCHAR, behaviour VARCHAR"
    ),
    "sources": _table("problem VARCHAR, inputs BIGINT, text VARCHAR"),
    "tries": _table(
        "round BIGINT, problem VARCHAR, try BIGINT, method VARCHAR, verdict VARCHAR,"
        "program VARCHAR, rules BIGINT, minimal BOOLEAN, ran_out VARCHAR"
    ),
    "counterexamples": _table(
        "round BIGINT, problem VARCHAR, candidate BIGINT, inputs VARCHAR, bits VARCHAR"
    ),
}

VIEWS = {
    # A circuit that Z3 has refuted is never chosen.
    "candidates": """
        SELECT * EXCLUDE (problem, behaviour),
               row_number() OVER (
                   PARTITION BY run, problem, behaviour ORDER BY penalty, candidate
               ) = 1 AND (problem IS NULL OR score = 1) AS chosen,
               problem, behaviour
        FROM scored ORDER BY run, behaviour, candidate
    """,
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
    # A triplet is listed again when examples are appended to it, and its earlier tries then lapse.
    # The latest tries are found by their numbers first, so that older rounds need not be read.
    "questions": """
        WITH now AS (
            FROM triplets
            QUALIFY row_number() OVER (PARTITION BY run, question_id ORDER BY examples DESC) = 1
        ), last_rounds AS MATERIALIZED (
            SELECT run, question_id, max(round) AS round FROM searches GROUP BY ALL
        ), recent AS MATERIALIZED (
            FROM searches WHERE round >= (SELECT min(round) FROM last_rounds)
        ), latest AS (
            FROM recent SEMI JOIN last_rounds USING (run, question_id, round)
        )
        SELECT now.run, now.question, coalesce(pool, 'unmet') AS pool, program, accuracy,
               coalesce(tries, 0) AS tries, now.question_id, examples, search_id, latest.round
        FROM now LEFT JOIN latest
          ON latest.run = now.run AND latest.question_id = now.question_id
         AND latest.round > now.round
        ORDER BY now.run, now.question_id
    """,
}
