"""The lexicon, the predictor and the discriminators as named arrays, and back."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.jobs.questions.languages import language_of, question_language
from progsmith.languages.library import Library
from progsmith.languages.module import Trainable
from progsmith.models.discriminator import Discriminator
from progsmith.models.settings import DiscriminatorSettings
from progsmith.models.training import Arrays
from progsmith.search.questions.beginning import blank_prior
from progsmith.search.questions.lexicon import Lexicon
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.state import State
from progsmith.search.questions.symmetry import Symmetry
from progsmith.store.runs import StoredRun

_FROZEN = "discriminator/"


def library_of(run: StoredRun) -> Library:
    """Return the run's modules, which must be those that its weights were learned for."""
    library = question_language(language_of(run.name, run.spec)).library(run.spec["schema"])
    for stored, present in itertools.zip_longest(run.spec["modules"], library.names[1:]):
        if stored != present:
            raise InputError(
                f"Run '{run.name}' needs the module '{stored}' where its language has '{present}'."
                if stored and present
                else f"Run '{run.name}' began {'with' if stored else 'without'} the module "
                f"'{stored or present}'. Restore its language, or start a new run."
            )
    return library


def prior_to_arrays(prior: Prior) -> Arrays:
    lexicon, predictor = prior.lexicon, prior.predictor
    notes = {"features": lexicon.features, "words": predictor.words, "steps": predictor.steps}
    parts = {
        "lexicon": lexicon.weights,
        "network": predictor.weights,
        "latest": predictor.latest,
        "adam": predictor.moments,
        **{f"module/{module.name}": module.weights for module in prior.library.modules},
    }
    return {
        "notes": np.frombuffer(json.dumps(notes).encode(), np.uint8),
        "allowed": lexicon.allowed,
        "commutes": prior.symmetry.commutes,
        **{f"{part}/{name}": a for part, arrays in parts.items() for name, a in arrays.items()},
    }


def prior_from_arrays(arrays: Arrays, library: Library, settings: QuestionSettings) -> Prior:
    """With no arrays, as before the first round, return a prior that knows only module names."""
    if not arrays:
        return blank_prior(library, settings)
    library = library.replacing(
        module.with_weights(_part(arrays, f"module/{module.name}/"))
        for module in library.modules
        if isinstance(module, Trainable)
    )
    blank = blank_prior(library, settings)
    notes, allowed = json.loads(arrays["notes"].tobytes()), arrays["allowed"]
    lexicon = Lexicon(
        library, settings.lexicon, allowed, notes["features"], _part(arrays, "lexicon/")
    )
    predictor = replace(
        blank.predictor,
        allowed=allowed,
        words=notes["words"],
        weights=_part(arrays, "network/"),
        latest=_part(arrays, "latest/"),
        moments=_part(arrays, "adam/"),
        steps=notes["steps"],
    )
    symmetry = Symmetry(library.arity, arrays.get("commutes", blank.symmetry.commutes))
    return replace(blank, lexicon=lexicon, predictor=predictor, symmetry=symmetry)


def state_to_arrays(state: State) -> Arrays:
    frozen = {str(number): network for number, network in state.networks.items()}
    return prior_to_arrays(state.prior) | networks_to_arrays(frozen, _FROZEN)


def frozen_networks(arrays: Arrays, settings: DiscriminatorSettings) -> dict[int, Discriminator]:
    found = networks_from_arrays(arrays, settings, _FROZEN)
    return {number: found[str(number)] for number in sorted(map(int, found))}


def networks_to_arrays(networks: Mapping[str, Discriminator], prefix: str) -> Arrays:
    arrays = {f"{prefix}{key}/epochs": np.array([own.epochs]) for key, own in networks.items()}
    for key, network in networks.items():
        for part, named in (("weights", network.weights), ("moments", network.moments)):
            arrays |= {f"{prefix}{key}/{part}/{name}": array for name, array in named.items()}
    return arrays


def networks_from_arrays(
    arrays: Arrays, settings: DiscriminatorSettings, prefix: str
) -> dict[str, Discriminator]:
    keys = {name.partition("/")[0] for name in _part(arrays, prefix)}
    parts = {key: _part(arrays, f"{prefix}{key}/") for key in keys}
    return {
        key: Discriminator(
            settings, _part(own, "weights/"), _part(own, "moments/"), int(own["epochs"][0])
        )
        for key, own in parts.items()
    }


def _part(arrays: Mapping[str, Any], prefix: str) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
