"""Count how often the default search recovers a program planted in noisy generated data.

python benchmarks/sequence_recovery.py
"""

import numpy as np

from progsmith.jobs.series.sequences.learner import SequenceLearner
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.generate import SAMPLE_PROGRAM, mice

SEEDS = range(5)
FOLD = "fold(speed[0.3*own_speed - 0.3*other_speed + 0.9*acc])"
PLANTED = [(SAMPLE_PROGRAM, False, 2000), (FOLD, False, 2000), (f"map_prefixes({FOLD})", True, 500)]


def words(classifier: Classifier) -> list[str]:
    """Return the rules in no order, since a test may be negated and its branches swapped."""
    return sorted(classifier.outline().replace("(", " ").replace(")", " ").split())


def main() -> None:
    print("| Planted program | Examples | Same rules | F1 on clean labels |\n|---|---|---|---|")
    for program, per_frame, size in PLANTED:
        same, scores = 0, []
        for seed in SEEDS:
            data = mice(size, seed, program, per_frame, noise=0.05)
            learner = SequenceLearner.prepare(data, None, {})
            found = learner.design.classifier(learner.search(seed).run())
            planted = Classifier(learner.design.schema, program)
            same += words(found) == words(planted)
            scores.append(found.evaluate(mice(1000, 99, program, per_frame, noise=0))["f1"])
        spread = f"{np.mean(scores):.3f} ± {np.std(scores):.3f}"
        print(f"| `{planted.outline()}` | {size} | {same} of {len(SEEDS)} | {spread} |", flush=True)


if __name__ == "__main__":
    main()
