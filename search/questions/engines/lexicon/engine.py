"""The engine of the published method, with the lexicon: its rounds, and how it answers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Self

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.parallel import Parallel
from progsmith.common.seeds import stream
from progsmith.data.answers import Answer
from progsmith.languages.interpreter import Grader, Interpreter
from progsmith.languages.program import Packed, Program
from progsmith.models.embeddings import embed
from progsmith.models.layers import softmax
from progsmith.search.questions.answering.voting import Outcome, Query, Votes, tally
from progsmith.search.questions.engines.engine import StoredGraphs
from progsmith.search.questions.engines.lexicon.attempt import Trial, attempt_all, is_settled
from progsmith.search.questions.engines.lexicon.prior import Prior
from progsmith.search.questions.engines.lexicon.trainable import CopyGrader, Examples, retrained
from progsmith.search.questions.loop.pools import Pool
from progsmith.search.questions.loop.progress import Attempt, Progress
from progsmith.search.questions.loop.setup import Setup, spaced

_OTHER_INPUTS = 256  # On these is measured how seldom a fit gives its answer.
_SETTLED_EMBEDDED_PER_ROUND = 64
_STEPS_PER_CHUNK = 2000
_FEWEST_STEPS = 30  # What a try costs besides its steps.
_PASSES_PER_ROUND, _MOST_TRAINING_STEPS = 2, 100
_PINS_SHARE, _HEAVIEST_PIN, _PINS_TAUGHT_PER_ROUND = 0.05, 50, 256
_NEGLIGIBLE = 1e-3  # Beside the likeliest program that runs.
_PER_UNKNOWN_WORD = 0.4


class LexiconEngine(Prior):
    def trials(
        self, setup: Setup, progress: Progress, batch: Sequence[int], graphs: StoredGraphs
    ) -> tuple[Self, list[Trial]]:
        """An Unsolved triplet gets back the graph of its last try."""
        trials, pools = self._unseeded(setup, batch), progress.pools
        asked = [(trial.question, trial.grade) for trial in trials]
        proposals = self.propose(asked, setup.workers, setup.device)
        going_on = (pools.pool == Pool.UNSOLVED) & (pools.tries < self.settings.pools.max_tries)
        going_on &= not self.library.shared_networks  # Training has outdated the stored accuracies.
        stored = graphs([at for at in batch if going_on[at]])
        for at, trial, proposal in zip(batch, trials, proposals, strict=True):
            trial.proposal, trial.graph = proposal, stored.get(at, trial.graph)
            if self.library.copies:
                examples = Examples.of(setup, self.library, at)
                given = self.settings, progress.winners, setup.seed, setup.device
                trial.copies = CopyGrader(examples, *given)
            elif self.settings.enumeration.size:
                if not pools.tries[at] or at in progress.advised:
                    trial.to_enumerate = setup.interpreter(self.library, at)
                else:  # Enumerating again would find no more.
                    trial.enumerated = [program for program, _ in progress.fits.get(at, [])]
        if not self.settings.neighbour.enabled:
            return self, trials
        return self._give_neighbours(setup, progress, trials), trials

    def search(
        self, setup: Setup, trials: Sequence[Trial], round: int
    ) -> tuple[Self, list[Attempt]]:
        chunk = 1 + _STEPS_PER_CHUNK // (1 + max(self.settings.graph.steps, _FEWEST_STEPS))
        if self.has_templates:
            chunk = 1  # Each triplet is large.
        device = setup.device if self.library.copies else "cpu"
        search = partial(attempt_all, self.frozen(), setup.seed, round)
        return self, setup.workers.map(search, trials, lambda t: len(t.question), device, chunk)

    def learn(self, setup: Setup, progress: Progress, attempts: Sequence[Attempt]) -> Self:
        """Train the predictor on the Solved pool, and all else on this round's tries."""
        rng, seed = stream(setup.seed, "train", progress.round), setup.torch_seed(progress.round)
        batches = list(self._training_batches(setup, progress, rng))
        shuffled = (attempts[at].contrast for at in rng.permutation(len(attempts)))
        contrasts = list(filter(None, shuffled))
        pins = list(self.advice.pins.values()) if self.settings.lexicon.enabled else []
        pins = [pins[at] for at in rng.permutation(len(pins))[:_PINS_TAUGHT_PER_ROUND]]
        lighter = replace(self.frozen(), lexicon=self.lexicon)
        jobs: list[partial[Any]] = [
            partial(self.predictor.train, batches, seed, setup.device),
            partial(lighter.trained_lexicon, contrasts, pins),
        ]
        predictor, lexicon = setup.workers.run(jobs, setup.device)
        library = self.library
        if endings := [
            (attempt.to_train, setup.interpreter(library, attempt.question_id))
            for attempt in attempts
            if attempt.to_train
        ]:
            [library] = setup.workers.run([partial(retrained, library, endings, seed)])
        return replace(self, library=library, lexicon=lexicon, predictor=predictor)

    def choose(self, queries: Sequence[Query], workers: Parallel, device: str) -> Iterator[Outcome]:
        """The probability of a program that fails counts against the answer."""
        asked = [(query.question, partial(_runs_or_not, self._grader(query))) for query in queries]
        for query, proposal in zip(queries, self.propose(asked, workers, device), strict=True):
            ranking, reason = proposal.ranking, query.fault
            if not ranking and self.advice.rejected(query.text):
                reason = reason or "every program that was proposed has been rejected"
            chances = softmax(np.array([*ranking.values()]).clip(min=-1e9)).tolist()
            votes = tally(zip(ranking, chances, strict=True), self.answers_to(query), _NEGLIGIBLE)
            if_all_fail = Votes([*ranking, self.library.shortest])
            winner = max(votes, key=lambda votes: votes.weight, default=if_all_fail)
            discount = proposal.support * _PER_UNKNOWN_WORD ** len(self.unknown_words(query.text))
            yield Outcome(winner.voters[0], winner.weight * discount, reason, "prior")

    def _grader(self, query: Query) -> Grader | None:
        if query.fault:
            return None
        if query.fast and not self.library.has_networks:
            return query.fast((query.example.input,), ("",))
        return Interpreter(self.library, [query.item], ("",))

    def _unseeded(self, setup: Setup, batch: Sequence[int]) -> list[Trial]:
        make = setup.graders(self.library)
        others = tuple(spaced(sorted(setup.inputs), _OTHER_INPUTS))

        @cache
        def elsewhere(answer: Answer) -> Grader | None:
            is_wanted = self.settings.fits.surprise and len(others) > 1
            return make(others, (answer,) * len(others)) if is_wanted else None

        trials = []
        for at in batch:
            inputs, answers = setup.triplets[at].inputs, setup.triplets[at].answers
            grade = make(inputs, answers)
            trials.append(Trial(at, setup.questions[at], grade, answers[0], elsewhere(answers[0])))
        return trials

    def _give_neighbours(self, setup: Setup, progress: Progress, trials: Sequence[Trial]) -> Self:
        """Embedding costs more than all the rest of a try, so a settled question goes without.

        A few are embedded all the same, to give the index programs that can be trusted.
        """
        unsettled, settled = list[int](), list[int]()
        for trial in setup.workers.budget.paced(trials):
            # To grade copies of a network would mean training them, which is the workers' job.
            can_skip = self.settings.additions and not trial.copies and is_settled(trial, self)
            (settled if can_skip else unsettled).append(trial.question_id)
        wanted = unsettled + settled[:_SETTLED_EMBEDDED_PER_ROUND]
        new = {at: setup.triplets[at].question for at in wanted if at not in self.embeddings}
        encode = partial(embed, self.settings.neighbour.model, device=setup.device)
        vectors = setup.workers.map(encode, [*new.values()], len, setup.device, chunk=32)
        embedded = dict(zip(new, vectors, strict=True))
        grown = replace(self, embeddings={**self.embeddings, **embedded})
        neighbours = grown.neighbours(unsettled, progress.fits)
        for trial in trials:
            trial.neighbour = neighbours.get(trial.question_id)
        return grown

    def _training_batches(
        self, setup: Setup, progress: Progress, rng: np.random.Generator
    ) -> Iterator[list[tuple[str, Program]]]:
        """Draw Solved programs by weight, in batches of similar length to save on padding."""
        size, fits = self.settings.predictor.batch, progress.fits
        entries = [(setup.questions[at], *fit) for at in sorted(fits) for fit in fits[at]]
        if pins := self.advice.pins.values():
            weight = np.clip(_PINS_SHARE * len(fits) / len(pins), 1, _HEAVIEST_PIN)
            entries += [(*pin, weight) for pin in pins]
        weights = np.array([weight for _, _, weight in entries])
        if not self.settings.predictor.enabled or not weights.sum():
            return
        steps = min(_MOST_TRAINING_STEPS, 1 + _PASSES_PER_ROUND * (len(fits) + len(pins)) // size)
        drawn = rng.choice(len(entries), steps * size, p=weights / weights.sum())
        pairs = [entries[at][:2] for at in drawn]
        pairs.sort(key=lambda pair: len(pair[0]))
        for step in rng.permutation(steps):
            yield pairs[step * size : (step + 1) * size]


class TemplateEngine(LexiconEngine):
    has_templates = True


def _runs_or_not(grade: Grader | None, programs: Packed) -> Floats:
    """Grade blind to the answer: 1 for a program that runs, and NaN for any other.

    With no input, every program passes.
    """
    return np.ones(len(programs)) if grade is None else grade(programs) * 0 + 1
