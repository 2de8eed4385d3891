"""Answer many examples at once. Validation, `predict` and `evaluate` all come through here."""

from collections.abc import Callable

from progsmith.languages.dataset import missing_input
from progsmith.languages.language import Data, Grader
from progsmith.languages.module import Undefined
from progsmith.languages.questions import Triplet
from progsmith.search.questions.answering import Runs, choose_program
from progsmith.search.questions.prior import Prior
from progsmith.tasks.outcome import Outcome
from progsmith.tasks.proposals import propose
from progsmith.tasks.workers import Workers


def answer_examples(
    data: Data, graders: Callable[[Triplet], Grader], prior: Prior, workers: Workers, device: str
) -> list[Outcome]:
    def runs_on(name: str) -> Runs:
        return Runs(graders(Triplet("", (name,), ("",))) if name in data.inputs else None)

    asked = [(example.question, runs_on(example.input)) for example in data.examples]
    proposals = propose(asked, prior, workers, device)
    library = prior.lexicon.library
    outcomes = []
    for example, (_, runs), proposal in zip(data.examples, asked, proposals, strict=True):
        program = choose_program(proposal.ranking, runs, library.shortest)
        text = library.format(program)
        try:
            if example.input not in data.inputs:
                raise Undefined(missing_input(data, example))
            outcomes.append(Outcome(text, library.run(program, data.inputs[example.input])))
        except Undefined as reason:
            outcomes.append(Outcome(text, reason=str(reason)))
    return outcomes
