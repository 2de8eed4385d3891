import itertools
from typing import NamedTuple

import numpy as np
import pytest

from progsmith.models.layers import softmax
from progsmith.models.scores import DISTANCES, Scores
from progsmith.search.questions.engines.builder import candidates, contrast
from progsmith.search.questions.engines.builder.beam import build
from progsmith.search.questions.settings import BuilderSettings

WIDE = BuilderSettings(size=4, beam=40, margin=100)


class Part(NamedTuple):
    score: float
    used: frozenset
    anchor: int | None
    topics: int


def distance(word, other):
    if word is None or other is None:
        return DISTANCES - 1
    return sum(abs(other - word) > gap for gap in (1, 2, 4)) + 4 * (other < word)


def plain_part(forest, scores, node):
    """Score a tree by recursion, from the network's tables."""
    heads, head, module = forest.heads, forest.nodes.heads[node], forest.module(node)
    children = forest.arguments(node)
    parts = [plain_part(forest, scores, child) for child in children]
    used, anchor, topics = frozenset(np.flatnonzero(heads.covers[head])), None, heads.topics[head]
    total = scores.traits[module, -1, forest.nodes.traits[node]].sum()
    for slot, (child, part) in enumerate(zip(children, parts, strict=True)):
        total += part.score + plain_link(forest, scores, child, module, slot)
        total += sum(scores.overlaps[word] for word in used & part.used)
        total += scores.kin[module, forest.module(child)] if topics & part.topics else 0
        total += scores.order[module, -1, distance(anchor, part.anchor)] if slot else 0
        used, topics = used | part.used, topics | part.topics
        anchor = anchor if part.anchor is None else part.anchor

    def tie(word):
        if word is None:
            return scores.ties[head, 0]
        score = scores.ties[head, 1 + word] + scores.overlaps[word] * (
            head == module and word in used
        )
        for slot, part in enumerate(parts):
            score += scores.order[module, slot, distance(word, part.anchor)]
            between = range(*sorted([word, word if part.anchor is None else part.anchor]))[1:]
            score += sum(scores.skips[skipped] for skipped in between if skipped not in used)
        return score

    words = [None, *range(heads.covers.shape[1])] if head == module else [heads.anchors[head]]
    total += np.logaddexp.reduce([*map(tie, words)])
    if (word := max(words, key=tie)) is None:
        return Part(total, used, anchor, topics)
    return Part(total, used | {word}, word, topics)


def plain_link(forest, scores, node, parent, slot):
    traits = scores.traits[parent, slot, forest.nodes.traits[node]]
    return scores.links[parent, slot, forest.nodes.heads[node]] + traits.sum()


def plain_scores(forest, scores, roots):
    return [
        plain_part(forest, scores, r).score + plain_link(forest, scores, r, 0, 0) for r in roots
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_score_programs_as_plain_recursion_does(forest_with, random_scores, seed):
    forest = forest_with(scores := random_scores(seed))
    roots = build(forest, WIDE).roots
    assert len(roots) > 30
    assert forest.program_scores(roots) == pytest.approx(
        plain_scores(forest, scores, roots), abs=1e-3
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_log_chance_of_a_fit(forest_with, random_scores, seed):
    forest, rng = forest_with(scores := random_scores(seed)), np.random.default_rng(seed)
    roots = build(forest, WIDE).roots[:40]
    is_fit = np.arange(len(roots)) % 3 == 0
    is_near = np.arange(len(roots)) % 5 == 0
    found = contrast.cut_out(forest, roots, forest.program_scores(roots), is_fit, is_near, 0.0, rng)
    slopes = Scores(*map(np.zeros_like, scores))
    contrast.add_gradient(forest.heads, found, 0.0, scores, slopes)

    def objective(table, step):
        moved = scores._replace(**{table: getattr(scores, table) + step})
        chances = softmax(np.array(plain_scores(forest, moved, roots)))
        return np.log(chances @ is_fit)

    for table, slope in slopes._asdict().items():
        step = 1e-5 * rng.normal(size=slope.shape)
        step[..., 0] *= table != "traits"
        measured = objective(table, step) - objective(table, -step)
        assert 2 * (slope * step).sum() == pytest.approx(measured, rel=0.01, abs=1e-9), table


def test_a_sample_of_programs_stands_for_all_of_them():
    rng = np.random.default_rng(0)
    scores = 2 * rng.normal(size=500)
    samples = [contrast._sample(np.arange(500), scores, 20, rng) for _ in range(300)]
    sums = [np.exp(scores[chosen] + stand_for).sum() for chosen, stand_for in samples]
    assert np.mean(sums) == pytest.approx(np.exp(scores).sum(), rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_steps_are_those_that_trying_every_one_finds(forest_with, random_scores, seed):
    forest = forest_with(random_scores(seed))
    levels, library, scores = build(forest, WIDE).levels[:3], forest.library, forest.scores
    sizes = {node: size for size, level in enumerate(levels) for node in level.tolist()}
    heads = [head for head, arity in enumerate(library.arity) if arity]
    worth = {}
    for head in heads:
        slots = library.accepts[head, : library.arity[head]]
        options = [[node for node in sizes if slot[forest.module(node)]] for slot in slots]
        for nodes in itertools.product(*options):
            if sum(map(sizes.get, nodes)) == 2:
                links = (plain_link(forest, scores, n, head, at) for at, n in enumerate(nodes))
                score = scores.ties[head].max() + forest.nodes.scores[[*nodes]].sum() + sum(links)
                for one, other in itertools.combinations(forest.nodes.used[[*nodes]], 2):
                    score += (scores.overlaps.clip(max=0) - candidates._REPEAT) @ (one & other)
                worth[head, *nodes] = score
    steps = forest.best_steps(np.array(heads), levels, 25)
    found = [worth[tuple(step[step >= 0])] for step in steps]
    assert sorted(found) == pytest.approx(sorted(worth.values())[-25:], abs=1e-4)
