"""Find the label that a phrase of a question names."""

from difflib import SequenceMatcher

from progsmith.languages.charts.chart import LABEL, Chart
from progsmith.languages.module import Undefined
from progsmith.languages.templates import squeezed

_ALIKE = 0.75


def labels(chart: Chart) -> dict[int, str]:
    return {at: e.text for at, e in enumerate(chart.elements) if e.role == LABEL and e.text}


def find_label(chart: Chart, phrase: str) -> int:
    """Only a label that may have been misread can be a near match: Ireland is not Iceland."""
    texts, wanted = labels(chart), squeezed(phrase)
    found = [at for at, text in texts.items() if squeezed(text) == wanted]
    found = found or [at for at, text in texts.items() if _shape(text) == _shape(phrase)]
    if not found:
        doubtful = (at for at in texts if chart.elements[at].doubtful)
        likeness = {
            at: SequenceMatcher(None, squeezed(texts[at]), wanted).ratio() for at in doubtful
        }
        found = [at for at in likeness if likeness[at] == max(_ALIKE, *likeness.values())]
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise Undefined(f"the chart has {count} '{phrase}'; it has {', '.join(texts.values())}")
    return found[0]


def _shape(text: str) -> str:
    """Many fonts draw I, l and 1 alike, and O and 0."""
    return squeezed(text.replace("I", "l").replace("1", "l").replace("O", "0"))
