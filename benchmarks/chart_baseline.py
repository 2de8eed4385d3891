"""Train a run's kind of discriminator with no search, on the same data and the full schedule.

    python benchmarks/chart_baseline.py RUN TRAIN TEST

One baseline sees the whole picture twice, and so cannot know which series is meant. The other
sees the keywords' labels, but does not look from them to their marks.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from chart_data import templated_charts

from progsmith.common.arrays import Arrays
from progsmith.data.answers import normalise
from progsmith.jobs.questions.languages import library_of
from progsmith.jobs.registry import open_store
from progsmith.languages.charts.subject import Subject
from progsmith.languages.interpreter import Interpreter
from progsmith.store.runs import StoredRun

BASELINES = {
    "the whole picture": ["whole_picture, whole_picture"] * 2,
    "the labels": ["find[X], whole_picture", "find[X], find[Y]"],
}

Examples = list[tuple[Subject, str]]


def triplets(run: StoredRun, folder: Path) -> tuple[dict[str, Examples], int]:
    templated, found = (
        templated_charts(folder, run.spec["schema"], store=run.store),
        defaultdict(list),
    )
    for example in templated.examples:
        if not templated.fault(example):
            found[example.question].append(
                (templated.inputs[example.input], normalise(example.answer))
            )
    return found, len(templated.examples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    arguments = parser.parse_args()
    run = open_store(None).run(arguments.run)
    library = library_of(run)
    blank = library.modules[library.names.index("discriminator")].network
    (training, _), (testing, total) = (triplets(run, f) for f in (arguments.train, arguments.test))

    def encoded(examples: Examples, inputs: list[str]) -> tuple[Arrays, list[str]]:
        program = library.parse(f"discriminator({inputs[len(examples[0][0].keywords) - 1]})")
        subjects, answers = map(list, zip(*examples, strict=True))
        return blank.encode(Interpreter(library, subjects, answers).features(program)), answers

    for name, inputs in BASELINES.items():
        right = 0
        for question in testing.keys() & training.keys():
            data, labels = encoded(training[question], inputs)
            rows, seed = np.arange(len(labels)), run.spec["seed"]
            network = blank.trained(data, labels, rows, seed, "cpu", blank.settings.epochs)
            data, labels = encoded(testing[question], inputs)
            given = network.answers(data, np.arange(len(labels)), "cpu")
            right += sum(
                normalise(value) == label for value, label in zip(given, labels, strict=True)
            )
        print(f"{right / total:.1%} of {total} from {name}")


if __name__ == "__main__":
    main()
