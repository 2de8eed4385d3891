"""Answer many examples at once. Validation, `predict` and `evaluate` all come through here."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from progsmith.data.answers import Answer, normalise
from progsmith.data.questions import Triplet
from progsmith.languages.dataset import missing_input
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.language import Data, Grader
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program
from progsmith.search.questions.answering import Runs, choose_program
from progsmith.search.questions.prior import Prior
from progsmith.tasks.outcome import Outcome
from progsmith.tasks.proposals import propose
from progsmith.tasks.workers import Workers

_DIGITS_COMPARED = 9

Graders = Callable[[Triplet], Grader]


def current_graders(library: Library, inputs: Mapping[str, Any], graders: Graders) -> Graders:
    """A language's own graders know nothing of what its modules have learned since."""
    return partial(Interpreter.of, library, inputs) if library.has_weights else graders


def answer_examples(
    data: Data, graders: Graders, prior: Prior, workers: Workers, device: str
) -> list[Outcome]:
    graders = current_graders(prior.library, data.inputs, graders)

    def runs_on(name: str) -> Runs:
        return Runs(graders(Triplet("", (name,), ("",))) if name in data.inputs else None)

    asked = [(example.question, runs_on(example.input)) for example in data.examples]
    library, outcomes = prior.library, []
    proposals = workers.budget.paced(propose(asked, prior, workers, device))
    for example, proposal in zip(data.examples, proposals, strict=True):
        has_input, item = example.input in data.inputs, data.inputs.get(example.input)
        answer = partial(_answer, library, item) if has_input else prior.symmetry.canonical
        program, confidence = choose_program(example.question, proposal, prior, answer)
        text = library.format(program)
        try:
            if not has_input:
                raise Undefined(missing_input(data, example))
            if not proposal.ranking and prior.advice.rejected(example.question):
                raise Undefined("every program that was proposed has been rejected")
            outcomes.append(Outcome(text, library.run(program, item), confidence=confidence))
        except Undefined as reason:
            outcomes.append(Outcome(text, reason=str(reason), confidence=confidence))
    return outcomes


def _answer(library: Library, item: Any, program: Program) -> Answer:
    answer = normalise(library.run(program, item))
    return answer if isinstance(answer, str) else round(answer, _DIGITS_COMPARED)
