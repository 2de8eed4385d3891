"""Write programs with the network, a module at a time: its likeliest ones, or some at random."""

from collections.abc import Sequence

import torch

from progsmith.models.network import PADDING, REFUSED, Network, Text

Tree = tuple[int, ...]


def decode(
    network: Network, text: Text, arity: Sequence[int], width: int, max_size: int, at_random: bool
) -> list[list[tuple[Tree, float]]]:
    """Return `width` programs for each question, with their log-probabilities.

    One that grew too long, or that the beam had no candidate for, is empty.
    """
    count, modules = len(text.words), len(arity)
    reading, state = network.read(text)
    device = reading.keys.device
    arities = torch.tensor(arity, device=device)
    rows = torch.arange(count * width, device=device)
    state = state[0][:, rows // width], state[1][:, rows // width]
    programs = torch.zeros(len(rows), 1, dtype=torch.long, device=device)
    slots = len(network.allowed) // modules
    # A stack of the places that are open, each as `slots * parent + argument position`.
    places = torch.zeros(len(rows), (slots - 1) * max_size + 2, dtype=torch.long, device=device)
    open_places = torch.ones_like(rows)
    scores = torch.where((rows % width == 0) | at_random, 0.0, REFUSED)
    # A finished program keeps its row, and adds padding at no cost.
    only_padding = torch.where(torch.arange(modules, device=device) == PADDING, 0.0, REFUSED)
    for _ in range(max_size):
        place = places[rows, (open_places - 1).clamp(min=0)]
        choices, state = network.write(reading, state, programs[:, -1:], place[:, None])
        choices = torch.where(open_places[:, None] > 0, choices[:, 0], only_padding)
        if at_random:
            source, module = rows, torch.multinomial(choices.softmax(-1), 1)[:, 0]
            scores = scores + choices[rows, module]
        else:
            best, picks = (scores[:, None] + choices).reshape(count, -1).topk(width)
            scores, module = best.flatten(), picks.flatten() % modules
            source = rows - rows % width + picks.flatten() // modules
        state = state[0][:, source], state[1][:, source]
        programs = torch.cat([programs[source], module[:, None]], 1)
        places, top = places[source], (open_places[source] - 1).clamp(min=0)
        for above in range(slots):
            places[rows, top + above] = slots * module + (arities[module] - 1 - above).clamp(min=0)
        open_places = top + arities[module]
        if not open_places.any():
            break
    programs[(open_places > 0) | (scores < REFUSED / 10)] = PADDING
    trees = (tuple(filter(None, row)) for row in programs.tolist())
    found = list(zip(trees, scores.tolist(), strict=True))
    return [found[start : start + width] for start in range(0, len(found), width)]
