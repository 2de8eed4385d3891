"""Match a question's words to the names of tables and columns, however those are abbreviated."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from progsmith.data.numerals import WORDS
from progsmith.languages.tables.linking.index import Index, Name
from progsmith.languages.tables.linking.terms import FUNCTION_WORDS, likeness, name_words, term

_PLACES, _FARTHEST = 2, 4
_SHORTENED, _INSIDE = 0.7, 0.5
_SKIPPED = 2  # As "and last" is, when "first and last name" spells fname.


class Match(NamedTuple):
    """One place where the question has some of a name."""

    words: tuple[int, ...]
    share: float
    """Of the name's words."""
    own_share: float
    """Of those that its table's name lacks."""
    is_exact: bool


NOWHERE = Match((), 0, 0, True)


class _Hit(NamedTuple):
    quality: float
    words: tuple[int, ...]


def matches(index: Index, words: Sequence[str]) -> dict[tuple[str, str], list[Match]]:
    """Return the best places for each table, column and measure, best first."""
    content = [
        (at, word) for at, word in enumerate(words) if term(word) and word not in FUNCTION_WORDS
    ]
    hits = {part: found for part in index.names if (found := [*_hits(part, content, words)])}
    table_words = defaultdict[str, set[str]](set)
    names = dict.fromkeys(name for part in hits for name in index.names[part])
    for name in names:
        if not name.thing[1]:
            table_words[name.thing[0]].update(map(term, name.words))
    by_thing = defaultdict[tuple[str, str], list[Match]](list)
    for name in names:
        by_thing[name.thing] += _places(name, hits, table_words[name.thing[0]])
    for at, word in content:
        for spelling in dict.fromkeys([word, word.removesuffix("s")]):
            for thing in index.run_together.get(spelling, ()):
                by_thing[thing].append(Match((at,), 1, 1, True))
    return {thing: _apart(places) for thing, places in by_thing.items()}


def abbreviated(code: str, words: Sequence[str]) -> Iterator[tuple[int, ...]]:
    """Yield the words that a cell may stand for, as `F` for "female" or `AsstProf` for two."""
    letters = "".join(name_words(code))
    for at, word in enumerate(words if letters.isalpha() else ()):
        if word[0] == letters[0] and word not in FUNCTION_WORDS and word != letters:
            quality, used = _spelt(letters, tuple(words[at : at + 4])) if letters[1:] else (1, (0,))
            if quality:
                yield tuple(at + step for step in used)


def _hits(part: str, content: Sequence[tuple[int, str]], words: Sequence[str]) -> Iterator[_Hit]:
    stem = term(part)
    for at, word in content:
        if word[0] == part[0]:
            quality, used = _spelt(part, tuple(words[at : at + 4]))
            if alike := likeness(term(word), stem):
                quality, used = max((quality, used), (alike, (0,)), key=lambda pair: pair[0])
            if quality:
                yield _Hit(quality, tuple(at + step for step in used))
                continue
        if str(WORDS.get(word)) == stem:
            yield _Hit(1.0, (at,))
        elif len(stem) > len(inner := term(word)) > 1 + (inner != "id") and (
            stem.endswith(inner) or (inner[3:] and inner in stem)
        ):
            yield _Hit(_INSIDE, (at,))


@lru_cache(2**16)
def _spelt(part: str, words: tuple[str, ...]) -> tuple[float, tuple[int, ...]]:
    """Spell one word of a name from these, as `clubname`, `stuid`, `dept` and `dob` are."""
    best: tuple[float, tuple[int, ...]] = 0.0, ()
    for pieces in _cuts(part, words, 0):
        wholes = [term(piece) == term(words[at]) for at, piece in pieces]
        places = tuple(at for at, _ in pieces)
        is_run = places[-1] == len(places) - 1
        if words[places[-1]] in FUNCTION_WORDS or not (is_run or wholes[-1]):
            continue
        letters = sum(len(piece) for _, piece in pieces)
        is_word = len(pieces) == 1 and (letters > 2 or part[-1] not in "aeiou")
        if all(wholes) and is_run:
            return 1.0, places
        if letters > 1 and (is_word or any(wholes) or len(pieces) > 2 or letters > 4):
            best = max(best, (_SHORTENED if len(pieces) > 1 else _INSIDE, places))
    return best


def _cuts(part: str, words: tuple[str, ...], at: int) -> Iterator[list[tuple[int, str]]]:
    """Yield each way to cut a word into abbreviations of the words from this one on."""
    for length in range(1, len(part) + 1):
        if not _abbreviates(part[:length], words[at]):
            return
        if length == len(part):
            yield [(at, part)]
        for following in range(at + 1, min(at + 2 + _SKIPPED, len(words))):
            for rest in _cuts(part[length:], words, following):
                yield [(at, part[:length]), *rest]


def _abbreviates(piece: str, word: str) -> bool:
    """It is the word's start, and then some of its consonants."""
    common = next(
        (at for at, pair in enumerate(zip(piece, word, strict=False)) if pair[0] != pair[1]),
        min(len(piece), len(word)),
    )
    rest = iter(word[common:])
    return common > 0 and all(letter not in "aeiou" and letter in rest for letter in piece[common:])


def _places(name: Name, hits: dict[str, list[_Hit]], table_words: set[str]) -> Iterator[Match]:
    """Around each word that matches, take the nearest match of each of the name's others."""
    own = [part for part in name.words if term(part) not in table_words] if name.thing[1] else []
    for start in dict.fromkeys(hit.words[0] for part in name.words for hit in hits.get(part, ())):
        chosen = {}
        for part in name.words:
            near = [hit for hit in hits.get(part, ()) if abs(hit.words[0] - start) <= _FARTHEST]
            if near:
                chosen[part] = max(
                    near, key=lambda hit: hit.quality - 0.1 * abs(hit.words[0] - start)
                )
        qualities = {part: hit.quality for part, hit in chosen.items()}
        share = sum(qualities.values()) / len(name.words)
        own_share = sum(qualities.get(part, 0) for part in own) / len(own) if own else share
        words = tuple(sorted({at for hit in chosen.values() for at in hit.words}))
        yield Match(words, share, own_share, min(qualities.values()) == 1)


def _apart(places: list[Match]) -> list[Match]:
    kept: list[Match] = []
    for match in sorted(
        places, key=lambda m: (-m.share - m.own_share, m.words[-1] - m.words[0], m.words)
    ):
        is_new = all(set(match.words).isdisjoint(other.words) for other in kept)
        if is_new and (not kept or match.own_share >= min(kept[0].own_share, 1) > 0.5):
            kept.append(match)
    return kept[:_PLACES]
