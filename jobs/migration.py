"""Bring a run of store format 1 or 2 up to date. No other code knows how such runs differ.

Readers apply this in memory, so a store that is read-only still opens. The run's first writer
stores the result. Each step publishes by one rename and can be repeated, so a kill loses nothing.
Every command imports this file, so what is heavy is imported where it is used.
"""

import copy
import json
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import warn
from progsmith.store.contents import CONTENTS, WEIGHTS
from progsmith.store.runs import StoredRun

if TYPE_CHECKING:
    from progsmith.store.writer import Writer

Spec = dict[str, Any]
Arrays = dict[str, Any]

_GONE_FROM_SEARCH = """
    baseline.bound_growth baseline.exploration baseline.mutation baseline.samples
    graph.first_keep graph.last_keep graph.max_looks graph.min_gain program.final_epochs
    program.neighbours program.simplify program.thorough select.epochs train.anneal train.clip
    train.decay train.keep_best train.max_batches train.min_batches train.weight_share
"""
_GONE = {
    "questions": """
        builder.averaging builder.batch builder.dropout builder.learning_rate builder.name_matching
        builder.steps builder.width discriminator.batch discriminator.side
        discriminator.mixed_precision discriminator.trial_epochs discriminator.trial_examples
        enumeration.sample fits.accuracy fits.doubt fits.merge fits.other_inputs fits.recall
        graph.guided graph.shortest lexicon.beam lexicon.learning_rate lexicon.skip_above
        neighbour.always predictor.averaging predictor.hidden_words predictor.learning_rate
        predictor.steps reading reinforce.batch validation.calibrate
    """,
    "sequences": f"""{_GONE_FROM_SEARCH}
        data.balance data.batch data.brier data.caution data.min_batches data.softness
        lstm.batch lstm.epochs lstm.rate rules.thresholds terms.cost terms.per_class terms.ridge
        terms.sample terms.shape_reach terms.span_reach
    """,
    "poses": f"""{_GONE_FROM_SEARCH}
        data.balance data.batch data.bout_cost data.bout_decay data.frames data.max_weight
        data.softness data.split poses.min_coverage poses.reader rules.all_features_cost
        rules.operators rules.sequence_operators rules.stand_in_units terms.cost terms.decay
        terms.limits terms.most
    """,
    "formulas": f"{_GONE_FROM_SEARCH} data.batch data.rows",
    "circuits": """
        batch exact.steps gradient.depth gradient.epochs gradient.max_nodes gradient.noise
        gradient.rate gradient.restarts gradient.splits
    """,
}


def migrate_spec(stored: Spec) -> Spec:
    """A setting that has gone is kept in `asked`, as a record and for saved schedules."""
    spec, kind = copy.deepcopy(stored), _kind(stored)
    spec.setdefault("asked", {})
    if kind == "questions":
        _question_spec(spec)
    elif kind == "sequences":
        _sequence_spec(spec)
    elif kind == "poses":
        _pose_spec(spec)
    for name in _GONE.get(kind, "").split():
        if name in spec["settings"]:
            spec["asked"].setdefault(name, str(spec["settings"].pop(name)))
    return spec


def migrate_weights(run: StoredRun, arrays: Arrays) -> Arrays:
    import numpy as np

    kind, arrays = _kind(run.stored_spec), dict(arrays)
    # Commits once had no list of their files, so only this notices that the weights are lost.
    unlisted = [commit for commit in run.commits() if not (commit / CONTENTS).exists()]
    has_rounds = any((commit / "rounds.parquet").exists() for commit in unlisted)
    if kind != "circuits" and has_rounds and not arrays:
        raise run.damaged(f"{unlisted[-1] / WEIGHTS} is missing")
    if kind == "questions" and "allowed" in arrays:
        arrays.setdefault("commutes", np.zeros((len(arrays["allowed"]),) * 2, bool))
    if kind in ("sequences", "poses", "formulas"):
        for name in [name for name in arrays if name.endswith("notes")]:
            state = _search_state(json.loads(arrays[name].tobytes()))
            if kind == "poses":
                target = name.removesuffix("/notes")
                _pose_state(state, run.stored_spec, int(target))
                arrays[f"{target}/none"] = np.zeros(0, np.float32)
            arrays[name] = np.frombuffer(json.dumps(state).encode(), np.uint8)
    return arrays


def _kind(spec: Spec) -> str:
    if "modules" in spec:
        return "questions"
    return str(spec["plugin"]["kind"] if "plugin" in spec else spec["language"])


# Questions

_SEARCHES_PER_ROUND = 10**9
_ROUGH_NUMBER = re.compile(r"\d{6}")
"""Under the first `reading`, whole numbers this long were equal to their neighbours."""


def _question_spec(spec: Spec) -> None:
    settings = spec["settings"]
    if "header_of_largest" in spec["modules"]:  # Its weights are for the modules of single tables.
        by_place = {"first": "topmost", "last": "bottommost"}
        spec["chosen_modules"] = [by_place.get(name, name) for name in spec["modules"]]
    spec["spelling"].pop("keeps_codes", None)
    spec["read_as"] = settings.get("reading", 1)
    settings["additions"] = settings["fits.doubt"] or not settings["neighbour.always"]
    if not settings["additions"]:
        spec["asked"].setdefault("preset", "paper")
    elif settings.get("language.modules") == "published":
        spec["asked"].setdefault("preset", "compact")
    if settings.get("builder.enabled"):
        settings["lexicon.name_matching"] = settings["builder.name_matching"]
    if "reading" not in settings and spec["language"] != "charts":  # Every language had these.
        for name in ("language.modules", "language.annotations"):
            settings.pop(name, None)


def reread_questions(writer: "Writer", data: Path, valid: Path | None) -> None:
    """Before a migrated run first resumes, store its examples as they are read today.

    A triplet is tried again if an example of it reads differently, or may have fitted only roughly.
    Data that has itself changed is left for the job to refuse.
    """
    if "read_as" not in (run := writer.run).spec:
        return
    from progsmith.jobs.questions import stored
    from progsmith.jobs.questions.checks import read_complete
    from progsmith.jobs.questions.languages import language_of, library_of
    from progsmith.jobs.questions.settings import stored_settings
    from progsmith.jobs.questions.sources import Sources
    from progsmith.store import views

    language, binds = language_of(run), bool(library_of(run).bound)
    train = read_complete(language, data)
    held = read_complete(language, valid, "val") if valid else None
    fingerprints = stored.fingerprints(train, held)
    for name, read in (("inputs", train), ("validation inputs", held)):
        if read and fingerprints[name] != run.spec["fingerprints"][name]:
            with_other_splits = language.find_inputs(read.file, {e.input for e in read.examples})
            if stored.fingerprint_of(with_other_splits) != run.spec["fingerprints"][name]:
                return
    before = views.query(run, "SELECT * EXCLUDE (run) FROM examples ORDER BY example")
    now = stored.example_rows(train, 0)[: len(before)]
    changed = [(old, new) for old, new in zip(before, now, strict=False) if old != new]
    is_masked = language._splitter is not None
    if len(now) < len(before) or not all(_is_same_line(*pair, is_masked) for pair in changed):
        return
    stale = {row["question"] for pair in changed for row in pair}
    if run.spec["read_as"] == 1:
        stale |= {row["question"] for row in now if _ROUGH_NUMBER.search(row["answer"])}
    if stale:
        sources = Sources(language, stored_settings(language, run.spec), train, held, binds)
        keys = [(t.question, t.inputs[0] if binds else None) for t in sources.triplets]
        ids, moved, lapsed = {key: at for at, key in enumerate(keys)}, {}, set()
        for row in views.query(run, "FROM triplets") if keys else ():
            key, at = (row["question"], row["input"] if binds else None), row["question_id"]
            moved[at] = ids.get(key, _SEARCHES_PER_ROUND - 1 - at)
            if key not in ids or row["question"] in stale:
                lapsed.add(at)
        writer.rewrite(partial(_reread_table, examples=now, moved=moved, lapsed=lapsed))
        warn([f"Run '{run.name}' is from an earlier version, so some questions are tried again."])
    spec = {name: value for name, value in run.spec.items() if name != "read_as"}
    writer.set_spec(spec | {"fingerprints": fingerprints})


def _is_same_line(old: dict[str, Any], new: dict[str, Any], is_masked: bool) -> bool:
    """Numbers were masked otherwise, a list was text, and all questions had bodies and working."""
    has_same_question = is_masked or old["question"].endswith(new["question"])
    has_same_answer = old["answer"] == new["answer"] or old["answer"].startswith("[")
    has_working = "####" in new["answer"]
    return all([old["input"] == new["input"], has_same_question, has_same_answer or has_working])


def _reread_table(
    name: str, table: Any, examples: list[dict[str, Any]], moved: dict[int, int], lapsed: set[int]
) -> Any:
    """A triplet that lapses keeps its searches, and the job lists it again as a new one."""
    import numpy as np
    import pyarrow as pa

    if name == "examples":
        return pa.Table.from_pylist(
            [examples[at] for at in table["example"].to_pylist()], table.schema
        )
    if name in ("triplets", "embeddings"):
        table = table.filter(~np.isin(table["question_id"], [*lapsed]))
    for column in {"question_id", "search_id"}.intersection(table.column_names):
        rounds, ids = np.divmod(table[column].to_numpy(), _SEARCHES_PER_ROUND)
        ids = np.array([moved.get(at, at) for at in ids.tolist()], np.int64)
        renumbered = pa.array(rounds * _SEARCHES_PER_ROUND + ids)
        table = table.set_column(table.column_names.index(column), column, renumbered)
    return table


# The derivation search

_STOP_REASONS = {
    "selected": "chose the best program found",
    "selected, at the split limit": "chose the best program found within the search budget",
}


def _search_state(state: dict[str, Any]) -> dict[str, Any]:
    """A candidate did not always count its own rules."""
    candidates = [row if row[4:] else [*row, len(row[1])] for row in state["candidates"]]
    reason = _STOP_REASONS.get(state["stop_reason"], state["stop_reason"])
    return {"dropped": []} | state | {"candidates": candidates, "stop_reason": reason}


def _sequence_spec(spec: Spec) -> None:
    settings = spec["settings"] = {"terms.most": 0, "data.folds": 0} | spec["settings"]
    if settings["train.weight_share"]:
        is_data_set = settings["data.groups"] and settings["program.final_epochs"] == 6
        settings["method"] = settings["data.groups"] if is_data_set else "paper"
        spec["asked"].setdefault("preset", settings["method"])
    else:
        settings["method"] = "short" if settings.get("data.min_batches") == 1 else "full"
    if spec["strategy"] == "lstm":
        settings["program.epochs"] = settings["lstm.epochs"]
        settings["program.rate"] = settings["lstm.rate"]


def estimator_class() -> type:
    """Return the estimator, once the classes that its old pickles hold can be found."""
    from progsmith.jobs.series.estimator import SequenceClassifier
    from progsmith.languages.sequences import schema

    vars(schema)["Schema"] = schema.SeriesSchema
    return SequenceClassifier


# Poses

_GROUP_SEARCH = ("program.refinements", "graph.", "select.")
_UNFITTED = {"bouts.threshold": 0.5, "bouts.min_length": 0.0}
_SAME_GRAPHS = {"rules.sequence_operators": "add min max", "rules.stand_in_units": 8}
_STAND_IN = {
    "kept": [[["root", "sequence1", 0, ""], ["sum:1"]]],
    "shared": True,
    "quality": 0.0,
    "values": "none",
}
"""Takes the place of a network that today's grammar cannot hold. Its candidate has the program."""


def _pose_spec(spec: Spec) -> None:
    settings, design = spec["settings"], spec["design"]
    recipe = design["recipe"] = {"seldom": [], "landmarks": [], "heights": []} | design["recipe"]
    if "poses.join_tracks" not in settings or settings.get("poses.reader") == 1:
        # Its programs' features are of tracks that were never joined, or of a sensor's columns.
        settings |= {"poses.join_tracks": False, "poses.keypoints": not recipe["sensor"]}
    if "bouts.smoothing" not in settings:  # These were the defaults, which are now fitted.
        settings = {name: v for name, v in settings.items() if _UNFITTED.get(name) != v}
    if _is_on_groups(spec):
        settings = {name: v for name, v in settings.items() if not name.startswith(_GROUP_SEARCH)}
    rivals = [about["name"] for about in design["behaviours"] if design.get("exclusive")]
    for about in design["behaviours"]:
        terms = len(about["schema"]["names"]) * len(settings["rules.windows"].split())
        about.setdefault("terms", min(settings["program.max_rules"], terms))
        about.setdefault("actor", "named")
        about.setdefault("excludes", [name for name in rivals if name != about["name"]])
        about["schema"]["classes"] = [False, about["name"]]
        if not spec["valid"]:  # What it learns from now on is fitted to every frame.
            about["held_out"] = {}
    spec["settings"] = settings


def _pose_state(state: dict[str, Any], stored: Spec, behaviour: int) -> None:
    """Respell programs over groups, and begin again any search whose graphs cannot go on."""
    settings = stored["settings"]
    has_same_folds = not _is_on_groups(stored) and not settings.get("data.split")
    if has_same_folds and all(settings.get(name, v) == v for name, v in _SAME_GRAPHS.items()):
        return
    for candidate in state["candidates"]:
        candidate[0] = _over_terms(
            candidate[0], stored["design"]["behaviours"][behaviour]["schema"]
        )
    state["best"] = [[rules, place, _STAND_IN] for rules, place, _ in state["best"]]
    state["queue"] = []
    if not has_same_folds:  # A program is never scored on frames that it was fitted to.
        state["fold_programs"] = {str(rules): [] for rules, *_ in state["best"]}
    if state["phase"] != "done":
        state |= {"phase": "screen", "fits": 0, "counters": {}, "stop_reason": None}


def _is_on_groups(spec: Spec) -> bool:
    return "terms" not in spec["design"]["behaviours"][0]


def _over_terms(text: str, fields: dict[str, Any]) -> str:
    """Move each window down onto the features that it covers, which makes terms of them."""
    import numpy as np

    from progsmith.languages.sequences.parser import parse
    from progsmith.languages.sequences.schema import SeriesSchema
    from progsmith.languages.sequences.terms.measures import Measure
    from progsmith.languages.sequences.text import to_text

    schema, terms = SeriesSchema(**fields), dict[Measure, int]()

    def weighed(pairs: list[tuple[int, float]], bias: float, window: list[Any]) -> dict[str, Any]:
        keys = [Measure(window[0], column, milliseconds=window[2]) for column, _ in pairs]
        weights = [weight for _, weight in pairs]
        means = [float(f"{schema.mean[column]:.4g}") for column, _ in pairs]
        return {
            "rule": "sum",
            "columns": [terms.setdefault(key, len(terms)) for key in keys],
            "weights": [weights],
            "thresholds": [means],
            "units": [""] * len(pairs),
            "carried": [[]],
            "bias": [round(bias + float(np.dot(weights, means)), 8)],
        }

    def moved(node: dict[str, Any], window: list[Any]) -> dict[str, Any]:
        if node["rule"] == "window":
            return moved(node["arguments"][0], node["window"])
        if "arguments" in node:
            return node | {"arguments": [moved(part, window) for part in node["arguments"]]}
        if node["rule"] == "sum":
            return node
        pairs, bias = list(zip(node["columns"], node["weights"][0], strict=True)), node["bias"][0]
        whole = weighed(pairs * (window[0] != "std"), bias, window)
        # A deviation was held within the range of the feature itself, which a term's is not.
        for column, weight in pairs * (window[0] == "std"):
            ends = sorted(weight * end[column] for end in (schema.low, schema.high))
            part = weighed([(column, weight)], 0, window)
            for rule, end in zip(("max", "min"), ends, strict=True):
                part = {"rule": rule, "arguments": [part, weighed([], end, window)]}
            whole = {"rule": "add", "arguments": [whole, part]}
        return whole

    root = moved(parse(text, schema), [])
    return to_text({"terms": [*terms]} | root, schema.names)
