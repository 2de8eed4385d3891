"""Find what a built program makes of each word of its question."""

from collections.abc import Container, Iterator

import numpy as np

from progsmith.data.answers import Result
from progsmith.search.questions.answering.doubts import Signs
from progsmith.search.questions.engines.builder.forest import Forest

_WEIGHTY = 4.0  # In nats: what it costs to pass over a word that surely means something.


def signs_of(forest: Forest, root: int, known: Container[str]) -> Signs:
    """A mention also accounts for the words of its topic, its column and its table."""
    question = forest.question
    first, count = len(forest.library), len(question.words)
    new = slice(question.earlier.words if question.earlier else 0, count)
    used = sorted({head - first for head in _heads(forest, root) if head >= first})
    names = {text for at in used for text in question.texts[at] if text}
    is_kin = np.isin(question.topics, question.topics[used])
    is_kin &= [bool(name) for name, *_ in question.texts] or False  # Another value is not.
    is_kin |= [name in names for name, *_ in question.texts] or False
    is_kin[used] = True
    covers = question.covers.astype(np.float32)
    offered = covers.max(0, initial=0)
    is_passed = (forest.nodes.used[root] == 0) & (offered == 0)
    vectors = [question.text_vectors.get(question.texts[at][0]) for at in used]
    value = forest.value(root)
    return Signs(
        question.word_vectors[new],
        placed=covers[is_kin].max(0, initial=0)[new],
        offered=offered[new],
        passed_over=is_passed[new] * (-forest.scores.skips[new] / _WEIGHTY).clip(0, 1),
        is_rare=np.array([word not in known and word.isalpha() for word in question.words[new]]),
        guessed=float((1 - covers[used].max(1, initial=0)).sum()),
        names=[vector for vector in vectors if vector is not None],
        is_empty=isinstance(value, Result) and [*value.first(1)] in ([], [(0,)]),
    )


def _heads(forest: Forest, node: int) -> Iterator[int]:
    yield int(forest.nodes.heads[node])
    for argument in forest.arguments(node):
        yield from _heads(forest, argument)
