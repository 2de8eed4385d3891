"""Score and propose programs by tying their modules to the words of a question.

A program is read parent first. Each module takes one word that no other has taken, or stands
*free*. It pays for a word that seldom means it, and for skipping words that mean something.
At the end, the words left over pay for meaning nothing.
"""

import heapq
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.common.compiled import compiled, vectorised
from progsmith.languages.library import ROOT
from progsmith.languages.program import EMPTY, Packed

NOTHING = EMPTY
"""The column, among a word's meanings, of meaning no module."""
FREE, TIED = 0, 1

_OUT_OF_ORDER = 0.01
_SKIPPING_ANY_WORD = 0.05
_OPERATOR_ANYWHERE = 0.25  # The word for a root or a branching module may stand anywhere.
_ACROSS_A_GAP = 0.5
_BRANCH_WITHOUT_A_GAP = 0.1
_PRUNING_MARGIN = 16.0
_HANDICAP = 0.7


class Links(NamedTuple):
    weights: Floats
    """[FREE or TIED, parent, argument position, child]; zero where the child may not stand."""
    arity: Integers


def propose(meanings: Floats, roots: Floats, grammar: Links, width: int, max_size: int) -> Packed:
    """Beam-search well-typed programs. The best comes first.

    `meanings` is [word, module], and `roots` adds a log-weight for each module at the root.
    """
    programs, scores = _beam_search(meanings, roots, grammar, width, max_size)
    return programs[np.argsort(-scores, kind="stable")]  # Numba takes seconds to compile a sort.


@compiled
def _beam_search(
    meanings: Floats, roots: Floats, grammar: Links, width: int, max_size: int
) -> tuple[Packed, Floats]:
    words, modules = meanings.shape
    # [this size or the next, beam, ...]
    programs = np.zeros((2, width, max_size), np.int16)
    taken, last = np.zeros((2, width, words), np.bool_), np.full((2, width), -1)
    scores, beams = np.zeros((2, width)), 1
    done, done_scores = np.zeros((width * max_size, max_size), np.int16), [0.0][:0]
    best_done = -np.inf
    orders, options = np.empty((width, words)), np.empty((width, modules))
    filling, places = np.empty((width, 3), np.int64), _room_for_places(grammar, max_size)
    for size in range(max_size):
        now, then = size % 2, 1 - size % 2
        top = scores[now, :beams].max()
        for beam in range(beams):
            parent, slot, open_places = _next_place(programs[now, beam], size, grammar, places)
            filling[beam, 0], filling[beam, 1], filling[beam, 2] = parent, slot, open_places
            _order(meanings, taken[now, beam], last[now, beam], slot, orders[beam])
            scale = np.exp(scores[now, beam] - top)
            _ties(meanings, grammar, orders[beam], parent, slot, scale, options[beam])
        if not size:
            top += roots.max()
            for module in range(modules):
                options[0, module] *= np.exp(roots[module] - roots.max())
        kept = _survivors(options[:beams], programs[now, :, 0], np.exp(best_done - top), width)
        beams = 0
        for option in kept:
            source, module = option // modules, option % modules
            parent, slot, open_places = filling[source, 0], filling[source, 1], filling[source, 2]
            for position in range(size):
                programs[then, beams, position] = programs[now, source, position]
            for word in range(words):
                taken[then, beams, word] = taken[now, source, word]
            programs[then, beams, size], last[then, beams] = module, last[now, source]
            scores[then, beams] = top + np.log(options[source, module])
            anchor = _tie(meanings, grammar, orders[source], parent, slot, module)[1]
            if anchor >= 0:
                taken[then, beams, anchor] = True
                last[then, beams] = _resume_at(last[now, source], anchor, grammar.arity[module])
            if open_places + grammar.arity[module] > 1:
                beams += 1
                continue
            for position in range(size + 1):
                done[len(done_scores), position] = programs[then, beams, position]
            done_scores.append(scores[then, beams] + _left_over(meanings, taken[then, beams]))
            best_done = max(best_done, done_scores[-1])
        if not beams:
            break
    return done, np.array(done_scores)


@vectorised
def _ties(
    meanings: Floats,
    grammar: Links,
    order: Floats,
    parent: int,
    slot: int,
    scale: float,
    weights: Floats,
) -> None:
    """Give every module at once the weight that `_tie` gives one, times `scale`."""
    weights[:] = 0
    nearness = _OPERATOR_ANYWHERE if parent == ROOT else _OUT_OF_ORDER
    for word in range(len(meanings)):
        if order[word] >= 0:
            for module in range(len(weights)):
                anywhere = _OPERATOR_ANYWHERE if grammar.arity[module] > 1 else nearness
                weights[module] += meanings[word, module] * (order[word] + anywhere)
    for module in range(len(weights)):
        tied = weights[module] * grammar.weights[TIED, parent, slot, module]
        weights[module] = scale * (grammar.weights[FREE, parent, slot, module] + tied)


@compiled
def _survivors(options: Floats, roots: Packed, best_done: float, width: int) -> Integers:
    """Return the flat positions of the best [beam, module] options, with room for every root.

    Otherwise one root takes the whole beam, and a better one never gets to show that it fits.
    """
    beams, modules = options.shape
    leaders = np.zeros(modules)
    for beam in range(beams):
        for module in range(modules):
            leaders[roots[beam]] = max(leaders[roots[beam]], options[beam, module])
    floor = max(leaders.max(), best_done) * np.exp(-_PRUNING_MARGIN)
    # A heap of the best so far, with the worst of them on top. Ties go to the earlier option.
    heap = [(0.0, 0)][:0]
    for beam in range(beams):
        boost = max(leaders[roots[beam]], floor) ** -_HANDICAP
        for module in range(modules):
            if options[beam, module] > floor:
                entry = options[beam, module] * boost, -(beam * modules + module)
                if len(heap) < width:
                    heapq.heappush(heap, entry)
                elif entry[0] > heap[0][0]:
                    heapq.heapreplace(heap, entry)
    kept = np.empty(len(heap), np.int64)
    for rank in range(len(heap) - 1, -1, -1):
        kept[rank] = -heapq.heappop(heap)[1]
    return kept


@compiled
def score(
    meanings: Floats, grammar: Links, programs: Packed, pulls: Floats, tags: Floats, links: Floats
) -> Floats:
    """Return each program's log-weight, or minus infinity if it breaks the grammar.

    A program with a pull adds that much of its ties to `tags`, and of its links to `links`.
    """
    scores = np.empty(len(programs))
    for row in range(len(programs)):
        scores[row] = _align(meanings, grammar, programs[row], pulls[row], tags, links)
    return scores


@compiled
def _align(
    meanings: Floats, grammar: Links, program: Packed, weight: float, tags: Floats, links: Floats
) -> float:
    words = len(meanings)
    taken, order = np.zeros(words, np.bool_), np.empty(words)
    places = _room_for_places(grammar, len(program))
    log_weight, last = 0.0, -1
    for size in range(len(program)):
        module = program[size]
        if module == EMPTY:
            break
        parent, slot, _ = _next_place(program, size, grammar, places)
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
def _room_for_places(grammar: Links, size: int) -> Integers:
    return np.empty(grammar.weights.shape[2] * size + 2, np.int64)


@compiled
def _next_place(
    program: Packed, size: int, grammar: Links, places: Integers
) -> tuple[int, int, int]:
    """Return the parent and position of the place to fill next, and how many places are open."""
    slots, arity = grammar.weights.shape[2], grammar.arity
    places[0], open_places = slots * ROOT, 1
    for position in range(size):
        module = program[position]
        open_places -= 1
        for slot in range(arity[module] - 1, -1, -1):
            places[open_places] = slots * module + slot
            open_places += 1
    place = places[max(open_places - 1, 0)]
    return place // slots, place % slots, open_places


@compiled
def _resume_at(last: int, anchor: int, arity: int) -> int:
    """The order goes on from a module's word, unless that word may stand between its arguments."""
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
    grammar: Links,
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
    meanings: Floats, grammar: Links, order: Floats, parent: int, slot: int, module: int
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
