"""The public way to declare a language of questions."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from progsmith.common.errors import InputError
from progsmith.languages.blame import place_of
from progsmith.languages.custom.declaration import Declaration, Each, declare
from progsmith.languages.custom.kinds import ANSWER_CLASSES, classes_of, kind_of
from progsmith.languages.declared import Declared

if TYPE_CHECKING:
    from progsmith.languages.custom.adapter import Adapter

_C = TypeVar("_C", bound=Callable[..., Any])


class Language(Declared):
    """Modules from which programs that answer questions are built.

    A module's parameter of the type `input` gets what the question is about. Its other parameters
    get the results of other modules. A program ends in a module that gives one of `answers`.
    """

    _JOB = "questions"

    def __init__(
        self,
        name: str,
        *,
        input: Any,
        answers: Iterable[Any] = ANSWER_CLASSES,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(name, settings)
        self._input = kind_of(input)
        self._answers = []
        for answer in answers:
            if not all(issubclass(own, ANSWER_CLASSES) for own in classes_of(answer)):
                raise InputError(f"An answer is a bool, int, float or str, not {kind_of(answer)}.")
            self._answers += kind_of(answer).split("|")
        self._declarations: list[Declaration] = []
        self._readers: dict[str, Callable[[Path], Any]] = {}
        self._splitter: Callable[[str], tuple[str, Any]] | None = None

    @overload
    def module(self, code: _C, /, *, name: str | None = None) -> _C: ...

    @overload
    def module(
        self,
        /,
        *,
        name: str | None = None,
        each: Each | None = None,
        batched: bool = False,
        takes: Iterable[Any] | None = None,
        gives: Any = None,
    ) -> Callable[[_C], _C]: ...

    def module(self, code: Any = None, /, **options: Any) -> Any:
        """Declare a typed function, or a torch module with `takes` and `gives`.

        It returns None where it has no value. With `each`, a list or a function of one input, it
        is one module for each choice, which its keyword-only parameter gets. If `batched`, every
        parameter and the result are lists, with an entry for each example.
        """
        if code is None:
            return lambda code: self.module(code, **options)
        declaration = declare(code, self._input, **options)
        if any(other.name == declaration.name for other in self._declarations):
            raise InputError(f"{place_of(code)}: two modules are named '{declaration.name}'")
        self._declarations.append(declaration)
        return code

    def reader(self, *suffixes: str) -> Callable[[_C], _C]:
        """Declare `function(path)`, which reads an input from a file such as ".png"."""
        if not suffixes or not all(isinstance(suffix, str) for suffix in suffixes):
            raise InputError('A reader needs its suffixes, as in @language.reader(".png").')

        def register(function: _C) -> _C:
            self._readers |= {f".{suffix.lower().lstrip('.')}": function for suffix in suffixes}
            return function

        return register

    def splitter(self, function: _C) -> _C:
        """Declare `function(question)`, for questions that hold their own input.

        It returns the text for the models to read, and the input.
        """
        self._splitter = function
        return function

    def _adapter(self) -> "Adapter":
        from progsmith.languages.custom.adapter import Adapter

        return Adapter(self)

    def _contract(self, data: Path) -> list[str]:
        from progsmith.languages.custom.contract import broken_clauses

        return broken_clauses(self._adapter(), data)
