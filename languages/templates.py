"""Questions that differ only in their keywords, the names in them of things in the input.

The templates are found in the training questions. They then tell where a later question's
keywords are, so that one which the input lacks is noticed, and never taken for a shorter one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

BLANKS = ("X", "Y")

_WORD = re.compile(r"[^\W_]+")


def triplet_text(template: str, kind: str) -> str:
    return f"{template} [{kind}]"


def template_and_kind(text: str) -> tuple[str, str]:
    """Invert `triplet_text`."""
    template, _, kind = text.rpartition(" [")
    return template, kind.removesuffix("]")


def templates_in(texts: Iterable[str]) -> list[str]:
    return [*dict.fromkeys(template_and_kind(text)[0] for text in texts)]


def squeezed(text: str) -> str:
    """Keep the letters and digits, in one case: the form in which names are compared."""
    return "".join(_WORD.findall(text.casefold()))


def mask(question: str, names: Iterable[str]) -> str | None:
    """Put blanks for the longest phrases that are names, if there are one or two."""
    known, words = set(map(squeezed, names)), list(_WORD.finditer(question))
    spans: list[tuple[int, int]] = []
    for length in range(min(len(words) - 1, 8), 0, -1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            start, end = first.start(), last.end()
            is_free = all(end <= a or b <= start for a, b in spans)
            if is_free and squeezed(question[start:end]) in known:
                spans.append((start, end))
    if not 0 < len(spans) <= len(BLANKS):
        return None
    for blank, (start, end) in reversed([*zip(BLANKS, sorted(spans), strict=False)]):
        question = question[:start] + blank + question[end:]
    return question


def find_templates(masked: Iterable[str], known: Sequence[str] = ()) -> list[str]:
    """Add the new templates to those known.

    One that a commoner one covers, as "Is X red?" covers "Is Dark X red?", comes from a misread
    name, and is left out.
    """
    templates = list(known)
    for text, _ in Counter(masked).most_common():
        if match(text, templates) is None:
            templates.append(text)
    return templates


def match(question: str, templates: Iterable[str]) -> tuple[str, tuple[str, ...]] | None:
    """Return the longest template that fits a question, and the phrase in each of its blanks."""
    words = list(_WORD.finditer(question))
    plain = " ".join(word[0].casefold() for word in words)
    for template in sorted(templates, key=len, reverse=True):
        if found := _pattern(template).fullmatch(plain):
            spans = (found.span(group + 1) for group in range(len(found.groups())))
            ends = ((plain.count(" ", 0, start), plain.count(" ", 0, end)) for start, end in spans)
            return template, tuple(question[words[a].start() : words[b].end()] for a, b in ends)
    return None


@lru_cache(maxsize=4096)
def _pattern(template: str) -> re.Pattern[str]:
    parts, waiting = [], list(BLANKS)
    for word in _WORD.findall(template):
        is_blank = waiting[:1] == [word]
        parts.append("(.+?)" if is_blank else re.escape(word.casefold()))
        waiting = waiting[is_blank:]
    return re.compile(" ".join(parts))
