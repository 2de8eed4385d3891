"""Score and propose programs by tying their modules to the words of a question.

A program is read parent first. Each module takes one word that no other has taken, or stands
*free*. It pays for a word that seldom means it, and for skipping words that mean something.
At the end, the words left over pay for meaning nothing.
"""

from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import compiled
from progsmith.languages.library import ROOT
from progsmith.languages.program import EMPTY, Packed

NOTHING = EMPTY
"""The column, among a word's meanings, of meaning no module."""
FREE, TIED = 0, 1

_OUT_OF_ORDER = 0.01
_SKIPPING_ANY_WORD = 0.05
_OPERATOR_ANYWHERE = 0.25  # The root and modules of two arguments are named before, amid or after.
_ACROSS_A_GAP = 0.5
_BRANCH_WITHOUT_A_GAP = 0.1
_PRUNING_MARGIN = 16.0
_HANDICAP = 0.7


class Grammar(NamedTuple):
    weights: Floats
    """[FREE or TIED, parent, argument position, child]; zero where the child may not stand."""
    arity: Integers


@compiled
def propose(meanings: Floats, roots: Floats, grammar: Grammar, width: int, max_size: int) -> Packed:
    """Beam-search well-typed programs. The best comes first.

    `meanings` is [word, module], and `roots` adds a log-weight for each module at the root.
    """
    words, modules = meanings.shape
    programs = np.zeros((1, max_size), np.int16)
    taken = np.zeros((1, words), np.bool_)
    last = np.full(1, -1)
    scores = np.zeros(1)
    done, done_scores = [programs[0]][:0], [0.0][:0]
    best_done = -np.inf
    order, places = np.empty(words), np.empty(2 * max_size + 2, np.int64)
    for size in range(max_size):
        options = np.full((len(scores), modules), -np.inf)
        anchors = np.empty((len(scores), modules), np.int64)
        for beam in range(len(scores)):
            parent, slot, _ = _next_place(programs[beam], size, grammar.arity, places)
            _order(meanings, taken[beam], last[beam], slot, order)
            for module in range(1, modules):
                if grammar.weights[FREE, parent, slot, module] > 0:
                    total, anchor = _tie(meanings, grammar, order, parent, slot, module)
                    options[beam, module] = scores[beam] + np.log(total)
                    anchors[beam, module] = anchor
        if not size:
            options += roots
        kept = _survivors(options, programs[:, 0], best_done, width)
        beams, scores = kept // modules, options.ravel()[kept]
        programs, taken, last = programs[beams], taken[beams], last[beams]
        unfinished = np.ones(len(kept), np.bool_)
        for beam in range(len(kept)):
            module = kept[beam] % modules
            programs[beam, size] = module
            anchor = anchors[beams[beam], module]
            if anchor >= 0:
                taken[beam, anchor] = True
                last[beam] = _resume_at(last[beam], anchor, grammar.arity[module])
            if _next_place(programs[beam], size + 1, grammar.arity, places)[2] == 0:
                unfinished[beam] = False
                done.append(programs[beam])
                done_scores.append(scores[beam] + _left_over(meanings, taken[beam]))
                best_done = max(best_done, done_scores[-1])
        kept = np.flatnonzero(unfinished)
        if not len(kept):
            break
        programs, taken, last, scores = programs[kept], taken[kept], last[kept], scores[kept]
    found, found_scores = np.zeros((len(done), max_size), np.int16), np.array(done_scores)
    ranking = np.argsort(-found_scores, kind="mergesort")
    for rank in range(len(done)):
        for position in range(max_size):
            found[rank, position] = done[ranking[rank]][position]
    return found


@compiled
def _survivors(options: Floats, roots: Packed, best_done: float, width: int) -> Integers:
    """Return the flat positions of the best [beam, module] options, with room for every root.

    Otherwise one root takes the whole beam, and a better one never gets to show that it fits.
    """
    modules = options.shape[1]
    leaders = np.full(modules, -np.inf)
    for beam in range(len(options)):
        leaders[roots[beam]] = max(leaders[roots[beam]], options[beam].max())
    floor = max(leaders.max(), best_done) - _PRUNING_MARGIN
    kept = np.flatnonzero(options.ravel() > floor)
    keys = np.empty(len(kept))
    for at, option in enumerate(kept):
        beam = option // modules
        keys[at] = _HANDICAP * leaders[roots[beam]] - options[beam, option % modules]
    return kept[np.argsort(keys, kind="mergesort")[:width]]


@compiled
def score(meanings: Floats, grammar: Grammar, programs: Packed) -> Floats:
    """Return each program's log-weight, or minus infinity if it breaks the grammar."""
    scores = np.empty(len(programs))
    for row in range(len(programs)):
        scores[row] = _align(meanings, grammar, programs[row], 0.0, meanings, grammar.weights)
    return scores


@compiled
def count(
    meanings: Floats, grammar: Grammar, programs: Packed, weights: Floats, links: Floats
) -> Floats:
    """Return the programs' weighted [word, module] ties, and add their links to `links`."""
    tags = np.zeros_like(meanings)
    for row in range(len(programs)):
        _align(meanings, grammar, programs[row], weights[row], tags, links)
    return tags


@compiled
def _align(
    meanings: Floats, grammar: Grammar, program: Packed, weight: float, tags: Floats, links: Floats
) -> float:
    words = len(meanings)
    taken, order = np.zeros(words, np.bool_), np.empty(words)
    places = np.empty(2 * len(program) + 2, np.int64)
    log_weight, last = 0.0, -1
    for size in range(len(program)):
        module = program[size]
        if module == EMPTY:
            break
        parent, slot, _ = _next_place(program, size, grammar.arity, places)
        if grammar.weights[FREE, parent, slot, module] == 0:
            return -np.inf
        _order(meanings, taken, last, slot, order)
        total, anchor = _tie(meanings, grammar, order, parent, slot, module)
        log_weight += np.log(total)
        if weight:
            free = grammar.weights[FREE, parent, slot, module] / total
            links[FREE, parent, slot, module] += weight * free
            links[TIED, parent, slot, module] += weight * (1 - free)
            for word in range(words):
                share = _tie_to(word, meanings, grammar, order, parent, slot, module) / total
                tags[word, module] += weight * share
        if anchor >= 0:
            taken[anchor] = True
            last = _resume_at(last, anchor, grammar.arity[module])
    return log_weight + _left_over(meanings, taken)


@compiled
def _next_place(
    program: Packed, size: int, arity: Integers, places: Integers
) -> tuple[int, int, int]:
    """Return the parent and position of the place to fill next, and how many places are open."""
    places[0], open_places = ROOT, 1
    for position in range(size):
        module = program[position]
        open_places -= 1
        for slot in range(arity[module] - 1, -1, -1):
            places[open_places] = 2 * module + slot
            open_places += 1
    place = places[max(open_places - 1, 0)]
    return place // 2, place % 2, open_places


@compiled
def _resume_at(last: int, anchor: int, arity: int) -> int:
    """Reading goes on from a module's word, unless that word may stand between its arguments."""
    return last if arity > 1 else anchor


@compiled
def _order(meanings: Floats, taken: Flags, last: int, slot: int, order: Floats) -> None:
    """Weigh each word by its chance of being the first meaningful one left, or the next one."""
    is_first = is_next = 1.0
    for word in range(len(meanings)):
        if taken[word]:
            order[word] = -1
            continue
        order[word] = (is_first + (is_next if word > last else 0)) / 2
        if word == last + 1:
            order[word] *= _BRANCH_WITHOUT_A_GAP if slot else 1
        else:
            order[word] *= _ACROSS_A_GAP
        skip = max(meanings[word, NOTHING], _SKIPPING_ANY_WORD)
        is_first *= skip
        if word > last:
            is_next *= skip


@compiled
def _tie_to(
    word: int,
    meanings: Floats,
    grammar: Grammar,
    order: Floats,
    parent: int,
    slot: int,
    module: int,
) -> float:
    if order[word] < 0:
        return 0.0
    anywhere = parent == ROOT or grammar.arity[module] > 1
    fit = meanings[word, module] * grammar.weights[TIED, parent, slot, module]
    return float(fit * (order[word] + (_OPERATOR_ANYWHERE if anywhere else _OUT_OF_ORDER)))


@compiled
def _tie(
    meanings: Floats, grammar: Grammar, order: Floats, parent: int, slot: int, module: int
) -> tuple[float, int]:
    """Return a module's weight summed over its ties, and its best word, or -1 if free."""
    total = best = grammar.weights[FREE, parent, slot, module]
    anchor = -1
    for word in range(len(meanings)):
        weight = _tie_to(word, meanings, grammar, order, parent, slot, module)
        total += weight
        if weight > best:
            best, anchor = weight, word
    return total, anchor


@compiled
def _left_over(meanings: Floats, taken: Flags) -> float:
    log_weight = 0.0
    for word in range(len(meanings)):
        if not taken[word]:
            log_weight += np.log(meanings[word, NOTHING])
    return log_weight
