"""Where labels name no actor, choose between either animal and the first track."""

import math
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from progsmith.languages.poses.learning.problem import CHOOSING, WEIGHING
from progsmith.languages.poses.learning.samples import Sample, samples_of
from progsmith.languages.poses.learning.study import Study, Target, is_measured
from progsmith.languages.poses.programs.runtime import AUTO, EITHER, FIRST, NAMED
from progsmith.languages.sequences.terms.fitting import Goal
from progsmith.languages.sequences.terms.screening import held_out_loss

_TERMS, _FRAMES = 3, 3000
_LEAST_GAIN = 0.1


def sampled(
    study: Study, targets: Sequence[Target], asked: str, *, choose: bool, one_label: bool
) -> dict[Target, Sample]:
    """Give each target its sample, and if `choose`, its actor.

    Every actor that is `asked` for is sampled regardless, so that a resumed run has the same pools.
    If each frame has just `one_label`, all the behaviours have one actor.
    """
    is_social = any(len(truth.recording.tracks.animals) > 1 for truth in study.truths)
    actors = (FIRST, EITHER) if asked == AUTO else (asked,)
    options = [
        [target.updated(actor=actor) for actor in actors]
        if is_social and target.about["actor"] != NAMED
        else [target]
        for target in targets
    ]
    samples = samples_of(study, [option for row in options for option in row])
    if choose:
        targets = [_best(row, [samples[option.key] for option in row]) for row in options]
        if one_label:
            is_first = 2 * sum(t.about["actor"] == FIRST for t in targets) > len(targets)
            targets = [row[0 if is_first else -1] for row in options]
    return {target: samples[target.key] for target in targets}


def _best(options: Sequence[Target], samples: Sequence[Sample]) -> Target:
    """The order of tracks is often chance, so the first must win by more than chance would give."""
    if len(options) == 1 or not is_measured(options[0].counts):
        return options[-1]
    first, either = map(_held_out_loss, options, samples)
    gain = max(_LEAST_GAIN, 1 / math.sqrt(options[0].bouts + 1))
    chosen = options[0 if first < either * (1 - gain) else 1]
    return chosen.updated(held_out_loss={FIRST: first, EITHER: either})


def _held_out_loss(target: Target, sample: Sample) -> float:
    """Return the log loss of a small sum, in nats a frame."""
    frames, _, stored = sample
    goal, loss, weight = Goal(frames.positive[None].astype(float), frames.weights), 0.0, 0.0
    for split in target.scored_splits:
        train, valid = frames.among(split.train), frames.among(split.valid)
        rows = train[:: math.ceil(len(train) / _FRAMES)], valid
        with threadpool_limits(1):
            loss += held_out_loss(
                stored, goal, rows, _TERMS, CHOOSING / target.bouts, WEIGHING / target.bouts
            )
        weight += frames.weights[valid].sum()
    return loss / weight
