"""The question loop's state as rows and arrays: what a round commits, and how it is read back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.common.words import split_words
from progsmith.jobs.questions.binding import bound
from progsmith.jobs.questions.encoding import Encoder
from progsmith.jobs.questions.languages import library_of
from progsmith.jobs.questions.stored_advice import advised_since, read_advice
from progsmith.languages.library import Library
from progsmith.search.questions.attempt import Attempt
from progsmith.search.questions.beginning import blank_prior, sample_inputs
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.building.reading import reading_of
from progsmith.search.questions.graph import Graph, Node
from progsmith.search.questions.pools import Pool, Pools
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.saving import calibrations_from_arrays, calibrations_to_arrays
from progsmith.search.questions.setup import Setup
from progsmith.search.questions.standing import Standing, round_score
from progsmith.search.questions.state import QuestionState, new_proposers
from progsmith.store import views
from progsmith.store.record import Changes
from progsmith.store.runs import StoredRun
from progsmith.tasks.questions import QuestionRecord, Results
from progsmith.tasks.session import Session

_SEARCHES_PER_ROUND = 10**9
_UNFINISHED = "training/"
_FITS = """
    SELECT question_id, fits.program, weight FROM fits JOIN questions USING (search_id)
    ORDER BY question_id, rank
"""
_Rows = dict[str, list[dict[str, Any]]]


def search_id(round: int, question_id: int) -> int:
    return int(round) * _SEARCHES_PER_ROUND + question_id


@dataclass(frozen=True)
class StoredQuestions(QuestionRecord):
    session: Session
    setup: Setup

    def restore(self) -> QuestionState:
        run, setup = self.session.run, self.setup
        library, arrays = library_of(run), run.weights()
        standing, advice = _read_standing(run, library), read_advice(run, library)
        if setup.settings.builder.enabled:
            blank: Prior | Builder = Builder.blank(library, setup.settings.builder, setup.seed)
        elif arrays:
            blank = blank_prior(library, setup.settings)
        else:
            begin = partial(blank_prior, library, setup.settings, sample_inputs(setup.inputs))
            [blank] = setup.workers.run([begin])
        columns_of = partial(views.columns, run)
        proposers = [own.load(arrays, columns_of) for own in new_proposers(blank, setup.settings)]
        state = QuestionState(standing, proposers, calibrations_from_arrays(arrays))
        prior = replace(state.prior, advice=advice)
        if isinstance(prior, Builder):
            questions, prior = self._read_for_builder(prior)
        else:
            questions, prior = self._read_for_predictor(prior, standing.questions)
        return replace(state.with_prior(prior), standing=replace(standing, questions=questions))

    def changes(
        self, round: int, before: QuestionState, after: QuestionState, work: Results
    ) -> Changes:
        summary = {
            **after.standing.pools.sizes(),
            "searched": len(work.attempts),
            "evaluations": sum(attempt.evaluations for attempt in work.attempts),
            "training": work.training,
            "validation": work.validation,
            "validated": work.validated,
        }
        rows, arrays = _saved_models(before, after)
        return Changes(summary, rows | _round_rows(round, before, after, work.attempts), arrays)

    def graphs(self, state: QuestionState, question_ids: Sequence[int]) -> dict[int, Graph]:
        ids = {search_id(state.standing.pools.last_round[at], at): at for at in question_ids}
        graphs, run = {at: Graph() for at in question_ids}, self.session.run
        if not ids:
            return graphs
        wanted = f"WHERE search_id IN ({', '.join(map(str, ids))})"
        with views.connect(run.store, [run], ["nodes", "edges"]) as connection:
            for row in views.select(connection, f"FROM nodes {wanted} ORDER BY node"):
                fields = {name: row[name] for name in Node.__slots__}
                fields["program"] = state.library.parse_trusted(row["program"])
                graphs[ids[row["search_id"]]].nodes.append(Node(**fields))
            for row in views.select(connection, f"FROM edges {wanted} ORDER BY edge"):
                edge = row["source"], row["target"], row["mutation"]
                graphs[ids[row["search_id"]]].edges.append(edge)
        return graphs

    def checkpoint(self, committed: QuestionState, unfinished: Arrays) -> None:
        _, arrays = _saved_models(committed, committed)
        self.session.writer.commit({}, arrays | prefixed(_UNFINISHED, unfinished))

    def unfinished(self) -> Arrays:
        return under(_UNFINISHED, self.session.run.weights())

    @property
    def _encoder(self) -> Encoder:
        session = self.session
        return Encoder(self.setup.settings, session.run.store, session.workers, session.device)

    def _read_for_builder(self, prior: Builder) -> tuple[Sequence[str], Builder]:
        asked = [(own.question, self.setup.inputs[own.inputs[0]]) for own in self.setup.triplets]
        questions = bound(asked, prior.library, self._encoder, self.session.workers)
        known = prior.vocabulary.with_readings([*map(reading_of, questions)])
        return questions, replace(prior, vocabulary=known)

    def _read_for_predictor(
        self, prior: Prior, texts: Sequence[str]
    ) -> tuple[Sequence[str], Prior]:
        advice = prior.advice
        questions = self._encoder.encoded(texts)
        pinned = self._encoder.encoded([question for question, _ in advice.pins.values()])
        pins = {
            key: (q, pin) for (key, (_, pin)), q in zip(advice.pins.items(), pinned, strict=True)
        }
        predictor = prior.predictor.with_words_of([*texts, *pinned], self.setup.torch_seed(0))
        return questions, replace(prior, predictor=predictor, advice=replace(advice, pins=pins))


def _read_standing(run: StoredRun, library: Library) -> Standing:
    with views.connect(run.store, [run]) as connection:
        questions = views.select(connection, "FROM questions")
        fit_rows = views.select(connection, _FITS)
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
    texts = [row["question"] for row in questions]
    best = {r["question_id"]: library.parse(r["program"]) for r in questions if r["accuracy"]}
    scores = tuple(round_score(row["validation"], row) for row in rounds)
    advised = advised_since(run, texts, pools.last_round)
    return Standing(texts, pools, dict(fits), scores, best, advised)


def _saved_models(before: QuestionState, after: QuestionState) -> tuple[_Rows, Arrays]:
    rows, arrays = _Rows(), calibrations_to_arrays(after.calibrations)
    for committed, proposer in zip(before.proposers, after.proposers, strict=True):
        saved = proposer.save(committed)
        rows.update(saved.rows)
        arrays.update(saved.arrays)
    return rows, arrays


def _round_rows(
    round: int, before: QuestionState, after: QuestionState, attempts: Sequence[Attempt]
) -> _Rows:
    library, pools = after.library, after.standing.pools
    tables: _Rows = defaultdict(list)
    for attempt in attempts:
        at = attempt.question_id
        row = {
            "search_id": search_id(round, at),
            "round": round,
            "question": after.standing.questions[at],
            "question_id": at,
            "steps": attempt.steps,
            "stop_reason": attempt.stop_reason,
            "origin": attempt.best.origin,
            "pool": Pool(pools.pool[at]).name.lower(),
            "program": library.format(attempt.best.program),
            "accuracy": attempt.best.accuracy or 0.0,
            "tries": int(pools.tries[at]),
            "evaluations": attempt.evaluations,
        }
        tables["searches"].append(row)
        if before.standing.pools.pool[at] != pools.pool[at]:
            tables["pool_events"].append(row)
        for table, rows in _detail_rows(attempt, library).items():
            tables[table] += [detail | {"search_id": row["search_id"]} for detail in rows]
    return tables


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
