"""What went wrong: an error, work that is not done, doubtful fits and poor candidates."""

from xml.etree.ElementTree import Element

from progsmith._report.blocks import Section, code, counted, table
from progsmith._report.history import History, Row
from progsmith._report.markup import Content, tag
from progsmith._report.outline import without_numbers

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


def failures(history: History) -> Section:
    [run], [tries] = history.rows("FROM runs"), history.rows(_TRIES)
    sentences = []
    if run["status"] == "failed":
        sentences.append(f"The last command failed: {run['stop_reason'].rstrip('.')}.")
    elif run["status"] == "interrupted":
        sentences.append("The run was interrupted, and can be resumed.")
    else:
        sentences.append("No error has stopped the run.")
    if tries["made"]:
        sentences.append(
            f"Of {counted(tries['made'], 'search', 'searches')}, {tries['failed']:,} found no "
            f"program that fits. Questions still Unsolved: {history.pools.get('unsolved', 0):,}."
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
    still_open = [row for row in history.problems if row["verdict"] == "open"]
    if history.problems:
        sentences.append(f"Problems still open: {len(still_open):,}.")
    problems = (
        {"Problem": row["problem"], "Inputs": row["inputs"], "Tries": row["tries"]}
        | {"Last method": row["method"], "Ran out of": row["ran_out"]}
        for row in sorted(still_open, key=lambda row: -row["tries"])[:_ROWS]
    )
    tables = [
        table("Open, most tried first", problems),
        table("Unsolved, most tried first", unsolved),
        table("Solved, but perhaps by luck: the least trusted", doubtful),
        _dead_ends(history),
    ]
    return Section("Failures", " ".join(sentences), tables)


def _asked(row: Row) -> Content:
    return [tag("div", row["question"]), code(row["program"])]


def _dead_ends(history: History) -> Element | None:
    if history.chosen is None:
        return None
    by_score = sorted(history.candidates, key=lambda row: row["score"])
    best_of_shape = {without_numbers(row["program"]): row for row in by_score}
    worst = sorted(best_of_shape.items(), key=lambda pair: pair[1]["score"])[:_ROWS]
    rows = (
        {"Outline": code(shape), "Round": row["round"], "Rules": row["rules"], "Best": row["score"]}
        for shape, row in worst
        if row["score"] < history.chosen["score"]
    )
    return table("Dead ends: the shapes that scored worst", rows)
