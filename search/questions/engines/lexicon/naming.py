"""Which modules the words of a question name. This is the lexicon's head start."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from progsmith.common.words import split_words, tokens

_BETWEEN_VALUES = re.compile(r"(?<=[^<>=!])=(?=.)")


class ModuleNames:
    """A module is named by the values in its brackets, if it has any, and else by its words.

    A value of several tokens, such as "New York", "A+" or "北京", is one word, since each module
    of a program is tied to one.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._whole: dict[str, list[int]] = defaultdict(list)
        """The modules that have each value or word, with a space between its tokens."""
        self._stems: list[list[str]] = []
        """For each module, its values or words of one token."""
        self._parts: list[list[str]] = []
        """For each module, the words of its longer values, which may stand for them."""
        self._phrases: dict[str, list[list[str]]] = defaultdict(list)
        """By their first token, longest first."""
        self._matches: dict[str, list[int]] = {}
        for module, name in enumerate(names):
            found = [*self._phrases_of(name)]
            longer = [phrase for phrase in found if len(phrase) > 1]
            self._stems.append([phrase[0] for phrase in found if len(phrase) == 1])
            self._parts.append([token for phrase in longer for token in phrase if len(token) > 1])
            for phrase in dict.fromkeys(map(" ".join, found)):
                self._whole[phrase].append(module)
        for whole in sorted(self._whole, key=len, reverse=True):
            if len(parts := whole.split(" ")) > 1:
                self._phrases[parts[0]].append(parts)

    def words(self, question: str) -> list[str]:
        split, words, at = split_words(question), [], 0
        while at < len(split):
            spelt = (p for p in self._phrases.get(split[at], ()) if _spells(split[at:], p))
            phrase = next(spelt, [split[at]])
            words.append(" ".join(phrase))
            at += len(phrase)
        return words

    def named_by(self, word: str) -> list[int]:
        if word not in self._matches:
            self._matches[word] = self._match(word)
        return self._matches[word]

    def _match(self, word: str) -> list[int]:
        """Where "tea" is a value itself, it does not stand for "green tea"."""
        if " " in word:
            return self._whole[word]
        return _begun_by(word, self._stems) or _begun_by(word, self._parts)

    def _phrases_of(self, name: str) -> Iterator[list[str]]:
        values = name.partition("[")[2]
        parts = _BETWEEN_VALUES.split(unquote(values[:-1])) if values else name.split("_")
        return filter(None, map(tokens, parts))


def _spells(words: list[str], phrase: list[str]) -> bool:
    """The last word may have an ending, as in "green teas"."""
    last = len(phrase) - 1
    return len(words) > last and words[:last] == phrase[:-1] and _begins(words[last], phrase[-1])


def _begun_by(word: str, stems: list[list[str]]) -> list[int]:
    return [module for module, names in enumerate(stems) if any(_begins(word, s) for s in names)]


def _begins(word: str, stem: str) -> bool:
    return word.startswith(stem) if len(stem) > 2 else word == stem != ""
