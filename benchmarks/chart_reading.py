"""Say how much of a run's loss on some charts is from reading them.

    python benchmarks/chart_reading.py RUN DATA

Where DATA has annotations.json, the run's programs also answer from that, which gives the loss
exactly. Otherwise it has an upper bound: the errors that nothing else accounts for.
"""

import argparse
from collections import Counter
from pathlib import Path

from chart_data import templated_charts

import progsmith
from progsmith.data.answers import normalise
from progsmith.jobs.questions.languages import library_of
from progsmith.jobs.registry import open_store
from progsmith.languages.charts.language import language as charts
from progsmith.languages.charts.measures import Measure
from progsmith.languages.dataset import read_data
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.templates import templates_in


def has_tie(library: Library, program: str, item: object) -> bool:
    """Whether the program ranks series, and the picture shows several in that rank."""
    steps = library.trace(library.parse(program), item)
    for step in steps:
        measures = steps[step.arguments[0]].value if len(step.arguments) == 1 else None
        if isinstance(measures, tuple) and isinstance(measures[0], Measure):
            return sum(measure.marks[0] in step.value for measure in measures) > 1
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    stored, data = (
        open_store(None).run(arguments.run),
        read_data(charts, arguments.data, need_answers=True),
    )
    schema, total = stored.spec["schema"], len(data.examples)
    library = library_of(stored)
    rows = progsmith.load(arguments.run).predict(arguments.data)
    triplets = progsmith.sql("SELECT run, question FROM questions")
    templates = templates_in(row["question"] for row in triplets if row["run"] == stored.name)
    templated = templated_charts(arguments.data, schema, templates, stored.store)
    given = {
        (example.question, example.input, normalise(example.answer)) for example in data.examples
    }

    causes: Counter[str] = Counter()
    for example, row, one in zip(data.examples, rows, templated.examples, strict=True):
        said = {1: "yes", 0: "no"}.get(row["prediction"], normalise(row["prediction"]))
        if said == normalise(example.answer):
            causes["right"] += 1
        elif (example.question, example.input, said) in given:
            causes["the data gives both answers"] += 1
        elif row["prediction"] is None:
            causes["unanswered"] += 1
            print(row["reason"])
        elif has_tie(library, row["program"], templated.inputs[one.input]):
            causes["several series tie in the picture"] += 1
        else:
            causes["any other error"] += 1
    for cause, count in causes.most_common():
        print(f"{count:6} {count / total:7.2%}  {cause}")

    if (arguments.data / "annotations.json").exists():
        exact = templated_charts(arguments.data, schema | {"annotations": True}, templates)
        programs = {
            one.question: row["program"]
            for one, row in zip(templated.examples, rows, strict=True)
            if row["program"]
        }
        right = 0
        for example in exact.examples:
            try:
                program = library.parse(programs[example.question])
                value = library.run(program, exact.inputs[example.input])
            except (KeyError, Undefined):
                continue
            right += normalise(value) == normalise(example.answer)
        print(f"{right:6} {right / total:7.2%}  right from the annotations")


if __name__ == "__main__":
    main()
