"""How a search spends its effort. A job chooses this, and its users choose the settings."""

from dataclasses import dataclass

WHOLE_EPOCHS = 10**9


@dataclass(frozen=True)
class Schedule:
    looks: int = 4
    """Most looks at a graph's quality before each pruning."""
    first_keep: int = 4
    """Rules kept on each edge by the first pruning."""
    split_epochs: int = 10
    """Epochs to fit a graph that A* has split off."""
    simplify: bool = True
    """Whether to score ever smaller parts of the best program."""
    thorough: bool = False
    """Whether refining tries every neighbour of the best program, and then the next best's."""
    gates: bool = False
    """Whether refining begins with a search for the best single `if`."""
    final_epochs: int = 60
    """Epochs of the last fine-tuning."""
    weight_share: float = 0.0
    """Share of the batches that train only edge weights, in turn. With 0, all train both."""
    decay: float = 0.0005
    """L2 penalty on the rules' parameters."""
    anneal: bool = True
    """Whether the learning rate falls to zero over each fit."""
    keep_best: bool = False
    """Whether a fit keeps the epoch that is best on validation, and not the last."""
    min_batches: int = 10
    """An epoch repeats small data up to this many batches."""
    max_batches: int = 20
    """An epoch samples large data down to this many batches."""
