"""The prior, the modules' networks and the calibrations as named arrays, and back."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.languages.library import Library
from progsmith.search.questions.calibration import Calibration
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.symmetry import Symmetry


def prior_to_arrays(prior: Prior) -> Arrays:
    lexicon, predictor = prior.lexicon, prior.predictor
    notes = {"features": lexicon.features, "words": predictor.words, "steps": predictor.steps}
    arrays: Arrays = {
        "notes": np.frombuffer(json.dumps(notes).encode(), np.uint8),
        "allowed": lexicon.allowed,
        "commutes": prior.symmetry.commutes,
        **prefixed("lexicon/", lexicon.weights),
        **prefixed("network/", predictor.weights),
        **prefixed("latest/", predictor.latest),
        **prefixed("adam/", predictor.moments),
    }
    for at, prefix in _prefixes(prior.library).items():
        if (module := prior.library.modules[at]).network and not module.copies:
            arrays |= prefixed(prefix, module.network.to_arrays())
    return arrays


def prior_from_arrays(arrays: Arrays, blank: Prior) -> Prior:
    """With no arrays, as before the first round, return the blank prior."""
    if not arrays:
        return blank
    library = blank.library
    for at, prefix in _prefixes(library).items():
        if (own := under(prefix, arrays)) and (network := library.modules[at].network):
            library = library.with_network(at, network.with_arrays(own))
    notes, allowed = json.loads(arrays["notes"].tobytes()), arrays["allowed"]
    lexicon = replace(
        blank.lexicon,
        library=library,
        allowed=allowed,
        features=notes["features"],
        weights=under("lexicon/", arrays),
    )
    predictor = replace(
        blank.predictor,
        allowed=allowed,
        words=notes["words"],
        weights=under("network/", arrays),
        latest=under("latest/", arrays),
        moments=under("adam/", arrays),
        steps=notes["steps"],
    )
    symmetry = Symmetry(library.arity, arrays.get("commutes", blank.symmetry.commutes))
    return replace(blank, lexicon=lexicon, predictor=predictor, symmetry=symmetry)


def calibrations_to_arrays(calibrations: Mapping[str, Calibration]) -> Arrays:
    return prefixed("calibration/", {source: own.weights for source, own in calibrations.items()})


def calibrations_from_arrays(arrays: Arrays) -> dict[str, Calibration]:
    return {source: Calibration(own) for source, own in under("calibration/", arrays).items()}


def _prefixes(library: Library) -> dict[int, str]:
    """Return what the names of each network's arrays begin with."""
    copies = enumerate(itertools.chain(*library.copies.values()), 1)
    shared = {at: f"module/{library.names[at]}/" for at in library.shared_networks}
    return shared | {at: f"discriminator/{number}/" for number, at in copies}
