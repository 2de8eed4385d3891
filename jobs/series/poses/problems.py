"""Sample each behaviour's frames, and make of them a problem for the derivation search."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from progsmith.common.errors import InputError
from progsmith.jobs.series.poses.settings import PoseSettings
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.differentiable.problem import DerivationProblem
from progsmith.languages.poses.actors import held_out_loss, prefers_first
from progsmith.languages.poses.examples import FrameExamples, FrameSample, schema_of
from progsmith.languages.poses.pool import Pool
from progsmith.languages.poses.runtime import EITHER, FIRST
from progsmith.languages.poses.samples import draw_frames, measure_frames, summaries
from progsmith.languages.poses.splits import Split
from progsmith.languages.poses.study import Study, Target, is_measured
from progsmith.languages.poses.term_examples import BehaviourProblem, Sample, TermExamples
from progsmith.languages.sequences.problem import SeriesProblem
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.windows import FRAME

_FRAMES_FOR_RANGES = 20_000
_MOST_VALUES, _FEWEST_FRAMES = 300_000_000, 1000
"""Many behaviours or features get fewer frames, to bound the memory of their terms."""


class Prepared(NamedTuple):
    target: Target
    """With `terms`, the size of its largest sum, and its number of `splits`, if it has terms."""
    schema: SeriesSchema
    problem: Callable[[int], DerivationProblem]
    """For a seed."""
    sample: Sample | None = None


def grammar_of(
    about: Mapping[str, Any], schema: SeriesSchema, settings: PoseSettings
) -> DifferentiableGrammar:
    if "terms" not in about:
        return settings.rules.grammar(schema)
    return _copies(about, schema, settings).grammar


def with_groups(study: Study, targets: Sequence[Target], settings: PoseSettings) -> list[Prepared]:
    """Training keeps as many as it can of a rare behaviour's frames. The rest are drawn evenly."""
    windows, most = [FRAME, *settings.rules.parsed_windows()], settings.data.frames
    draws = [
        draw_frames(study, target, frames, most, favour_rare=frames is target.splits[0].train)
        for target in targets
        for frames in (target.splits[0].train, target.splits[0].valid)
    ]
    values = measure_frames(study, draws, summaries(windows))
    samples = [FrameSample(v, d.positive, d.weights) for v, d in zip(values, draws, strict=True)]

    def prepared(target: Target, train: FrameSample, valid: FrameSample) -> Prepared:
        schema = schema_of(study.recipe, train.values[0])

        def problem(seed: int) -> SeriesProblem:
            examples = FrameExamples(schema, windows, (train, valid), settings.data, seed)
            return SeriesProblem(settings.rules.grammar(schema), examples, settings.data.softness)

        return Prepared(target, schema, problem)

    return [*map(prepared, targets, samples[::2], samples[1::2])]


def with_terms(
    study: Study, targets: Sequence[Target], settings: PoseSettings, choose_actors: bool
) -> list[Prepared]:
    is_social = any(len(truth.recording.tracks.animals) > 1 for truth in study.truths)
    asked = {"auto": (FIRST, EITHER)}.get(settings.labels.actor, (settings.labels.actor,))
    options = [
        [_as(target, actor=actor) for actor in asked]
        if choose_actors and is_social and target.about["actor"] == FIRST
        else [target]
        for target in targets
    ]
    samples = _samples(study, [target for own in options for target in own], settings, len(targets))
    chosen = [_chosen(own, samples, settings) for own in options]
    if study.otherwise is None:  # Each frame has just one label, so all have one subject.
        is_first = 2 * sum(own.about["actor"] == FIRST for own in chosen) > len(chosen)
        chosen = [own[0 if is_first else -1] for own in options]
    return [_with_terms(target, samples[_key(target)], settings) for target in chosen]


def _samples(
    study: Study, targets: Sequence[Target], settings: PoseSettings, behaviours: int
) -> dict[tuple[str, str], Sample]:
    samples: dict[tuple[str, str], Sample] = {}
    for of_pair in (False, True):
        if own := [target for target in targets if (target.about["actor"] == EITHER) == of_pair]:
            pool = _pool(study, own, settings, of_pair)
            room = max(_MOST_VALUES // (behaviours * len(pool.terms)), _FEWEST_FRAMES)
            most = min(settings.data.frames, room)
            draws = [
                draw_frames(study, t, _used(t.splits[-1]), most, favour_rare=True) for t in own
            ]
            found = zip(own, draws, measure_frames(study, draws, pool.measured), strict=True)
            samples |= {_key(target): Sample(draw, pool, values) for target, draw, values in found}
    return samples


def _pool(study: Study, targets: Sequence[Target], settings: PoseSettings, of_pair: bool) -> Pool:
    """One serves every behaviour, so its ranges are those of all their subjects."""
    different = {str(target.about["positions"]): target for target in targets}.values()
    draws = [
        draw_frames(study, t, t.splits[-1].train, _FRAMES_FOR_RANGES, False) for t in different
    ]
    sample = np.hstack([values[0] for values in measure_frames(study, draws, summaries([FRAME]))])
    schema = schema_of(study.recipe, sample, of_pair)
    pool = Pool.of(schema, settings.rules.parsed_windows(), sample, settings.terms.limits)
    if not pool.terms:
        raise InputError(f"{study.truths[0].recording.tracks.path}: no feature ever changes")
    return pool


def _chosen(
    options: Sequence[Target], samples: Mapping[tuple[str, str], Sample], settings: PoseSettings
) -> Target:
    if len(options) == 1 or not is_measured(options[0].counts):
        return options[-1]
    bouts, splits = options[0].bouts, options[0].scored_splits
    losses = [
        held_out_loss(samples[_key(own)], splits, settings.terms.decay / bouts) for own in options
    ]
    chosen = options[0 if prefers_first(losses[0], losses[1], bouts) else 1]
    return _as(chosen, held_out_loss=dict(zip((FIRST, EITHER), losses, strict=True)))


def _with_terms(target: Target, sample: Sample, settings: PoseSettings) -> Prepared:
    most = min(settings.terms.most, settings.program.max_rules, len(sample.pool.terms))
    target = _as(target, terms=most, splits=len(target.splits))
    schema = replace(sample.pool.schema, classes=[False, target.name])
    sizes, decay = TermSettings(most=most).sizes, settings.terms.decay / target.bouts

    def examples(split: Split, seed: int) -> TermExamples:
        train, valid = sample.frames.among(split.train), sample.frames.among(split.valid)
        is_scored = is_measured(target.counts) and any(own is split for own in target.scored_splits)
        rows = train, valid if is_scored else train
        return TermExamples(schema, sample, *rows, sizes, decay, settings.data, seed)

    def problem(seed: int) -> BehaviourProblem:
        splits = [examples(split, seed) for split in target.splits]
        return BehaviourProblem(_copies(target.about, schema, settings), splits)

    return Prepared(target, schema, problem, sample)


def _copies(about: Mapping[str, Any], schema: SeriesSchema, settings: PoseSettings) -> Copies:
    terms = TermSettings(most=about["terms"], cost=settings.terms.cost)
    return Copies(settings.rules.grammar(schema, terms), about["splits"])


def _used(split: Split) -> list[Any]:
    return [train | valid for train, valid in zip(split.train, split.valid, strict=True)]


def _as(target: Target, **about: Any) -> Target:
    return replace(target, about=target.about | about)


def _key(target: Target) -> tuple[str, str]:
    return target.name, target.about["actor"]
