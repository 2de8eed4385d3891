"""Which programs a question's words call for, by the lexicon and the network together."""

import itertools
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from progsmith.common.arrays import Arrays, Floats, prefixed, under
from progsmith.common.parallel import Parallel
from progsmith.languages.interpreter import Grader
from progsmith.languages.library import Library
from progsmith.languages.program import Packed, Program, pack, unpack
from progsmith.models.encoder import Encoded, Encoder, WordVectors
from progsmith.models.predictor import AXES, Predictor
from progsmith.search.questions.engines.engine import Engine, transferred
from progsmith.search.questions.engines.lexicon.laws import Symmetry, idle_links, spell_bans
from progsmith.search.questions.engines.lexicon.lexicon import Contrast, Lexicon
from progsmith.search.questions.loop.setup import Setup
from progsmith.search.questions.settings import QuestionSettings

_BEST_GRADED, _OTHER_ROOTS = 4, 3
_RIVALS = 16
_FIRST_GRADED = 8
_SURE = 0.9
_STEPS_TO_HALF_TRUST = 300
_UNTRAINED_COST_PER_MODULE = 2.0
_STEPS_AVERAGED = 50
_LEXICON_AXES = {"tags": "  m", "roots": "  m", "links": "  msm"}

Asked = tuple[str, Grader]

Ranking = dict[Program, float]
"""Programs with their log-weights, best first."""


@dataclass(frozen=True)
class Shortlist:
    """The lexicon finds hundreds of programs for a question, too many for the network to score."""

    programs: list[Program] = field(default_factory=list)
    rivals: list[Program] = field(default_factory=list)
    """The lexicon's likeliest programs, among which it learns to rank the fits first."""
    evaluations: int = 0


@dataclass(frozen=True)
class Proposal:
    ranking: Ranking
    shortlist: Shortlist = field(default_factory=Shortlist)
    support: float = 1.0
    """The share of the network's probability that lies on these programs."""


@dataclass(frozen=True, kw_only=True)
class Prior(Engine):
    lexicon: Lexicon
    predictor: Predictor
    symmetry: Symmetry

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

    def frozen(self) -> Self:
        """Return it without what only learning needs, which is most of what it would send."""
        lexicon, predictor = self.lexicon.frozen(), self.predictor.frozen()
        return replace(self, embeddings={}, lexicon=lexicon, predictor=predictor)

    @property
    def encoder(self) -> Encoder | None:
        return Encoder(name) if (name := self.settings.predictor.encoder) else None

    def encode(
        self, asked: Sequence[tuple[str, Any]], vectors: WordVectors, workers: Parallel
    ) -> Sequence[str]:
        texts = [text for text, _ in asked]
        if not self.encoder:
            return texts
        found = vectors(self.encoder, texts)
        return [Encoded.of(text, found[text]) for text in texts]

    def with_questions(self, setup: Setup, vectors: WordVectors) -> Self:
        """The predictor learns from the pins too, whose questions need not be in the data."""
        pins = self.advice.pins
        pinned = self.encode([*pins.values()], vectors, setup.workers)
        pins = {key: (question, pins[key][1]) for key, question in zip(pins, pinned, strict=True)}
        predictor = self.predictor.with_words_of([*setup.questions, *pinned], setup.torch_seed(0))
        return replace(self, predictor=predictor, advice=replace(self.advice, pins=pins))

    def canonical(self, program: Program) -> Program:
        return self.symmetry.canonical(program)

    def unknown_words(self, question: str) -> list[str]:
        return [] if self.has_templates else self.predictor.unknown_words(question)

    def laws_and_bans(self) -> tuple[Iterable[str], Iterable[str]]:
        library = self.library
        return self.symmetry.spell_laws(library.names), spell_bans(library, self.lexicon.allowed)

    def propose(self, asked: Sequence[Asked], workers: Parallel, device: str) -> list[Proposal]:
        """Guess, shortlist and rank: the network on its device, and the lexicon on every core."""
        prior, has_lexicon = self.frozen(), self.settings.lexicon.enabled
        if device == "cpu" and has_lexicon:
            return workers.map(prior._all_on_cpu, asked, _question_length)
        questions = [question for question, _ in asked]
        beams = workers.map(partial(prior.guess, device=device), questions, len, device)
        if not has_lexicon:  # Then ranking is little work, and a grader may be large to send.
            guesses = zip(questions, beams, strict=True)
            return prior.rank([(*guess, Shortlist()) for guess in guesses], "cpu")
        guessed = [(*one, beam) for one, beam in zip(asked, beams, strict=True)]
        shortlists = workers.map(prior.shortlists, guessed, _question_length)
        found = [*zip(questions, beams, shortlists, strict=True)]
        return workers.map(partial(prior.rank, device=device), found, _question_length, device)

    def _all_on_cpu(self, asked: Sequence[Asked]) -> list[Proposal]:
        questions = [question for question, _ in asked]
        beams = self.guess(questions, "cpu")
        found = self.shortlists([(*pair, beam) for pair, beam in zip(asked, beams, strict=True)])
        return self.rank([*zip(questions, beams, found, strict=True)], "cpu")

    def guess(self, questions: Sequence[str], device: str) -> list[Ranking]:
        """Return the network's beam for each question."""
        if not self.predictor.steps:
            return [{} for _ in questions]
        beams = self.predictor.propose(questions, self.settings.graph.max_size, device)
        return [dict(beam) for beam in beams]

    def shortlists(self, asked: Sequence[tuple[str, Grader, Ranking]]) -> list[Shortlist]:
        """Ask the lexicon, unless the network is sure of a program and that program fits."""
        return [self._shortlist(*one) for one in asked]

    def rank(self, found: Sequence[tuple[str, Ranking, Shortlist]], device: str) -> list[Proposal]:
        """Put each beam and shortlist on one scale, and then let users' advice overrule it."""
        extras = [[p for p in listed.programs if p not in beam] for _, beam, listed in found]
        scores = [[-_UNTRAINED_COST_PER_MODULE * len(p) for p in extra] for extra in extras]
        if self.predictor.steps and (wanted := [at for at, extra in enumerate(extras) if extra]):
            questions, programs = [found[at][0] for at in wanted], [extras[at] for at in wanted]
            scored = self.predictor.score(questions, programs, device)
            for at, row in zip(wanted, scored, strict=True):
                scores[at] = row
        return [
            self._proposal(question, beam | dict(zip(extra, row, strict=True)), shortlist)
            for (question, beam, shortlist), extra, row in zip(found, extras, scores, strict=True)
        ]

    def without_rejected(self, question: str, grade: Grader) -> Grader:
        """Return a grader on which a rejected program, in any order of its parts, does not run."""
        if not self.advice.rejected(question):
            return grade

        def grade_others(programs: Packed) -> Floats:
            rejected = [self.is_rejected(question, unpack(row)) for row in programs]
            return np.where(rejected, np.nan, grade(programs))

        return grade_others

    def trained_lexicon(
        self, contrasts: Sequence[Contrast], pins: Sequence[tuple[str, Program]]
    ) -> Lexicon:
        contrasts = [*contrasts]
        for question, pin in pins:
            meanings = self.lexicon.read(question)
            found = self.lexicon.propose(meanings, self.settings.graph.max_size)
            programs = list(dict.fromkeys([pin, *_rivals(found)]))
            forms = [*map(self.symmetry.canonical, programs)]
            if np.isfinite(self.lexicon.score(meanings, pack([pin]))[0]):
                fit = np.array([form == forms[0] for form in forms], float)
                contrasts.append(Contrast(question, pack(programs), fit, is_certain=True))
        return self.lexicon.learn(contrasts)

    def _shortlist(self, question: str, grade: Grader, beam: Ranking) -> Shortlist:
        if self.advice.pinned(question):
            return Shortlist()
        grade = self.without_rejected(question, grade)
        likeliest, score = next(iter(self.symmetry.merged(beam).items()), ((), -math.inf))
        if math.exp(score) > _SURE and grade(pack([likeliest]))[0] == 1:
            return Shortlist()
        found = self.lexicon.propose(self.lexicon.read(question), self.settings.graph.max_size)
        accuracies = grade(found[:_FIRST_GRADED])
        while len(accuracies) < len(found) and 1 not in accuracies:
            accuracies = np.append(accuracies, grade(found[len(accuracies) : 2 * len(accuracies)]))
        ran = np.flatnonzero(~np.isnan(accuracies))
        best: dict[Program, Program] = {}
        for program in map(unpack, found[ran[np.argsort(-accuracies[ran], kind="stable")]]):
            best.setdefault(self.symmetry.canonical(program), program)
            if len(best) == _BEST_GRADED:
                break
        # Another root understands the whole question in another way, however low it ranks.
        by_root = _best_of_each_root(found)
        fitting = by_root[grade(by_root) == 1][:_OTHER_ROOTS]
        programs = dict.fromkeys([*map(unpack, [*found[:1], *fitting]), *best.values()])
        return Shortlist(list(programs), _rivals(found), len(accuracies) + len(by_root))

    def _proposal(self, question: str, ranking: Ranking, shortlist: Shortlist) -> Proposal:
        if pin := self.advice.pinned(question):
            return Proposal({pin: 0.0})
        ranking = {p: score for p, score in ranking.items() if not self.is_rejected(question, p)}
        steps = self.predictor.steps
        support = min(sum(map(math.exp, ranking.values())), 1.0) if steps else 1.0
        if self.settings.lexicon.enabled:
            # Early in training the network's probabilities are all low, so discount them.
            support **= min(steps / _STEPS_TO_HALF_TRUST, 1)
            scores = self.lexicon.score(self.lexicon.read(question), pack(list(ranking)))
            scores += steps / (steps + _STEPS_TO_HALF_TRUST) * np.array(list(ranking.values()))
            ranking = dict(zip(ranking, scores.tolist(), strict=True))
        return Proposal(self.symmetry.merged(ranking), shortlist, support)


def _network_prefixes(library: Library) -> dict[int, str]:
    """Return what the names of each trainable module's arrays begin with."""
    copies = enumerate(itertools.chain(*library.copies.values()), 1)
    shared = {at: f"module/{library.names[at]}/" for at in library.shared_networks}
    return shared | {at: f"discriminator/{number}/" for number, at in copies}


def _question_length(entry: tuple[Any, ...]) -> int:
    return len(entry[0])


def _rivals(found: Packed) -> list[Program]:
    return list(map(unpack, [*found[:_RIVALS], *_best_of_each_root(found)]))


def _best_of_each_root(found: Packed) -> Packed:
    return found[np.sort(np.unique(found[:, 0], return_index=True)[1])]
