"""Count how often the default search recovers a program planted in noisy generated data.

    python benchmarks/sequence_recovery.py [--only NAME]...

NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES= compiles the kernels for another CPU.
"""

import argparse
from dataclasses import replace

import numpy as np
import tables
from joblib import Parallel, delayed

from progsmith.jobs.series.sequences.learner import SequenceLearner
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.expression import leaves
from progsmith.languages.sequences.generate import SAMPLE_PROGRAM, mice
from progsmith.languages.sequences.parser import parse

FOLD = "fold(speed[0.3*own_speed - 0.3*other_speed + 0.9*acc])"
ON_TERMS = (
    "if sum[-5.0*(t1 - 12.0)] >= 0 then sum[1.0*(t2 - 120.0)] else sum[8.0*(t3 - 10.0)] "
    "where t1 = mean(gap_cm); t2 = max(facing_deg); t3 = mean(own_speed)"
)
SIZES = (200, 900, 9000)
# Each has a program, its sizes, its seeds, and whether its features have groups.
CASES = {
    "tutorial": (SAMPLE_PROGRAM, [2000], 20, True),
    "condition": (SAMPLE_PROGRAM, SIZES, 5, True),
    "no groups": (SAMPLE_PROGRAM, SIZES, 5, False),
    "terms": (ON_TERMS, SIZES, 5, False),
    "fold": (FOLD, [2000], 5, True),
    "prefixes": (f"map_prefixes({FOLD})", [500], 5, True),
}


def words(classifier: Classifier) -> list[str]:
    """Return the rules in no order, since a test may be negated and its branches swapped."""
    return sorted(classifier.outline().replace("(", " ").replace(")", " ").split())


def has_gate(node, terms) -> bool:
    """Say whether some `if` tests the gap and nothing else."""
    if node["rule"] == "if":
        parts = (leaf for leaf, _ in leaves(node["arguments"][0]))
        read = {terms[c].column if p["rule"] == "sum" else c for p in parts for c in p["columns"]}
        if read == {0}:
            return True
    return any(has_gate(part, terms) for part in node.get("arguments", ()))


def recovered(program, size, seed, has_groups):
    per_frame = program.startswith("map")
    data = mice(size, seed, program, per_frame)
    data = data if has_groups else replace(data, groups={})
    learner = SequenceLearner.prepare(data, None, {}, seed=seed)
    found = learner.design.classifier(learner.search(seed).run())
    root, planted = parse(found.program, found.schema), Classifier(found.schema, program)
    f1 = found.evaluate(mice(1000, 99, program, per_frame, noise=0))["f1"]
    return words(found) == words(planted), has_gate(root, root.get("terms")), f1, found.outline()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=CASES)
    parser.add_argument("--misses", action="store_true", help="print each inexact program")
    options = parser.parse_args()
    tables.header("Case", "Examples", "Same rules", "Finds the condition", "F1 on clean labels")
    for name in options.only or CASES:
        program, sizes, seeds, has_groups = CASES[name]
        for size in sizes:
            runs = Parallel(2)(
                delayed(recovered)(program, size, s, has_groups) for s in range(seeds)
            )
            same, gated, scores, outlines = zip(*runs, strict=True)
            counts = (f"{sum(flags)} of {seeds}" for flags in (same, gated))
            tables.row(name, f"{size:,}", *counts, f"{np.mean(scores):.3f} ± {np.std(scores):.3f}")
            for outline in np.array(outlines)[~np.array(same) & options.misses]:
                print("   ", outline)


if __name__ == "__main__":
    main()
