"""All that a search knows between two steps, as plain data."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Vector
from progsmith.languages.differentiable.graph import Edge, Graph, Size
from progsmith.languages.differentiable.layout import Layout
from progsmith.search.derivation.network import Network

EncodedState = tuple[dict[str, Any], dict[str, Vector]]


class Phase(StrEnum):
    SCREEN = "screen"
    UNFOLD = "unfold"
    TRAIN = "train"
    PRUNE = "prune"
    SELECT = "select"
    EXPLORE = "explore"
    SIMPLIFY = "simplify"
    REFINE = "refine"
    FINE_TUNE = "fine-tune"
    DONE = "done"


class Candidate(NamedTuple):
    """A whole program that was trained and scored."""

    program: str
    derivation: tuple[str, ...]
    score: float
    """The validation score of the program as printed."""
    penalty: float
    """What the search minimises: the weighted cost of the rules, plus 1 - quality."""
    rules: int

    @property
    def is_ready_made(self) -> bool:
        return len(self.derivation) == 1 < self.rules


class EdgeWeight(NamedTuple):
    node: str
    parent_rule: str
    rule: str
    weight: float
    kept: bool


@dataclass
class DerivationState:
    phase: Phase
    steps: int = 0
    fits: int = 0
    queue: list[Network] = field(default_factory=list)
    """The graphs in hand: one while it unfolds, and then a queue or a population."""
    candidates: list[Candidate] = field(default_factory=list)
    best: dict[int, tuple[int, Network]] = field(default_factory=dict)
    """For each number of rules, the best candidate's position and its network."""
    confusions: dict[str, list[list[int]]] = field(default_factory=dict)
    """For each number of rules, as text, that candidate's held-out confusion matrix, if any."""
    fold_programs: dict[str, list[str]] = field(default_factory=dict)
    """Likewise, that candidate as each fold fitted it."""
    counters: dict[str, float] = field(default_factory=dict)
    """Whatever else a strategy must remember."""
    weighed: list[EdgeWeight] = field(default_factory=list)
    """The edge weights that the last step ended with."""
    largest: Size = field(default_factory=lambda: Size(0, 0, 0))
    cuts: int = 0
    """Branches and programs that were dropped because they diverged."""
    dropped: list[tuple[str, ...]] = field(default_factory=list)
    """The derivations that diverged in thorough refining, so that it does not try them again."""
    stop_reason: str | None = None

    @property
    def table(self) -> list[Candidate]:
        """The best of each size that is chosen, is that of a sum, or beats all smaller ones."""
        chosen, offered = self.chosen, {row.rules for row in self.candidates if row.is_ready_made}
        rows: list[Candidate] = []
        for _, (at, _) in sorted(self.best.items()):
            candidate = self.candidates[at]
            is_better = all(candidate.score > row.score for row in rows)
            if candidate is chosen or candidate.rules in offered or is_better:
                rows.append(candidate)
        return rows

    @property
    def chosen(self) -> Candidate | None:
        return min(self.candidates, key=lambda candidate: candidate.penalty, default=None)

    def row(self, rules: int | None = None) -> Candidate:
        """Return the row of the table with this many rules, or else the chosen one."""
        if self.chosen is None:
            raise InputError("Every program diverged. Try a lower program.rate and graph.rate.")
        rows = {row.rules: row for row in self.table}
        if rules is not None and rules not in rows:
            raise InputError(f"No row of the table has {rules} rules. The sizes are {list(rows)}.")
        return self.chosen if rules is None else rows[rules]

    def confusion(self) -> NDArray[np.int64] | None:
        """Return the counts behind the chosen program's score, where the problem gave them."""
        counts = self.confusions.get(str(self.row().rules))
        return None if counts is None else np.array(counts)

    def copy(self) -> "DerivationState":
        """Return a state that can be changed without changing this one."""
        return type(self)(**{name: copy.copy(value) for name, value in vars(self).items()})

    def encode(self) -> EncodedState:
        """Return the state as JSON data and named arrays."""
        arrays: dict[str, Vector] = {}

        def pack(network: Network) -> dict[str, Any]:
            name = str(len(arrays))
            arrays[name] = network.values
            return {
                "kept": list(network.graph.kept.items()),
                "shared": network.graph.shared,
                "quality": None if network.diverged else network.quality,
                "values": name,
            }

        record = {part.name: getattr(self, part.name) for part in fields(self)}
        record["queue"] = [pack(network) for network in self.queue]
        record["best"] = [(rules, at, pack(network)) for rules, (at, network) in self.best.items()]
        return record, arrays

    @classmethod
    def decode(
        cls, grammar: DifferentiableGrammar, record: dict[str, Any], arrays: dict[str, Vector]
    ) -> "DerivationState":
        def unpack(packed: dict[str, Any]) -> Network:
            kept = {Edge(*edge): tuple(names) for edge, names in packed["kept"]}
            layout = Layout(Graph(grammar, kept, packed["shared"]))
            network = Network(layout, arrays[packed["values"]])
            quality = packed["quality"]
            return network if quality is None else replace(network, quality=quality)

        return replace(
            cls(**record),
            phase=Phase(record["phase"]),
            queue=[unpack(packed) for packed in record["queue"]],
            candidates=[
                Candidate(program, tuple(derivation), *rest)
                for program, derivation, *rest in record["candidates"]
            ],
            best={rules: (at, unpack(packed)) for rules, at, packed in record["best"]},
            weighed=[EdgeWeight(*row) for row in record["weighed"]],
            dropped=[tuple(derivation) for derivation in record["dropped"]],
            largest=Size(*record["largest"]),
        )


States = Mapping[str, DerivationState]
"""A run has one for each of its targets."""
