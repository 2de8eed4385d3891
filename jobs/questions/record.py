"""The question loop's state as rows and arrays: what a round commits, and how it is read back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.common.words import split_words, wording
from progsmith.jobs.questions.best_round import earlier_best
from progsmith.jobs.questions.languages import engine_of
from progsmith.jobs.questions.preparing import queries_of, word_vectors
from progsmith.jobs.questions.stored import advice_rows
from progsmith.languages.dataset import Dataset
from progsmith.languages.language import Language
from progsmith.languages.library import Library
from progsmith.search.questions.answering.calibration import CALIBRATIONS
from progsmith.search.questions.engines.engine import Engine
from progsmith.search.questions.graph.graph import Graph, Node
from progsmith.search.questions.loop.pools import Pool, Pools
from progsmith.search.questions.loop.progress import Attempt, Progress, round_score
from progsmith.search.questions.loop.setup import Setup, sample_inputs, spaced
from progsmith.store import views
from progsmith.store.record import Changes
from progsmith.store.runs import StoredRun
from progsmith.tasks.questions import QuestionRecord, Results, State
from progsmith.tasks.session import Session

_SEARCHES_PER_ROUND = 10**9
_ENOUGH_TO_RECALIBRATE = 300
_UNFINISHED = "training/"
_FITS = """
    SELECT question_id, fits.program, weight FROM fits JOIN questions USING (search_id)
    ORDER BY question_id, rank
"""
_CHANGED_AFTER = """
    SELECT coalesce(max(round), 0) AS round
    FROM (SELECT round FROM triplets UNION ALL SELECT round FROM advice)
"""
_Rows = dict[str, list[dict[str, Any]]]


def search_id(round: int, question_id: int) -> int:
    return int(round) * _SEARCHES_PER_ROUND + question_id


def open_record(
    session: Session, language: Language, dataset: Dataset
) -> tuple[Setup, "StoredQuestions"]:
    """Load the run's engine, and have it encode the training and validation questions."""
    run, workers, device, inputs = session.run, session.workers, session.device, dataset.inputs
    engine = engine_of(run, run.weights(), workers, sample_inputs(inputs))
    vectors, schema = partial(word_vectors, workers, run.store, device), run.spec["schema"]
    asked = [(triplet.question, inputs[triplet.inputs[0]]) for triplet in dataset.triplets]
    small = [language.excerpt(item, text) if engine.needs_input else item for text, item in asked]
    held_out = spaced(dataset.valid.examples, engine.settings.validation.size)
    valid = replace(dataset.valid, examples=held_out)
    setup = Setup(
        dataset.triplets,
        engine.encode(
            [(t, item) for (t, _), item in zip(asked, small, strict=True)], vectors, workers
        ),
        inputs,
        language.fast_grader(schema, inputs),
        queries_of(valid, language, schema, engine, vectors, workers),
        engine.settings,
        run.spec["seed"],
        workers,
        device,
        {at: item for at, item in enumerate(small) if item is not asked[at][1]},
    )
    return setup, StoredQuestions(session, setup, engine.with_questions(setup, vectors))


@dataclass(frozen=True)
class StoredQuestions(QuestionRecord):
    session: Session
    setup: Setup
    engine: Engine
    """As it was when the command began."""

    def restore(self) -> State:
        run, embeddings = self.session.run, dict(self.engine.embeddings)
        stored = views.columns(run, "embeddings")
        for at, vector in zip(stored["question_id"].tolist(), stored["vector"], strict=True):
            embeddings[at] = np.asarray(vector, np.float32)
        engine = replace(self.engine, embeddings=embeddings)
        return State(_read_progress(run, engine.library), engine)

    def changes(self, round: int, before: State, after: State, work: Results) -> Changes:
        pools, engine = after.progress.pools, after.engine
        best_round, best_arrays = earlier_best(
            engine, before.progress, work.validation, work.validated, self.session.run.weights
        )
        summary = {
            **pools.sizes(),
            "searched": len(work.attempts),
            "evaluations": sum(attempt.evaluations for attempt in work.attempts),
            "training": work.training,
            "validation": work.validation,
            "validated": work.validated,
            "best_round": best_round,
        }
        tables: _Rows = defaultdict(list)
        for attempt in work.attempts:
            at = attempt.question_id
            row = {
                "search_id": search_id(round, at),
                "round": round,
                "question": self.setup.triplets[at].question,
                "question_id": at,
                "steps": attempt.steps,
                "stop_reason": attempt.stop_reason,
                "origin": attempt.best.origin,
                "pool": Pool(pools.pool[at]).name.lower(),
                "program": engine.library.format(attempt.best.program),
                "accuracy": attempt.best.accuracy or 0.0,
                "tries": int(pools.tries[at]),
                "evaluations": attempt.evaluations,
            }
            tables["searches"].append(row)
            if before.progress.pools.pool[at] != pools.pool[at]:
                tables["pool_events"].append(row)
            for table, rows in _detail_rows(attempt, engine.library).items():
                tables[table] += [detail | {"search_id": row["search_id"]} for detail in rows]
        for at in sorted(engine.embeddings.keys() - before.engine.embeddings.keys()):
            tables["embeddings"].append({"question_id": at, "vector": engine.embeddings[at]})
        is_enough = work.validated >= _ENOUGH_TO_RECALIBRATE or not self._inherited_calibrations
        calibrations = work.calibrations if is_enough else self._inherited_calibrations
        arrays = engine.to_arrays() | prefixed(CALIBRATIONS, calibrations)
        return Changes(summary, tables, arrays | best_arrays)

    @cached_property
    def _inherited_calibrations(self) -> Arrays:
        run = self.session.run
        return under(CALIBRATIONS, run.weights()) if run.spec.get("from") else {}

    def graphs(self, state: State, question_ids: Sequence[int]) -> dict[int, Graph]:
        ids = {search_id(state.progress.pools.last_round[at], at): at for at in question_ids}
        graphs, run = {at: Graph() for at in question_ids}, self.session.run
        if not ids:
            return graphs
        wanted = f"WHERE search_id IN ({', '.join(map(str, ids))})"
        with views.connect(run.store, [run], ["nodes", "edges"]) as connection:
            for row in views.select(connection, f"FROM nodes {wanted} ORDER BY node"):
                fields = {name: row[name] for name in Node.__slots__}
                fields["program"] = state.engine.library.parse_trusted(row["program"])
                graphs[ids[row["search_id"]]].nodes.append(Node(**fields))
            for row in views.select(connection, f"FROM edges {wanted} ORDER BY edge"):
                edge = row["source"], row["target"], row["mutation"]
                graphs[ids[row["search_id"]]].edges.append(edge)
        return graphs

    def checkpoint(self, committed: Engine, unfinished: Arrays) -> None:
        arrays = self.session.run.weights() or committed.to_arrays()
        self.session.writer.commit({}, arrays | prefixed(_UNFINISHED, unfinished))

    def unfinished(self) -> Arrays:
        return under(_UNFINISHED, self.session.run.weights())


def _read_progress(run: StoredRun, library: Library) -> Progress:
    with views.connect(run.store, [run]) as connection:
        questions = views.select(connection, "FROM questions")
        fit_rows = views.select(connection, _FITS)
        rounds = views.select(connection, "FROM rounds ORDER BY round")
        [changed] = views.select(connection, _CHANGED_AFTER)
    pools = Pools(
        words=np.array([len(split_words(row["question"])) for row in questions]),
        pool=np.array([Pool[row["pool"].upper()] for row in questions]),
        tries=np.array([row["tries"] for row in questions]),
        last_round=np.array([row["round"] or 0 for row in questions]),
    )
    fits = defaultdict(list)
    for row in fit_rows:
        fits[row["question_id"]].append((library.parse_trusted(row["program"]), row["weight"]))
    answered = (row for row in questions if row["accuracy"])
    best = {row["question_id"]: library.parse_trusted(row["program"]) for row in answered}
    scores = tuple(round_score(row["validation"], row) for row in rounds)
    new = {wording(row["question"]) for row in advice_rows(run) if row["round"] == len(rounds)}
    keys = enumerate(wording(row["question"]) for row in (questions if new else []))
    advised = tuple(at for at, key in keys if key in new)
    return Progress(pools, dict(fits), scores, best, advised, changed["round"])


def _detail_rows(attempt: Attempt, library: Library) -> _Rows:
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
