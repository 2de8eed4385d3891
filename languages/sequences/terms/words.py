"""Say in words what a term measures."""

from collections.abc import Callable

from progsmith.languages.sequences.terms.measures import Measure

_STATISTICS = {
    "mean": "the mean of {x}",
    "std": "the standard deviation of {x}",
    "min": "the lowest value of {x}",
    "max": "the highest value of {x}",
    "median": "the median of {x}",
    "slope": "the slope of {x}",
    "share": "the share of the time that {x} is under {level}",
    "power": "the strength of a rhythm of about {period} in {x}",
    "correlation": "the correlation of {x} with {other}",
}
_MATCHES = {
    "min": "how far {x} stays from {shape}",
    "max": "the largest swing of {x} along {shape}",
    "share": "the share of the time that {x} is within {level} of {shape}",
    "swing": "the share of the time that {x} swings by under {level} along {shape}",
    "where": "the frame from which {x} is most like {shape}",
}
_TURN, _MOST_TURNS = 0.25, 3
"""A shape turns where it goes back by this share of its range."""


def term_in_words(term: Measure, name: Callable[[int], str]) -> str:
    """A window is left for the caller to say."""
    x, other = ("the change in " * term.change + name(at) for at in (term.column, term.other))
    period = f"{term.period / 1000:g} s" if term.milliseconds else f"{term.period:g} frames"
    parts = {"x": x, "other": other, "level": f"{term.level:g}", "period": period}
    if term.match:
        is_swing = term.match == "swing" and term.statistic == "share"
        return _MATCHES["swing" if is_swing else term.statistic].format(**parts, shape=_shape(term))
    words = _STATISTICS[term.statistic].format(**parts)
    if not term.span:
        return words
    if term.percent:
        return words + ", from {:g}% to {:g}% of the way through".format(*term.span)
    first, last = term.span[0], term.span[1] - 1
    return words + (
        f", in frames {first:g} to {last:g}" if first < last else f", in frame {first:g}"
    )


def _shape(term: Measure) -> str:
    least, ways = _TURN * (max(term.shape) - min(term.shape)), list[str]()
    low = high = term.shape[0]
    for point in term.shape:
        low, high = min(low, point), max(high, point)
        for way, size in (("rises", point - low), ("falls", high - point)):
            if size > least and ways[-1:] != [way]:
                ways.append(way)
                low = high = point
    course = " and ".join(ways) if len(ways) < _MOST_TURNS else f"turns {len(ways) - 1} times"
    scaled = ", at any size" * (term.match == "z_distance")
    return (
        f"a shape that {course or 'stays level'} over {len(term.shape) * term.step} frames{scaled}"
    )
