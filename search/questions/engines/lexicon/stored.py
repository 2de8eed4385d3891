"""How the lexicon and the predictor begin, and how they are kept as named arrays."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from progsmith.common.arrays import Arrays, prefixed, under
from progsmith.languages.library import Library
from progsmith.models.predictor import AXES, Predictor
from progsmith.search.questions.engines.engine import transferred
from progsmith.search.questions.engines.lexicon.laws import Symmetry, idle_links
from progsmith.search.questions.engines.lexicon.lexicon import Lexicon
from progsmith.search.questions.engines.lexicon.prior import Prior
from progsmith.search.questions.settings import QuestionSettings

_STEPS_AVERAGED = 50
_LEXICON_AXES = {"tags": "  m", "roots": "  m", "links": "  msm"}


class StoredPrior(Prior):
    @classmethod
    def blank(
        cls, library: Library, settings: QuestionSettings, items: Sequence[Any], seed: int
    ) -> Self:
        """It knows the modules' names and, given inputs to try them on, their laws and bans."""
        allowed = library.accepts & ~idle_links(library, items if settings.lexicon.ban_idle else [])
        merges = settings.additions and not cls.has_templates
        steps = _STEPS_AVERAGED if settings.additions else 1
        return cls(
            library=library,
            settings=settings,
            lexicon=Lexicon.blank(library, settings.lexicon, allowed),
            predictor=Predictor(settings.predictor, allowed, library.arity, library.names, steps),
            symmetry=Symmetry.found(library, items if merges else []),
        )

    @classmethod
    def from_arrays(cls, library: Library, settings: QuestionSettings, arrays: Arrays) -> Self:
        for at, prefix in _network_prefixes(library).items():
            if (stored := under(prefix, arrays)) and (network := library.modules[at].network):
                library = library.with_network(at, network.with_arrays(stored))
        blank = cls.blank(library, settings, [], seed=0)
        notes, allowed = json.loads(arrays["notes"].tobytes()), arrays["allowed"]
        weights = under("lexicon/", arrays)
        lexicon = Lexicon(library, settings.lexicon, allowed, notes["features"], weights)
        predictor = replace(
            blank.predictor,
            allowed=allowed,
            words=notes["words"],
            weights=under("network/", arrays),
            latest=under("latest/", arrays),
            moments=under("adam/", arrays),
            steps=notes["steps"],
        )
        symmetry = Symmetry(library.arity, arrays["commutes"])
        return replace(blank, lexicon=lexicon, predictor=predictor, symmetry=symmetry)

    def to_arrays(self) -> Arrays:
        lexicon, predictor = self.lexicon, self.predictor
        notes = {"features": lexicon.features, "words": predictor.words, "steps": predictor.steps}
        arrays: Arrays = {
            "notes": np.frombuffer(json.dumps(notes).encode(), np.uint8),
            "allowed": lexicon.allowed,
            "commutes": self.symmetry.commutes,
            **prefixed("lexicon/", lexicon.weights),
            **prefixed("network/", predictor.weights),
            **prefixed("latest/", predictor.latest),
            **prefixed("adam/", predictor.moments),
        }
        for at, prefix in _network_prefixes(self.library).items():
            if (module := self.library.modules[at]).network and not module.copies:
                arrays |= prefixed(prefix, module.network.to_arrays())
        return arrays

    def inheriting(self, old: Self) -> Self:
        libraries = self.library, old.library
        lexicon = self.lexicon.with_features(old.lexicon.features)
        weights = transferred(lexicon.weights, old.lexicon.weights, _LEXICON_AXES, *libraries)
        lexicon = replace(lexicon, weights=weights)
        predictor = replace(self.predictor, words=old.predictor.words).with_words_of([], seed=0)
        weights = transferred(predictor.weights, old.predictor.weights, AXES, *libraries)
        predictor = replace(predictor, weights=weights, steps=old.predictor.steps)
        library = self.library.replacing(old.library[at] for at in old.library.shared_networks)
        return replace(self, library=library, lexicon=lexicon, predictor=predictor)


def _network_prefixes(library: Library) -> dict[int, str]:
    """Return what the names of each trainable module's arrays begin with."""
    copies = enumerate(itertools.chain(*library.copies.values()), 1)
    shared = {at: f"module/{library.names[at]}/" for at in library.shared_networks}
    return shared | {at: f"discriminator/{number}/" for number, at in copies}
