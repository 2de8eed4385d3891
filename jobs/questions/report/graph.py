"""One question's graph of programs, with the path from its seed to its winner."""

import difflib
import re
from collections.abc import Iterator

from progsmith._report.blocks import Section, counted, figure, table
from progsmith._report.history import History, Row
from progsmith._report.markup import Content, tag
from progsmith.jobs.questions.report.graph_picture import draw_graph, lineage, outcome

_SEARCHES_TO_CHOOSE_FROM = 200
_LONG_ENOUGH = 5

# A program that is not trusted may fit by luck. Only a search that took steps has mutants.
_SEARCHES = f"""
    SELECT search_id, round, question, searches.program, pool, steps,
           coalesce(weight, 0) >= 0.5 AS is_trusted
    FROM searches LEFT JOIN fits USING (search_id, program)
    ORDER BY is_trusted DESC, steps > 0 DESC, pool = 'solved' DESC, stop_reason = 'perfect' DESC,
             search_id DESC
    LIMIT {_SEARCHES_TO_CHOOSE_FROM}
"""


def program_graph(history: History) -> Section | None:
    searches = {row["search_id"]: row for row in history.rows(_SEARCHES)}
    if not searches:
        return None
    graphs: dict[int, dict[int, Row]] = {}
    ids = ", ".join(map(str, searches))
    for row in history.rows(f"FROM nodes WHERE search_id IN ({ids}) ORDER BY search_id, node"):
        graphs.setdefault(row["search_id"], {})[row["node"]] = row
    paths = {
        search: lineage(nodes, number)
        for search, nodes in graphs.items()
        for number, node in nodes.items()
        if node["program"] == searches[search]["program"]
    }
    if not paths:
        return None

    def interest(search: int) -> tuple[bool, bool, bool, int, int]:
        nodes, path = graphs[search], paths[search]
        gained = (nodes[path[-1]]["accuracy"] or 0) > (nodes[path[0]]["accuracy"] or 0)
        solved = searches[search]["pool"] == "solved"
        return (
            searches[search]["is_trusted"],
            solved,
            gained,
            min(len(path), _LONG_ENOUGH),
            len(nodes),
        )

    chosen = max(paths, key=interest)
    edges = history.rows(f"FROM edges WHERE search_id = {chosen} ORDER BY edge")
    return _section(searches[chosen], graphs[chosen], edges, paths[chosen])


def _section(search: Row, nodes: dict[int, Row], edges: list[Row], path: list[int]) -> Section:
    mutations = {(edge["target"], edge["source"]): edge["mutation"] for edge in edges}
    mutations |= {(edge["source"], edge["target"]): edge["mutation"] for edge in edges}
    seed = f"the {nodes[path[0]]['origin']} seed"
    story = f"is {counted(len(path) - 1, 'mutation')} from {seed}" if path[1:] else f"was {seed}"
    steps = (
        {
            "Step": step,
            "Made by": mutations.get((before, number), "seed"),
            "Program": tag("code", _changes(nodes[before]["program"], nodes[number]["program"])),
            "Accuracy": outcome(nodes[number]),
        }
        for step, (before, number) in enumerate(zip([path[0], *path], path, strict=False))
    )
    picture, drawn = draw_graph(nodes, edges, path)
    caption = (
        f"Round {search['round']:,}: {counted(search['steps'], 'step')} of search, and "
        f"{counted(len(nodes), 'program')} kept"
        f"{f', of which {drawn:,} are drawn' if drawn < len(nodes) else ''}. "
        "Point at a dot to read its program."
    )
    return Section(
        "From seed to winner",
        "Each dot is a program, and each line inserts, deletes or swaps one module. Here the "
        f"{'winner' if search['pool'] == 'solved' else 'best program'} {story}. This search was "
        "picked for its long path, so it may not be typical.",
        [figure(search["question"], picture, caption), table("The path", steps)],
    )


def _changes(before: str, after: str) -> Iterator[Content]:
    """Yield the later program, with the modules that are new in it marked."""
    old, new = (re.split(r"([(), ]+)", program) for program in (before, after))
    blocks = difflib.SequenceMatcher(None, old[::2], new[::2]).get_matching_blocks()
    same = {start + offset for _, start, size in blocks for offset in range(size)}
    for at, token in enumerate(new):
        yield token if at % 2 or at // 2 in same or not token else tag("mark", token)
