"""What a question mentions: the values to which it binds a module."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from progsmith.common.words import MAX_WORDS, tokens, word_spans
from progsmith.data.numerals import IN_DIGITS, value_of

MAX_MENTIONS = 64
"""For one question. The least promising are dropped."""


@dataclass(frozen=True)
class Mention:
    """A value that a question may mean. Only `choice` is needed: the rest helps to score it."""

    choice: Any
    """What the module's keyword-only parameter gets: text, a number, or a tuple of those."""
    words: Sequence[int] = ()
    """Where it stands in `Question.words`, if anywhere."""
    _: KW_ONLY
    features: Mapping[str, float] = field(default_factory=dict)
    """Facts about it, each from about -1 to 1, whose worth is learned."""
    name: str = ""
    example: str = ""
    owner: str = ""
    """The name of what it is part of, such as a column's table.

    The text encoder reads these three, so that a question can mean it in other words.
    """
    topic: Hashable = None
    """Mentions of one topic, such as a column and its cells, belong together."""
    promise: float = 0.0
    """Up to about 4, for choosing among too many. With none, one that has words has 2."""


@dataclass(frozen=True)
class Question:
    """What `bind=` is given."""

    text: str

    @cached_property
    def words(self) -> list[str]:
        """In lower case. A sign is a word, and so is each character of a script with no spaces."""
        return tokens(self.text)[:MAX_WORDS]

    def places(self, phrase: str) -> list[range]:
        """Return the words of each place where the question has this phrase."""
        wanted, words = _tokens(phrase), self.words
        if not wanted or wanted[0] not in words:
            return []
        starts = (at for at in range(len(words)) if words[at : at + len(wanted)] == wanted)
        return [range(at, at + len(wanted)) for at in starts]

    def names(self, names: Mapping[Any, str]) -> Iterator[Mention]:
        """Yield a mention of each choice whose name is in the question."""
        for choice, name in names.items():
            yield from (Mention(choice, place) for place in self.places(name))

    def numbers(self) -> Iterator[Mention]:
        """Yield a mention of each number that is written in digits."""
        for found in re.finditer(IN_DIGITS, self.text):
            value = value_of(found)
            if words := self.words_between(*found.span()):
                yield Mention(int(value) if value.is_integer() else value, words)

    def words_between(self, start: int, end: int) -> list[int]:
        """Return the words that these characters of the text touch."""
        return [at for at, span in enumerate(self._spans) if span[0] < end and span[1] > start]

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return word_spans(self.text)


def checked(mention: object, question: Question) -> Mention:
    """Raise TypeError for what `bind=` must not give."""
    if not isinstance(mention, Mention):
        raise TypeError(f"it gave {mention!r:.40}, where a progsmith.Mention is needed")
    choice, words = mention.choice, mention.words
    parts = choice if isinstance(choice, tuple) and choice[1:] else [choice]
    if not all(isinstance(part, str | int | float) for part in parts):
        raise TypeError(f"a choice is text, a number, or a tuple of those, not {choice!r:.40}")
    if words and not 0 <= min(words) <= max(words) < len(question.words):
        raise TypeError(f"the question has no words at {list(words)}")
    return mention


_tokens = lru_cache(2**16)(tokens)
