"""What a question run stores. docs/sql.md explains each column."""

from progsmith.store.catalog import Catalog, columns

_TABLES = {
    "examples": columns("example BIGINT, question VARCHAR, input VARCHAR, answer VARCHAR"),
    "triplets": columns(
        "question_id BIGINT, round BIGINT, question VARCHAR, examples BIGINT, input VARCHAR"
    ),
    "searches": columns(
        "search_id BIGINT, round BIGINT, question VARCHAR, steps BIGINT, stop_reason VARCHAR,"
        "origin VARCHAR, question_id BIGINT, pool VARCHAR, program VARCHAR, accuracy DOUBLE,"
        "tries BIGINT, evaluations BIGINT"
    ),
    "advice": columns(
        "advice BIGINT, round BIGINT, verdict VARCHAR, question VARCHAR, program VARCHAR"
    ),
    "fits": columns("search_id BIGINT, rank BIGINT, program VARCHAR, weight DOUBLE"),
    "pool_events": columns("round BIGINT, question VARCHAR, pool VARCHAR"),
    "nodes": columns(
        "search_id BIGINT, node BIGINT, program VARCHAR, accuracy DOUBLE, mismatches BIGINT,"
        "visits BIGINT, origin VARCHAR, parent BIGINT, tried BIGINT"
    ),
    "edges": columns(
        "search_id BIGINT, edge BIGINT, source BIGINT, target BIGINT, mutation VARCHAR"
    ),
    "embeddings": columns("question_id BIGINT, vector FLOAT[]"),
}

_VIEWS = {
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
               coalesce(tries, 0) AS tries, now.question_id, examples, search_id, latest.round,
               input
        FROM now LEFT JOIN latest
          ON latest.run = now.run AND latest.question_id = now.question_id
         AND latest.round > now.round
        ORDER BY now.run, now.question_id
    """,
}

CATALOG = Catalog(_TABLES, _VIEWS)

PROGRAMS = "SELECT question AS subject, program, NULL AS rules FROM questions WHERE pool = 'solved'"

LATEST_SOLVED = """
    SELECT question, searches.program, round(weight, 2) AS trust
    FROM searches JOIN fits USING (search_id, program)
    WHERE pool = 'solved' AND round = (SELECT max(round) FROM rounds) AND weight >= 0.5
    ORDER BY accuracy DESC, weight DESC, search_id LIMIT 10
"""
