"""Answer a follow-up, such as "and in 2023?", with a few mutations of the program before it.

The networks read that program's sentence, and then the new words. What the program has is free to
keep, what it lacks is scored by the new words alone, and each change has a price.
"""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.languages.library import Library
from progsmith.languages.program import Bound, Program
from progsmith.models.scores import Scores
from progsmith.search.questions.answering.turns import ADDS, DROPS, Earlier
from progsmith.search.questions.engines.builder.beam import Beam
from progsmith.search.questions.engines.builder.bound_question import BoundQuestion
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.engines.builder.mutating import ForestGraph

_WORTH = {
    "score": 1.1,
    "odds of the added": 1.0,
    "odds of the dropped": 0.6,
    "unchanged": -8.9,
    "moved": -0.5,
    "same topic": 2.2,
    "like name": 2.1,
    "unlike name": 0.1,
    "like module": 2.7,
    "dropped leaf": 1.6,
    "dropped module": 0.9,
    "new leaf": -0.4,
    "new module": 2.4,
    "copied leaf": -2.5,
    "copied module": -1.4,
    "copied part": 1.4,
    "added twice": -5.5,
    "name left out": -2.4,
    "word passed over": -2.1,
}
"""In nats, for each fact about a mutant. They were tuned on generated follow-ups."""

_KEPT, _UNSAID, _NEVER, _UNHEARD_OF = 4.0, 2.0, 30.0, -7.0
_MUTATIONS, _MUTATED = 2, 3


def following(question: BoundQuestion, earlier: Earlier) -> BoundQuestion:
    """Make sure that it has the earlier program's leaves, and those that the new words name."""
    leaves = _leaves(earlier.program)
    question = question.with_mentions([leaf for leaf in leaves if leaf not in question.bound])
    is_kept = np.array([bound in leaves for bound in question.bound], bool)
    promises = question.promises + _NEVER * is_kept
    return replace(question, promises=promises, earlier=earlier).likeliest()


def leaning(
    question: BoundQuestion, scores: Scores, library: Library
) -> tuple[BoundQuestion, Scores]:
    """Take away what the old words say. Each earlier leaf keeps one, so that it is used once."""
    assert question.earlier
    program, old, odds = question.earlier
    covers, ties, overlaps = question.covers.copy(), scores.ties.copy(), scores.overlaps.copy()
    covers[:, :old] = 0
    modules, mentions = ties[: len(library)], ties[len(library) : len(library) + len(covers)]
    modules[:, 1 : 1 + old] = -_NEVER
    modules[[module for module in program if not isinstance(module, Bound)], 0] = 0
    modules[:, 0] = np.maximum(modules[:, 0], [odds.get(ADDS + n, -_NEVER) for n in library.names])
    is_unsaid = ~covers.any(1)
    mentions[is_unsaid] = np.minimum(mentions[is_unsaid], 0) - _UNSAID
    for word, leaf in enumerate(_leaves(program)):
        places = [at for at, bound in enumerate(question.bound) if bound == leaf]
        mentions[places] = -_NEVER
        mentions[places[0]], covers[places[0], word % old] = _KEPT, 1
    overlaps[:old] = -_KEPT
    skips = scores.skips * (np.arange(len(scores.skips)) >= old)
    lean = scores._replace(ties=ties, overlaps=overlaps, skips=skips, order=0 * scores.order)
    return replace(question, covers=covers), lean


def mutants(forest: Forest, beam: Beam, max_size: int) -> tuple[Integers, Floats]:
    """Return the programs near the earlier one, and their scores. The beam adds far ones."""
    judge, known = _Judge(forest), dict[int, float]()
    graph = ForestGraph(forest, beam, lambda roots: np.zeros(len(roots)), max_size)

    def add(roots: Integers) -> None:
        for root, score in zip(roots.tolist(), forest.program_scores(roots).tolist(), strict=True):
            if root not in known:
                facts = judge.facts(root) | {"score": score}
                known[root] = sum(_WORTH[fact] * amount for fact, amount in facts.items())

    add(seeds := forest.planted(judge.earlier)[:1])
    add(beam.roots)
    visiting, visited = seeds.tolist(), set[int]()
    for _ in range(_MUTATIONS):
        for root in visiting:
            add(np.concatenate([*graph.neighbours(root)]))
        visited.update(visiting)
        visiting = sorted(known.keys() - visited, key=lambda root: (-known[root], root))[:_MUTATED]
    return np.array([*known], np.int64), np.array([*known.values()])


def labels_of(earlier: Program, later: Program, library: Library) -> set[str]:
    """Copies have none. A leaf goes by its type, since a word names it and not its module."""
    dropped, added = _changes(earlier, later, library)
    changes = [(DROPS, m) for m in dropped] + [(ADDS, m) for m in added if m not in earlier]
    return {
        kind + (library.modules[m].gives if isinstance(m, Bound) else library.names[m])
        for kind, m in changes
    }


class _Judge:
    def __init__(self, forest: Forest) -> None:
        self._forest, self._library, question = forest, forest.library, forest.question
        assert question.earlier
        self.earlier, self._old, self._odds = question.earlier
        self._links = {*self._library.links(self.earlier)}
        self._parts = Counter(_parts(self.earlier, self._library))
        self._places = {bound: at for at, bound in enumerate(question.bound)}
        self._new = slice(self._old, len(question.words))
        covers = question.covers[:, self._new].astype(float)
        self._offered = covers.max(0, initial=0)
        self._weights = -forest.scores.skips[self._new] * (self._offered == 0)

    def facts(self, root: int) -> dict[str, float]:
        library, program = self._library, self._forest.program(root)
        facts = defaultdict[str, float](float)
        dropped, added = _changes(self.earlier, program, library)
        facts["unchanged"] = not dropped and not added
        facts["moved"] = len(self._links - {*library.links(program)})
        for label in sorted(labels_of(self.earlier, program, library)):
            fact = "odds of the added" if label.startswith(ADDS) else "odds of the dropped"
            facts[fact] += max(self._odds.get(label, _UNHEARD_OF), _UNHEARD_OF)
        is_unused = self._forest.nodes.used[root, self._new] == 0
        facts["name left out"] = float(self._offered @ is_unused)
        facts["word passed over"] = float(self._weights @ is_unused)
        fresh = [module for module in added if module not in self.earlier]
        facts["added twice"] = len(fresh) - len({*fresh})
        for old in dropped:
            swaps = [(swap, new) for new in added if (swap := self._swap(old, new))]
            kind, new = max(swaps, key=lambda pair: _WORTH[pair[0]], default=("", 0))
            facts[kind or f"dropped {_kind(old)}"] += 1
            if kind:
                added.remove(new)
        gained = Counter(_parts(program, library)) - self._parts
        copied = {part[0] for part in gained if part in self._parts}
        for new in added:
            if new in copied and library.arity[new]:
                facts["copied part"] += 1
                continue
            facts[f"{'copied' if new in self.earlier else 'new'} {_kind(new)}"] += 1
        return facts

    def _swap(self, old: int, new: int) -> str | None:
        """A name may stand for any other, but a value only for one of its topic."""
        is_alike = self._library.modules[old].gives == self._library.modules[new].gives
        if new in self.earlier or type(old) is not type(new):
            return None
        if not isinstance(old, Bound) or not isinstance(new, Bound):
            return "like module" if is_alike else None
        question, places = self._forest.question, [self._places[old], self._places[new]]
        (one, other), topics = (question.texts[at] for at in places), question.topics[places]
        if is_alike and (topics[0] == topics[1] or not any(one + other)):
            return "same topic"
        return ("like name" if is_alike else "unlike name") if one[0] and other[0] else None


def _kind(module: int) -> str:
    return "leaf" if isinstance(module, Bound) else "module"


def _parts(program: Program, library: Library) -> list[Program]:
    return [program[at : library.end(program, at)] for at in range(len(program))]


def _leaves(program: Program) -> list[Bound]:
    return [*dict.fromkeys(module for module in program if isinstance(module, Bound))]


def _changes(earlier: Program, later: Program, library: Library) -> tuple[list[int], list[int]]:
    """Return what was lost, and what was added. A leaf that names nothing only holds a place."""
    before, after = (
        Counter(module for module in program if library.arity[module] or isinstance(module, Bound))
        for program in (earlier, later)
    )
    return [*(before - after).elements()], [*(after - before).elements()]
