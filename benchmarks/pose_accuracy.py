"""Frame F1 of the learned programs against gradient boosting, on the same features and frames.

    python benchmarks/pose_accuracy.py FOLDER [--folds 5] [--seeds 3] [--set KEY=VALUE]...

"Held out" is the run's own validation, which also picks the program. "Unseen" cuts each recording
into folds, hides one at a time from learning altogether, and pools the predictions.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

from progsmith.common.settings import parse_assignments
from progsmith.jobs.series.pose_learner import PoseLearner
from progsmith.jobs.series.pose_settings import pose_settings
from progsmith.languages.poses import runtime
from progsmith.languages.poses.recipe import signals_in
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.windows import FRAME

GUARD_SECONDS = 2.5


def every_frame(learner, target, truth):
    """Yield each subject's windows x features x frames, with its labels."""
    windows = [FRAME, *learner.settings.rules.parsed_windows()]
    animals = signals_in(learner.study.recipe, truth.recording)
    for at in runtime.subjects_of(target.about, truth.recording.tracks.animals):
        read, columns = runtime.summaries_of(animals[at]), range(len(learner.schemas[0].names))
        values = [[read(c, w.statistic, w.milliseconds) for c in columns] for w in windows]
        yield np.array(values), truth.of(at, target.name)


def rows(values):
    return values.reshape(-1, values.shape[-1]).T


def program_predictions(learner, schema, program, values):
    windows = [
        (w.statistic, w.milliseconds) for w in (FRAME, *learner.settings.rules.parsed_windows())
    ]

    def read(column, *window):
        return runtime.bounded(values[windows.index(window), column], vars(schema), column)

    return runtime.logit(parse(program, schema), read) >= 0


def boosted(samples, values):
    """Predict at the usual threshold, and at the one that weighs both classes alike."""
    labels = np.concatenate([sample.positive for sample in samples])
    model = HistGradientBoostingClassifier(random_state=0)
    model.fit(np.concatenate([rows(sample.values) for sample in samples]), labels)
    chances = model.predict_proba(rows(values))[:, 1]
    return {"boosting": chances >= 0.5, "boosting, balanced": chances >= labels.mean()}


def held_out(learner, seeds, scores):
    for seed in range(seeds):
        for name, search in learner.searches(seed).items():
            started, chosen = time.process_time(), search.run().chosen
            scores.setdefault((name, "held out", "progsmith"), []).append(chosen.score)
            scores.setdefault((name, "rules", "progsmith"), []).append(chosen.rules)
            scores.setdefault((name, "CPU s", "progsmith"), []).append(
                time.process_time() - started
            )
    for target, (train, valid) in zip(learner.targets, learner.samples, strict=True):
        for method, predicted in boosted([train], valid.values).items():
            scores[target.name, "held out", method] = [f1_score(valid.positive, predicted)]


def unseen(folder, changes, whole, folds, seeds, scores):
    pooled = {}
    for fold in range(folds):
        hidden = {
            truth: np.array_split(np.arange(len(truth.recording)), folds)[fold]
            for truth in whole.study.truths
        }
        declared = "; ".join(without(truth.recording, frames) for truth, frames in hidden.items())
        settings = pose_settings(changes | {"labels.annotated": declared})
        learner = PoseLearner.prepare(folder, None, settings, "derivation", [])
        for target, samples, schema in zip(
            learner.targets, learner.samples, learner.schemas, strict=True
        ):
            tests = [
                (values[..., frames], labels[frames])
                for truth, frames in hidden.items()
                for values, labels in every_frame(learner, target, truth)
            ]
            values, labels = (np.concatenate(part, axis=-1) for part in zip(*tests, strict=True))
            # Boosting needs no validation, so it trains on those frames too.
            found = {(method, 0): said for method, said in boosted(samples, values).items()}
            for seed in range(seeds):
                program = learner.searches(seed)[target.name].run().chosen.program
                found["progsmith", seed] = program_predictions(learner, schema, program, values)
            for (method, seed), predicted in found.items():
                pooled.setdefault((target.name, method, seed), []).append([labels, predicted])
    for (name, method, _), parts in pooled.items():
        scores.setdefault((name, "unseen", method), []).append(f1_score(*np.hstack(parts)))


def without(recording, frames):
    """Declare all of a recording as annotated, but for these frames and a guard about them."""
    before = recording.times[frames[0]] - GUARD_SECONDS
    after = f"{recording.times[frames[-1]] + GUARD_SECONDS}-"
    return f"{recording.name}: " + (f"0-{before}, {after}" if before > 0 else after)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    changes, scores = parse_assignments(arguments.set), {}
    with threadpool_limits(1):
        whole = PoseLearner.prepare(
            arguments.folder, None, pose_settings(changes), "derivation", []
        )
        held_out(whole, arguments.seeds, scores)
        unseen(arguments.folder, changes, whole, arguments.folds, arguments.seeds, scores)
    for names, values in sorted(scores.items()):
        print(*names, f"{np.mean(values):.3f} ± {np.std(values):.3f}", sep=" | ")


if __name__ == "__main__":
    main()
