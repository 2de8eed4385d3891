"""Train a run's kind of discriminator with no search, on the same data and the full schedule.

    python benchmarks/chart_baseline.py RUN TRAIN TEST

One baseline sees the whole picture twice, and so cannot know which series is meant. The other
sees the keywords' labels, but does not look from them to their marks.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from progsmith.common.arrays import Flags
from progsmith.common.settings import configure
from progsmith.data.answers import normalise
from progsmith.jobs.registry import open_store
from progsmith.languages.charts import language as charts
from progsmith.languages.charts.finding import Subject
from progsmith.models.discriminator import Arrays, Discriminator, encode
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store.runs import StoredRun
from progsmith.tasks.budget import Budget
from progsmith.tasks.posing import deciphering
from progsmith.tasks.workers import Workers

BASELINES = {
    "the whole picture": ["whole_picture, whole_picture"] * 2,
    "the labels": ["find[X], whole_picture", "find[X], find[Y]"],
}

Examples = list[tuple[Subject, bool]]


def triplets(run: StoredRun, folder: Path) -> tuple[dict[str, Examples], int]:
    data, found = charts.read(folder, need_answers=True), defaultdict(list)
    posed = charts.pose(data, run.spec["schema"], [], deciphering(run.store, Workers(0, Budget())))
    for one, example in zip(posed, data.examples, strict=True):
        if not one.refusal:
            found[one.question].append((one.item, normalise(example.answer) == "yes"))
    return found, len(posed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    arguments = parser.parse_args()
    run = open_store(None).run(arguments.run)
    settings = configure(QuestionSettings(), run.spec["settings"]).discriminator
    library = charts.library(run.spec["schema"])
    (training, _), (testing, total) = (triplets(run, f) for f in (arguments.train, arguments.test))

    def encoded(examples: Examples, inputs: list[str]) -> tuple[Arrays, Flags]:
        program = library.parse(f"discriminator({inputs[len(examples[0][0].keywords) - 1]})")
        sights = [library.run(program, subject) for subject, _ in examples]
        return encode(settings, sights), np.array([answer for _, answer in examples])

    for name, inputs in BASELINES.items():
        right = 0
        for question in testing.keys() & training.keys():
            data, labels = encoded(training[question], inputs)
            rows, seed = np.arange(len(labels)), run.spec["seed"]
            network = Discriminator(settings).trained(
                data, labels, rows, seed, "cpu", settings.epochs
            )
            data, labels = encoded(testing[question], inputs)
            right += (network.answers(data, np.arange(len(labels)), "cpu") == labels).sum()
        print(f"{right / total:.1%} of {total} from {name}")


if __name__ == "__main__":
    main()
