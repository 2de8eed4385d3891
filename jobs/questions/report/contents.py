"""The sections of a question run's report, in order, and the one on its failures."""

from progsmith._report.blocks import Section, code, counted, table
from progsmith._report.failures import failures
from progsmith._report.history import History, Row
from progsmith._report.learning import learning_curves
from progsmith._report.markup import Content, tag
from progsmith._report.page import Contents
from progsmith.jobs.questions.report.graph import program_graph
from progsmith.jobs.questions.report.pools import pools_over_time
from progsmith.jobs.questions.report.programs import learned_programs, program_sizes

_METRIC = "Validation accuracy"
_ROWS = 8
_UNSOLVED = f"""
    FROM questions WHERE pool = 'unsolved' ORDER BY tries DESC, accuracy, question_id LIMIT {_ROWS}
"""
_DOUBTFUL = f"""
    SELECT question, questions.program, tries, sum(weight) AS trust
    FROM questions JOIN fits USING (search_id)
    GROUP BY ALL HAVING trust < 0.5 ORDER BY trust, question LIMIT {_ROWS}
"""
_TRIES = "SELECT count(*) AS made, count(*) FILTER (pool = 'unsolved') AS failed FROM searches"


def contents(history: History) -> Contents:
    # Several sections read this view, and it is slow to derive.
    history.rows("CREATE TEMP TABLE questions AS FROM memory.main.questions")
    sizes = history.rows("SELECT pool, count(*) AS size FROM questions GROUP BY pool")
    pools, [tries] = {row["pool"]: row["size"] for row in sizes}, history.rows(_TRIES)
    sections = [
        learning_curves(history, _METRIC, "Questions solved"),
        pools_over_time(history, pools),
        learned_programs(history),
        program_graph(history),
        program_sizes(history),
        _failures(history, tries, pools.get("unsolved", 0)),
    ]
    headlines = {
        f"Solved, of {sum(pools.values()):,} questions": f"{pools.get('solved', 0):,}",
        "Graph searches": f"{tries['made']:,}",
    }
    return Contents(_METRIC, sections, headlines)


def _failures(history: History, tries: Row, still_unsolved: int) -> Section:
    count = (
        f"Of {counted(tries['made'], 'search', 'searches')}, {tries['failed']:,} found no "
        f"program that fits. Questions still Unsolved: {still_unsolved:,}."
    )
    unsolved = (
        {
            "Question and best program": _asked(row),
            "Tries": row["tries"],
            "Accuracy": row["accuracy"],
        }
        for row in history.rows(_UNSOLVED)
    )
    doubtful = (
        {"Question and program": _asked(row), "Tries": row["tries"], "Trust": row["trust"]}
        for row in history.rows(_DOUBTFUL)
    )
    tables = [
        table("Unsolved, most tried first", unsolved),
        table("Solved, but perhaps by luck: the least trusted", doubtful),
    ]
    return failures(history, count if tries["made"] else "", tables)


def _asked(row: Row) -> Content:
    return [tag("div", row["question"]), code(row["program"])]
