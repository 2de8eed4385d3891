"""Make a user's declarations into the modules of a library."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from progsmith.common.errors import InputError, ProgsmithError
from progsmith.languages.custom.declaration import Declaration, Each
from progsmith.languages.custom.values import Hashed, content_of, hashed
from progsmith.languages.mentions import Mention, Question
from progsmith.languages.module import Call, Module, Undefined, in_brackets
from progsmith.languages.user_faults import located, locating_faults, place_of

_CHOICES = (str, int, float, bool)


class ModuleFault(InputError):
    """A message, and the input that a module raised on. A worker does not know its name."""

    def __str__(self) -> str:
        return str(self.args[0])

    def naming(self, inputs: Mapping[str, Any]) -> InputError:
        content = content_of(self.args[1])
        names = (name for name, item in inputs.items() if content_of(item) == content)
        return InputError(f"{self}, on input {next(names, reprlib.repr(self.args[1])):.60}")


@dataclass(frozen=True)
class Caller:
    """Calls a user's function as the search calls a module."""

    declaration: Declaration
    choice: Any = None

    def __call__(self, *call: Any, choice: Any = None) -> Any:
        if (wrapped := hashed(self.raw((call,), choice)[0])) is None:
            raise Undefined(f"{self.declaration.name} has no value")
        return wrapped

    def raw(self, calls: Sequence[Call], choice: Any = None) -> list[Any]:
        """Return what the function returned for each call. Unless it is batched, give just one."""
        declared, choice = self.declaration, self.choice if choice is None else choice
        keyword = {declared.keyword: choice} if declared.keyword else {}
        try:
            if not declared.batched:
                return [declared.code(*self.positional(calls[0]), **keyword)]
            columns = zip(*map(self.positional, calls), strict=True)
            results = list(declared.code(*map(list, columns), **keyword))
        except (Undefined, ProgsmithError):
            raise
        except Exception as error:
            fault = located(f"module '{declared.name}'", declared.code, error)
            raise (fault if calls[1:] else ModuleFault(str(fault), calls[0][0])) from None
        if len(results) != len(calls):
            cause = f"returned {len(results)} results for {len(calls)} examples"
            raise InputError(declared.fault(cause))
        return results

    def on_each(self, calls: Sequence[Call]) -> list[Any]:
        """Call a batched function once, unless it gives up on the whole batch."""
        try:
            return list(map(hashed, self.raw(calls)))
        except Undefined:
            return [self.on_each([call])[0] for call in calls] if calls[1:] else [None]

    def positional(self, call: Call) -> list[Any]:
        arguments = [given.value if type(given) is Hashed else given for given in call[1:]]
        for at in self.declaration.inputs_at:
            arguments.insert(at, call[0])
        return arguments


@dataclass(frozen=True)
class Features(Caller):
    """Hands a torch module's arguments to its network."""

    def __call__(self, *call: Any, choice: Any = None) -> Any:
        return tuple(self.positional(call))


def find_choices(declaration: Declaration, inputs: Iterable[Any]) -> list[Any]:
    """Return a module's choices as JSON, in an order that does not depend on that of the inputs."""
    each, what = declaration.each or [], f"each= of module '{declaration.name}'"
    with locating_faults(what, each):
        found = {c for item in inputs for c in each(item)} if callable(each) else set(each)
    for choice in found:
        parts = choice if isinstance(choice, tuple) else [choice]
        if not all(isinstance(part, _CHOICES) for part in parts):
            raise InputError(
                f"{place_of(declaration.code)}: {what} gave {choice!r:.60}. A choice is text, "
                "a number, or a tuple of those."
            )
    return sorted({_spell(c): c for c in sorted(found, key=repr)}.values(), key=_spell)


def modules_of(declaration: Declaration, choices: Sequence[Any] | None) -> Iterator[Module]:
    name, takes, gives = declaration.name, declaration.takes, declaration.gives
    if declaration.labels:
        from progsmith.languages.custom.trainable import untrained

        network, copies = untrained(declaration), declaration.copies
        yield Module(name, takes, gives, Features(declaration), network=network, copies=copies)
        return
    for choice in [None] if declaration.each is None else choices or ():
        caller = Caller(declaration, tuple(choice) if isinstance(choice, list) else choice)
        suffix = "" if choice is None else in_brackets(_spell(caller.choice))
        bind, synonyms = declaration.bind, declaration.synonyms
        batched = caller.on_each if declaration.batched and not bind else None
        yield Module(
            name + suffix, takes, gives, caller, batched=batched, bind=bind, synonyms=synonyms
        )


def bound_family(declaration: Declaration) -> Declaration:
    """Return one module in place of a family, which takes the choices that a question names."""
    return replace(declaration, each=None, bind=partial(_named_choices, declaration.each or ()))


def _named_choices(each: Each, item: Any, question: Question) -> Iterator[Mention]:
    """A tuple is named by its last part, as ("town", "Oslo") is by Oslo."""
    choices = sorted(set(each(item) if callable(each) else each), key=repr)
    values = (choice[-1] if isinstance(choice, tuple) else choice for choice in choices)
    names = (
        str(value).removesuffix(".0") if type(value) is float else str(value) for value in values
    )
    return question.names(dict(zip(choices, names, strict=True)))


def _spell(choice: Any) -> str:
    return "=".join(map(str, choice)) if isinstance(choice, tuple) else str(choice)
