"""Train the modules that have weights. One learns where it ends a program, from the answer."""

from collections import defaultdict
from collections.abc import Sequence

from progsmith.data.answers import Answer
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.languages.module import Call, Trainable
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Attempt, Trial


def trainable_ending(
    library: Library, trial: Trial, attempt: Attempt, answer: Answer
) -> Program | None:
    """Return the program that a question's answers should train, if any.

    An untrained module fits by luck alone, so the words decide first. A triplet that nothing else
    explains then goes to the likeliest program that could come to.
    """
    ranking = list(trial.proposal.ranking)
    candidates = [*ranking[:1], *(program for program, _ in attempt.fits[:1])]
    if not attempt.fits:
        candidates += [*ranking, *trial.proposal.shortlist.rivals, attempt.best.program]
    for program in candidates:
        if isinstance(root := library.modules[program[0]], Trainable) and root.can_give(answer):
            return program
    return None


def retrained(
    library: Library, lessons: Sequence[tuple[Program, Interpreter]], seed: int
) -> Library:
    calls, answers = defaultdict[int, list[Call]](list), defaultdict[int, list[Answer]](list)
    for program, examples in lessons:
        columns = map(examples.column, library.arguments(program))
        for answer, *call in zip(examples.answers, examples.items, *columns, strict=True):
            if all(argument is not None for argument in call):
                calls[program[0]].append(tuple(call))
                answers[program[0]].append(answer)
    return library.replacing(
        module.trained(calls[at], answers[at], seed)
        for at, module in enumerate(library.modules)
        if isinstance(module, Trainable)
    )
