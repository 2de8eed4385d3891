"""What a person does on the page, on the one input that it was opened on."""

import contextlib
import itertools
import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from progsmith._page.learning import Learning, learned_from
from progsmith.common.cancelling import Cancellation
from progsmith.common.errors import InputError
from progsmith.data.databases.glossary import add_name
from progsmith.data.databases.places import glossary_file, is_picture
from progsmith.data.lessons import Lessons
from progsmith.data.numerals import amount_in
from progsmith.data.review import Kept
from progsmith.jobs.registry import job_of
from progsmith.jobs.reply import Reply
from progsmith.jobs.run import Run
from progsmith.languages.program import Bound
from progsmith.languages.tables.changes import Part, parts_of, replaced
from progsmith.languages.tables.periods import periods_in
from progsmith.languages.tables.pictures import marked_picture
from progsmith.languages.tables.suggestions import Completer, example_questions
from progsmith.languages.tables.tables import Tables
from progsmith.store.runs import PRETRAINED, Store, StoredRun

_CARDS_KEPT, _EXAMPLES = 50, 4
_T = TypeVar("_T")


class Card(NamedTuple):
    number: int
    typed: str
    reply: Reply
    state: str = "asked"
    """Or "changed", until it is "taught"."""


class Desk:
    """One thing is done at a time. Only `complete` and `cancel` do not wait for their turn."""

    def __init__(self, where: Path | str, store: Store, run: str | None) -> None:
        self.where, self._store, self._start = where, store, run or PRETRAINED
        self.lessons, self.kept = Lessons.beside(where), Kept(where)
        self.learning: Learning | None = None
        self._cards: dict[int, Card] = {}
        self._numbers, self._turn = itertools.count(1), threading.Lock()
        self._under_way: Cancellation | None = None
        learned = None if run else learned_from(self.lessons, store)
        self.run = _loaded(learned or store.run(self._start))
        self._completer = (data := self.data).database, Completer(data)
        self.examples = [*itertools.islice(self._answerable(data), _EXAMPLES)]

    @property
    def data(self) -> Tables:
        """It is read again if it has changed."""
        data, library = self.run._read_input(self.where)
        if not isinstance(data, Tables) or not library.in_words:
            raise InputError(f"Run '{self.run.name}' does not answer questions about tables.")
        return data

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        with self._turn:
            self._under_way = Cancellation()
            with self._under_way.watching():
                yield

    def cancel(self) -> None:
        if self._under_way:
            self._under_way.cancel()

    def close(self) -> None:
        self.cancel()
        if self.learning:
            self.learning.stop()

    def complete(self, typed: str) -> list[tuple[int, str]]:
        return self._completer[1].complete(typed)

    def card(self, number: str) -> Card:
        if not number.isdecimal() or int(number) not in self._cards:
            raise InputError("That answer is no longer held. Ask it again.")
        return self._cards[int(number)]

    def ask(self, question: str, after: Card | None) -> Card:
        if not question.strip():
            raise InputError("Type a question.")
        reply = self.run.ask(question, self.where, after=after and after.reply)
        if (data := self.data).database is not self._completer[0]:
            self._completer = data.database, Completer(data)
        return self._held(Card(next(self._numbers), " ".join(question.split()), reply))

    def picture(self, card: Card | None = None) -> bytes | None:
        """Return the chart, if the input is one, with the marks that gave a card's answer."""
        if not is_picture(self.where) or (card and card.reply["answer"] is None):
            return None
        data, library = self.run._read_input(self.where)
        steps = library.plain_trace(library.parse(card.reply["program"]), data) if card else ()
        return marked_picture(Path(self.where), steps, data)

    def parts(self, card: Card) -> list[Part]:
        data, library = self.run._read_input(self.where)
        program = card.reply["program"]
        return parts_of(library.parse(program), library, data) if program else []

    def change(self, card: Card, at: int, choice: str) -> Card:
        """Show the answer with one part changed. It is not taught until it is confirmed."""
        library = self.run._read_input(self.where)[1]
        part, program = _item(self.parts(card), at), library.parse(card.reply["program"])
        if part.leaf is not None and not part.options:
            leaf = Bound(part.leaf, _typed(library.names[part.leaf], choice))
            program = replaced(program, (part.leaf,), (leaf,))
        reply = self._run(card, library.format(part.options.get(choice, program)))
        return self._held(card._replace(reply=reply, state="changed"))

    def choose(self, card: Card, at: int) -> Card:
        """0 is the card's own reading."""
        program = _item([card.reply, *card.reply.get("others", ())], at)["program"]
        reply = self._run(card, program)
        self.run.teach(card.reply["question"], self.where, program=program)
        return self._held(card._replace(reply=reply, state="taught"))

    def tell_answer(self, card: Card, answer: str) -> Card:
        lesson = self.run.teach(card.reply["question"], self.where, answer.strip())
        if not lesson["program"]:
            raise InputError(
                f"No program gives that answer. It is saved in {self.lessons.file.name}."
            )
        return self._held(card._replace(reply=self._run(card, lesson["program"]), state="taught"))

    def tell_name(self, card: Card, word: str, meaning: str) -> Card:
        add_name(self.data.database, glossary_file(self.where), word.strip(), meaning)
        reply = self.run.ask(card.typed, self.where, after=card.reply.get("after"))
        return self._held(card._replace(reply=reply, state="asked"))

    def kept_place(self, at: int, program: str) -> int:
        if _item(self.kept.items(), at).program != program:
            raise InputError(f"{self.kept.file.name} has changed. Load this page again.")
        return at

    def learn(self) -> None:
        if not self.lessons.count():
            raise InputError("No question has been taught about this data yet.")
        if not (self.learning and self.learning.is_under_way):
            self.learning = Learning(
                self.where, self.lessons, self._start, self._store, self._adopt
            )

    def _adopt(self, name: str) -> None:
        (run := _loaded(self._store.run(name)))._prepare_to_ask(self.where, None)
        with self._turn:
            self.run = run

    def _run(self, card: Card, program: str) -> Reply:
        """The readings that it had stay on offer."""
        old, reply = card.reply, self.run.ask(card.reply["question"], self.where, program=program)
        if reply["answer"] is None:
            raise InputError(reply.caution)
        readings = [old] * (old["answer"] is not None) + old.get("others", [])
        others = [other for other in readings if other["program"] != reply["program"]][:3]
        others = [
            {key: other.get(key) for key in ("answer", "reading", "program")} for other in others
        ]
        return Reply(reply | {"others": others} | {key: old[key] for key in old.keys() & {"after"}})

    def _held(self, card: Card) -> Card:
        self._cards[card.number] = card
        self._cards.pop(card.number - _CARDS_KEPT, None)
        return card

    def _answerable(self, data: Tables) -> Iterator[str]:
        """On a large input they are not tried, as each might take long."""
        for question in example_questions(data):
            if not data.is_whole or self.run.ask(question, self.where)["sure"]:
                yield question


def _loaded(stored: StoredRun) -> Run:
    return job_of(stored.spec).load(stored, "auto")


def _item(items: Sequence[_T], at: int) -> _T:
    if not 0 <= at < len(items):
        raise InputError("That choice is gone. Load this page again.")
    return items[at]


def _typed(leaf: str, text: str) -> str | float:
    if leaf == "number":
        amount = amount_in(text.strip().removesuffix("%"))
        if amount is None or not math.isfinite(amount[0]):
            raise InputError(f"'{text}' is not a number.")
        return int(amount[0]) if amount[0] % 1 == 0 else amount[0]
    return next((written for written, *_ in periods_in(text)), text) if leaf == "date" else text
