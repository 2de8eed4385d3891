"""The learned programs against gradient boosting, with the same terms, folds and bout fitting.

    python benchmarks/pose_accuracy.py FOLDER [--unseen 5] [--seeds 1] [--set KEY=VALUE]...

Each part of the data is hidden from learning in turn: whole recordings, or spans of time if there
are too few of those. `sums` is `graph.attempts=0`. Boosting is slow, so it has only the first seed.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from progsmith.common.settings import parse_assignments
from progsmith.jobs.series.poses.learner import PoseLearner
from progsmith.jobs.series.poses.record import fold_programs
from progsmith.jobs.series.poses.settings import pose_settings
from progsmith.languages.poses.evidence.agreement import agreement
from progsmith.languages.poses.evidence.assessment import decided, fitted_rules
from progsmith.languages.poses.features.recipe import signals_in
from progsmith.languages.poses.output.ethogram import Ethogram
from progsmith.languages.poses.programs.bouts import PLAIN_RULE
from progsmith.languages.poses.programs.classifier import PoseClassifier
from progsmith.languages.poses.programs.runtime import subjects_in
from progsmith.search.derivation.state import Phase

GUARD_SECONDS = 2.5


def searched(search):
    """Return the state with the screened sums alone, and the last."""
    with threadpool_limits(1):
        state = screened = search.step(search.start())
        while state.phase != Phase.DONE:
            state = search.step(state)
        return screened.encode(), state.encode()


def programs(learner, seed, hidden):
    """Yield the predictions for `hidden`, with the graph's search off and then on."""
    searches = learner.searches(seed)
    done = Parallel(2)(map(delayed(searched), searches.values()))
    for title, encoded in zip(("sums", "programs"), zip(*done, strict=True), strict=True):
        states = {
            name: search.start().decode(search.problem.grammar, *state)
            for (name, search), state in zip(searches.items(), encoded, strict=True)
        }
        rules = learner.assess(fold_programs(states))["rules"]
        chosen = {name: state.chosen.program for name, state in states.items()}
        model = PoseClassifier(
            learner.design, chosen, dict.fromkeys(chosen, PLAIN_RULE) | rules
        ).model
        print(
            title, {name: " ".join(s.chosen.derivation) for name, s in states.items()}, flush=True
        )
        yield title, [(Ethogram.of(model, truth.recording), truth) for truth in hidden]


def binned(stored):
    """Given more than 255 levels, and weights, scikit-learn takes minutes to choose its bins."""
    return (127 * stored.T.astype(np.float32)).round().clip(-127, 127).astype(float, order="C")


def boosted(sample, split, seed):
    frames, _, stored = sample
    rows = frames.among(split.train)
    weights = frames.balanced(rows)
    model = HistGradientBoostingClassifier(
        max_features=0.2, early_stopping=False, random_state=seed
    )
    return model.fit(binned(stored[:, rows]), frames.positive[rows], weights / weights.mean())


def boosting(learner, seed, hidden):
    """Each behaviour's trees get the whole pool of terms, of which a program has at most 12."""
    design, targets = learner.design, {target.name: target for target in learner.samples}
    models = {
        target.name: [boosted(sample, split, seed) for split in target.splits]
        for target, sample in learner.samples.items()
    }

    def lanes(recording, choose):
        signals, found = signals_in(design["recipe"], recording), []
        for subject in subjects_in(design, signals, recording.tracks.animals):
            pool = learner.samples[targets[subject.behaviours[0]["name"]]].pool
            terms = binned(pool.measured(subject.signals, np.arange(len(recording))))
            found.append([])
            for behaviour in subject.behaviours:
                chances = np.zeros(len(recording))
                for model, frames in choose(behaviour["name"]):
                    chances[frames] = model.predict_proba(terms)[frames, 1]
                found[-1].append(subject.lane(behaviour, chances))
        return found

    def held_out(at, name):
        splits = zip(models[name], targets[name].scored_splits, strict=False)
        return [(model, split.valid[at]) for model, split in splits if split.valid[at].any()]

    held = {
        truth: lanes(truth.recording, lambda name, at=at: held_out(at, name))
        for at, truth in enumerate(learner.truths)
    }
    rules = fitted_rules(design, held, {})
    model = design | {"behaviours": [b | {"bouts": rules[b["name"]]} for b in design["behaviours"]]}
    unseen = {t: lanes(t.recording, lambda name: [(models[name][-1], slice(None))]) for t in hidden}
    yield "boosting", decided(model, unseen)


def part(truths, at, count):
    """Return one part's labels, and a declaration of all the rest as what was annotated."""
    if len(truths) >= count:
        hidden = truths[at::count]
        return hidden, "; ".join(f"{truth.recording.name}: 999999999-" for truth in hidden)
    hidden, declared = [], []
    for truth in truths:
        recording = truth.recording
        frames = np.arange(len(recording)) * count // len(recording) == at
        before, after = recording.times[:-1][frames][[0, -1]] + [-GUARD_SECONDS, GUARD_SECONDS]
        hidden.append(replace(truth, scored=truth.scored & frames))
        declared.append(f"{recording.name}: " + f"0-{before}, " * bool(before > 0) + f"{after}-")
    return hidden, "; ".join(declared)


def show(title, evidence):
    print(f"\n{title}\n| Behaviour | F1 | Time | Bouts | Bout precision | Bout recall |")
    rows = evidence["behaviours"]
    for row in rows:
        time, bouts = (row[f"predicted{of}"] / row[f"labelled{of}"] for of in ("", "_bouts"))
        print(
            f"| {row['behaviour']} | {row['f1']:.3f} | {time:.2f} | {bouts:.2f} | "
            f"{row['bout_precision'] or 0:.2f} | {row['bout_recall']:.2f} |"
        )
    print(f"| Mean | {np.mean([row['f1'] for row in rows]):.3f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--unseen", type=int, default=5, help="parts to hide, each in turn")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", choices=["programs", "boosting"])
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    changes = parse_assignments(arguments.set)

    def prepared(**more):
        settings = pose_settings(changes | more)
        return PoseLearner.prepare(arguments.folder, None, settings, "derivation", [])

    runs = [(programs, seed) for seed in range(arguments.seeds)] + [(boosting, 0)]
    pairs, truths = defaultdict(list), prepared().truths
    for at in range(arguments.unseen):
        hidden, declared = part(truths, at, arguments.unseen)
        learner = prepared(**{"labels.annotated": declared})
        for method, seed in runs:
            if arguments.only in (None, method.__name__):
                for title, found in method(learner, seed, hidden):
                    pairs[title, seed] += found
    for (title, seed), found in pairs.items():
        show(f"{title}, seed {seed}", agreement(found))


if __name__ == "__main__":
    main()
