"""The question loop's state as rows: what a round commits, and how it is read back."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.words import split_words
from progsmith.jobs.questions.stored_advice import advised_since
from progsmith.languages.library import Library
from progsmith.search.questions.attempt import Attempt
from progsmith.search.questions.graph import Graph, Node
from progsmith.search.questions.pools import Pool, Pools
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.state import State
from progsmith.store import views
from progsmith.store.runs import StoredRun

_SEARCHES_PER_ROUND = 10**9


def search_id(round: int, question_id: int) -> int:
    return int(round) * _SEARCHES_PER_ROUND + question_id


def round_score(row: dict[str, Any]) -> float:
    if row["validation"] is not None:
        return float(row["validation"])
    return float(row["solved"] / (row["unmet"] + row["unsolved"] + row["solved"]))


def read_state(run: StoredRun, prior: Prior) -> State:
    library = prior.library
    with views.connect(run.store, [run]) as connection:
        questions = views.select(connection, "FROM questions")
        fit_rows = views.select(
            connection,
            "SELECT question_id, fits.program, weight FROM fits JOIN questions USING (search_id) "
            "ORDER BY question_id, rank",
        )
        vectors = connection.sql("SELECT question_id, vector FROM embeddings").fetchnumpy()
        rounds = views.select(connection, "FROM rounds ORDER BY round")
    pools = Pools(
        words=np.array([len(split_words(row["question"])) for row in questions]),
        pool=np.array([Pool[row["pool"].upper()] for row in questions]),
        tries=np.array([row["tries"] for row in questions]),
        last_round=np.array([row["round"] or 0 for row in questions]),
    )
    fits = defaultdict(list)
    for row in fit_rows:
        fits[row["question_id"]].append((library.parse_trusted(row["program"]), row["weight"]))
    pairs = zip(vectors["question_id"], vectors["vector"], strict=True)
    embeddings = {int(at): np.asarray(vector, np.float32) for at, vector in pairs}
    texts = [row["question"] for row in questions]
    best = {r["question_id"]: library.parse(r["program"]) for r in questions if r["accuracy"]}
    scores, advised = tuple(map(round_score, rounds)), advised_since(run, texts, pools.last_round)
    return State(texts, pools, dict(fits), embeddings, prior, scores, best, advised=advised)


def read_graphs(run: StoredRun, state: State, question_ids: Sequence[int]) -> dict[int, Graph]:
    """Return the graph of each triplet's last try."""
    ids = {search_id(state.pools.last_round[at], at): at for at in question_ids}
    graphs = {at: Graph() for at in question_ids}
    if not ids:
        return graphs
    library = state.prior.library
    wanted = f"WHERE search_id IN ({', '.join(map(str, ids))})"
    with views.connect(run.store, [run], ["nodes", "edges"]) as connection:
        for row in views.select(connection, f"FROM nodes {wanted} ORDER BY node"):
            fields = {name: row[name] for name in Node.__slots__}
            fields["program"] = library.parse(row["program"])
            graphs[ids[row["search_id"]]].nodes.append(Node(**fields))
        for row in views.select(connection, f"FROM edges {wanted} ORDER BY edge"):
            edge = row["source"], row["target"], row["mutation"]
            graphs[ids[row["search_id"]]].edges.append(edge)
    return graphs


def round_rows(
    before: State, after: State, attempts: Sequence[Attempt]
) -> dict[str, list[dict[str, Any]]]:
    """Return the rows for what changed between two states."""
    library = after.prior.library
    tables: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for attempt in attempts:
        at = attempt.question_id
        row = {
            "search_id": search_id(before.round, at),
            "round": before.round,
            "question": after.questions[at],
            "question_id": at,
            "steps": attempt.steps,
            "stop_reason": attempt.stop_reason,
            "origin": attempt.best.origin,
            "pool": Pool(after.pools.pool[at]).name.lower(),
            "program": library.format(attempt.best.program),
            "accuracy": attempt.best.accuracy or 0.0,
            "tries": int(after.pools.tries[at]),
            "evaluations": attempt.evaluations,
        }
        tables["searches"].append(row)
        if before.pools.pool[at] != after.pools.pool[at]:
            tables["pool_events"].append(row)
        for table, rows in _detail_rows(attempt, library).items():
            tables[table] += [detail | {"search_id": row["search_id"]} for detail in rows]
    for at in sorted(after.embeddings.keys() - before.embeddings.keys()):
        tables["embeddings"].append({"question_id": at, "vector": after.embeddings[at]})
    return tables


def _detail_rows(attempt: Attempt, library: Library) -> dict[str, list[dict[str, Any]]]:
    return {
        "fits": [
            {"rank": rank, "program": library.format(program), "weight": weight}
            for rank, (program, weight) in enumerate(attempt.fits, 1)
        ],
        "nodes": [
            {name: getattr(node, name) for name in Node.__slots__}
            | {"node": at, "program": library.format(node.program)}
            for at, node in enumerate(attempt.graph.nodes)
        ],
        "edges": [
            {"edge": at, "source": source, "target": target, "mutation": mutation}
            for at, (source, target, mutation) in enumerate(attempt.graph.edges)
        ],
    }
