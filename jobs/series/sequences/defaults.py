"""The defaults that follow the data, for labels on whole series."""

import math
from collections.abc import Collection
from typing import Any

from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.examples import DataSettings
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.search.derivation.settings import GraphSettings, ProgramSettings

_TERMS_A_CLASS = 3
_ENOUGH_HELD_OUT = 200
_EXAMPLES_AN_ATTEMPT = 200
_MANY = 1000
"""Fewer examples than this cannot choose among the thousands of programs on windows and folds."""

_FRAME_RULES = {"rules.windows", "rules.fold", "rules.operators"}
_TERMS_ALONE = {
    "rules.windows": "",
    "rules.fold": False,
    "rules.sequence_operators": "add multiply if min",
    "graph.depth": 2,
    "graph.max_looks": 1,
    "graph.sharing": False,
    "graph.epochs": 20,
    "graph.first_keep": 3,
    "graph.rate": 0.3,
    "program.rate": 0.15,
    "select.max_splits": 3,
    "data.brier": 1,
    "data.min_batches": 1,
    "train.min_batches": 2,
}


def suited_to(train: Sequences, holdout: float, given: Collection[str]) -> dict[str, Any]:
    """`given` names the user's own settings. One about frames asks for the full search.

    So do groups of features, since only rules on frames use them.
    """
    examples, frames, features = train.frames.shape
    most = max(TermSettings.most, _TERMS_A_CLASS * len(set(train.real_labels.tolist())))
    # A rule must earn half an example. A term of a sum is cheap where examples are few, since a
    # large sum is then the safest program.
    cost_weight = max(ProgramSettings.cost_weight, 0.5 / examples)
    term_cost = ProgramSettings.cost_weight * min(max((examples / _MANY) ** 2, 0.05), 1)
    suited = {
        "terms.most": min(most, frames * features),
        "terms.cost": term_cost / cost_weight,
        "program.max_rules": most,
        "program.cost_weight": cost_weight,
        "data.folds": min(math.ceil(_ENOUGH_HELD_OUT / (holdout * examples)), DataSettings.folds),
    }
    if _FRAME_RULES & {*given} or train.groups or (features > 1 and examples >= _MANY):
        # Without groups, each rule reads at most one term, and `all` would break that.
        without_all = {} if train.groups else {"rules.all_features_cost": 0}
        return suited | without_all | {"program.refinements": 8}
    attempts = min(math.ceil(examples / _EXAMPLES_AN_ATTEMPT), GraphSettings.attempts)
    return (
        suited
        | _TERMS_ALONE
        | {"graph.attempts": attempts, "data.caution": 0.3 * (examples < _MANY)}
    )
