"""The prior that a run begins with: a blank one, or what an earlier run had learned."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Arrays
from progsmith.languages.library import Library
from progsmith.models.predictor import Predictor
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.idle import idle_links
from progsmith.search.questions.lexicon import Lexicon
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.saving import prior_from_arrays
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.symmetry import Symmetry

_TURNS, _FEWEST_SAMPLES, _MOST_SAMPLES = 5, 200, 500


def sample_inputs(inputs: Mapping[str, Any]) -> list[Any]:
    count = min(max(_TURNS * len(inputs), _FEWEST_SAMPLES), _MOST_SAMPLES)
    return [inputs[name] for name in itertools.islice(itertools.cycle(sorted(inputs)), count)]


def blank_prior(library: Library, settings: QuestionSettings, items: Sequence[Any] = ()) -> Prior:
    """It knows the modules' names and, given inputs to try them on, which pairs are idle."""
    allowed = library.accepts & ~idle_links(library, items if settings.lexicon.ban_idle else [])
    return Prior(
        Lexicon.blank(library, settings.lexicon, allowed),
        Predictor(settings.predictor, allowed, library.arity, library.names),
        Symmetry.found(library, items if settings.fits.merge else []),
        settings.graph.max_size,
    )


def stored_prior(library: Library, settings: QuestionSettings, arrays: Arrays) -> Prior | Builder:
    if settings.builder.enabled:
        return Builder.blank(library, settings.builder, seed=0).with_arrays(arrays)
    return prior_from_arrays(arrays, blank_prior(library, settings))


def inherited(blank: Prior, old: Prior, seed: int) -> Prior:
    """Copy what `old` knows of each word, and of each module that has the same name in both."""
    positions = {name: at for at, name in enumerate(old.library.names)}
    shared = [(at, positions[n]) for at, n in enumerate(blank.library.names) if n in positions]
    modules = np.array(shared).T
    slots = np.array([[blank.library.slots], [old.library.slots]])
    kept = slots.min()
    places = ((slots * modules)[..., None] + range(kept)).reshape(2, -1)

    weights = {"links": blank.lexicon.weights["links"].copy()}
    from_parents = weights["links"][:, :, modules[0], :kept]
    _copy(from_parents, old.lexicon.weights["links"][:, :, modules[1], :kept], modules, axis=-1)
    weights["links"][:, :, modules[0], :kept] = from_parents
    for name in ("tags", "roots"):
        weights[name] = np.zeros((2, len(old.lexicon.features), len(blank.library)))
        _copy(weights[name], old.lexicon.weights[name], modules, axis=-1)
    trained = (old.library.modules[at] for at in old.library.shared_networks)
    lexicon = replace(blank.lexicon, features=old.lexicon.features, weights=weights)
    lexicon = replace(lexicon, library=blank.library.replacing(trained))

    predictor = replace(blank.predictor, words=old.predictor.words).with_words_of([], seed)
    rows = {"previous": modules, "choose": modules, "place": places}
    for name, array in old.predictor.weights.items():
        every_row = np.tile(np.arange(len(array)), (2, 1))
        _copy(predictor.weights[name], array, rows.get(name.partition(".")[0], every_row), axis=0)
    return replace(blank, lexicon=lexicon, predictor=replace(predictor, steps=old.predictor.steps))


def _copy(new: NDArray[Any], old: NDArray[Any], pairs: NDArray[Any], axis: int) -> None:
    """`pairs` has the new positions along the axis, and then the old ones."""
    np.moveaxis(new, axis, 0)[pairs[0]] = np.moveaxis(old, axis, 0)[pairs[1]]
