"""A language of questions: modules, and hooks whose defaults suit most languages.

Users and the built-in languages alike declare with the decorators, and override the hooks.
"""

import copy
import importlib
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from progsmith.common.errors import InputError, require_known
from progsmith.common.settings import gather
from progsmith.data.answers import Answer, same_answer
from progsmith.data.numerals import with_plain_numbers
from progsmith.data.questions import find_questions
from progsmith.languages.custom.declaration import Declaration, Each, answer_kinds, declare, kind_of
from progsmith.languages.custom.modules import bound_family, find_choices, modules_of
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.declared import Declared
from progsmith.languages.inputs import READERS, Inputs, read_file, read_folder
from progsmith.languages.interpreter import Graders
from progsmith.languages.library import MAX_MODULES, Step
from progsmith.languages.module import Bind, Module, Undefined
from progsmith.languages.templates import squeezed
from progsmith.languages.user_faults import guarded, locating_faults, place_of

_C = TypeVar("_C", bound=Callable[..., Any])

_EXTENSIBLE = ("tables", "scenes", "arithmetic")

Schema = dict[str, Any]
"""What a language found in the training inputs, as JSON. The modules follow from it."""

Settings = Mapping[str, Any]
"""By their dotted names."""


class Language(Declared):
    """Modules from which programs that answer questions are built.

    A module's parameter of the type `input` gets what the question is about. Its other parameters
    get the results of other modules. A program ends in a module that gives one of `answers`.

    `settings` changes the defaults, and `presets` offers other sets of changes by name. `options`
    are the defaults of the language's own settings, which users give as `language.NAME`. With
    `templates`, questions that differ only in their keywords share one program.
    """

    _JOB = "questions"

    def __init__(
        self,
        name: str,
        *,
        input: Any,
        answers: Iterable[Any] = (bool, int, float, str),
        settings: Settings | None = None,
        presets: Mapping[str, Settings] | None = None,
        options: Settings | None = None,
        templates: bool = False,
    ) -> None:
        super().__init__(name, settings)
        self._presets = {"default": self._settings, **(presets or {})}
        self._options, self._has_templates = gather(None, options, {}), templates
        self._input = kind_of(input)
        self._answers = [kind for answer in answers for kind in answer_kinds(answer)]
        self._declarations: list[Declaration] = []
        self._inherited: list[Declaration] = []
        self._readers: dict[str, Callable[[Path], Any]] = {}
        self._splitter: Callable[[str], tuple[str, Any]] | None = None
        self._wants_plain_numbers = False

    def __init_subclass__(cls) -> None:
        for name, hook in list(vars(cls).items()):
            if name in vars(Language) and not name.startswith("_"):
                setattr(cls, name, guarded(hook, passing=Undefined))

    @staticmethod
    def extend(built_in: str, *, name: str) -> "Language":
        """Return a copy of "tables", "scenes" or "arithmetic", to which modules can be added.

        One that has a built-in module's name takes its place.
        """
        require_known("language to extend", built_in, _EXTENSIBLE)
        home = importlib.import_module(f"progsmith.languages.{built_in}.language")
        language: Language = copy.copy(home.language)
        language.name = Declared(name, None).name
        language._declarations = [*language._declarations]
        language._readers = {**language._readers}
        language._inherited = [*language._declarations]
        return language

    @property
    def added(self) -> list[str]:
        """The names of the modules that were declared after `extend`."""
        built_in = {*map(id, self._inherited or self._declarations)}
        return [declared.name for declared in self._declarations if id(declared) not in built_in]

    # Decorators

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
        copies: int = 0,
        bind: Bind | None = None,
        synonyms: Iterable[str] = (),
    ) -> Callable[[_C], _C]: ...

    def module(self, code: Any = None, /, **options: Any) -> Any:
        """Declare a typed function, or a torch module with `takes` and `gives`.

        It returns None where it has no value. With `each`, a list or a function of one input, it
        is one module for each choice, which its keyword-only parameter gets. If `batched`, every
        parameter and the result are lists, with an entry for each example. With `copies`, so many
        questions may each train their own copy of a torch module. With `bind`, a function of an
        input and a `Question` that yields `Mention`s, each question has choices of its own.
        `synonyms` start out as meaning it, as its name does.
        """
        if code is None:
            return lambda code: self.module(code, **options)
        declaration = declare(code, self._input, **options)
        for other in [other for other in self._declarations if other.name == declaration.name]:
            if other not in self._inherited:
                raise InputError(f"{place_of(code)}: two modules are named '{declaration.name}'")
            self._declarations.remove(other)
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

    def splitter(self, function: _C, *, plain_numbers: bool = False) -> _C:
        """Declare `function(question)`, for questions that hold their own input.

        It returns the text for the models to read, and the input. With `plain_numbers`, it is
        given `8 400` as 8400 and `2,5` as 2.5.
        """
        self._splitter, self._wants_plain_numbers = function, plain_numbers
        return function

    # Hooks for reading

    def find_questions(self, data: Path, split: str) -> Path:
        """Return the questions file of a data folder. `split` is "train" or "val"."""
        return find_questions(data, split)

    def find_inputs(self, questions: Path, named: Collection[str]) -> Inputs:
        """Read the inputs that go with a questions file, which asks for those `named`."""
        return read_folder(questions, named, self._readers or READERS)

    def read_inputs(self, file: Path) -> Inputs:
        """Read the one file that `ask` is given."""
        if self._splitter:
            raise InputError(f"{file}: a question in '{self.name}' holds its own input.")
        return read_file(file, self._readers or READERS)

    def read_answer(self, written: Any) -> Any:
        """Return what an answer in the data stands for. Predictions keep the data's spelling."""
        return written

    def same_answer(self, given: Any, wanted: Answer) -> bool:
        """Whether a program's value is the answer that the data wants.

        `wanted` is a float, lower-case text, or a frozenset of those.
        """
        return same_answer(given, wanted)

    # Hooks for modules

    def find_schema(self, inputs: Mapping[str, Any], settings: Settings) -> Schema:
        """Return what a run must keep of the training inputs, to make its modules again."""
        families = (declared for declared in self._declarations if declared.each is not None)
        choices = {family.name: find_choices(family, inputs.values()) for family in families}
        return {"choices": choices}

    def modules(self, schema: Schema, settings: Settings) -> Iterable[Module]:
        """Past the limit on modules, the largest families are bound for each question."""
        families = {
            declared.name: [*modules_of(declared, schema.get("choices", {}).get(declared.name))]
            for declared in self._declarations
        }
        for declared in sorted(self._declarations, key=lambda d: -len(families[d.name])):
            if declared.each is not None and sum(map(len, families.values())) > MAX_MODULES:
                families[declared.name] = [*modules_of(bound_family(declared), None)]
        return [module for family in families.values() for module in family]

    def answer_types(self, schema: Schema) -> Iterable[str]:
        return self._answers

    def fast_grader(self, schema: Schema, inputs: Mapping[str, Any]) -> Graders | None:
        """Return `make(input names, answers)`, if programs can be run faster than interpreted.

        What that makes takes an array with a program in each row, and returns their accuracies:
        NaN for one that runs on no input. A row has each module's place in `modules`, from 1,
        parents first, and is padded with 0.
        """
        return None

    def traits(self, value: Any, kind: str, input: Any) -> Sequence[str]:
        """Return up to five labels for a value, such as "city". The builder learns their worth."""
        return ()

    def supplies(self, value: Any, wanted: Answer) -> bool | None:
        """Say whether a leaf's value could supply an answer's cells, or None if it has no cells.

        The builder then searches again among those that could, where it has found no fit.
        """
        return None

    def excerpt(self, input: Any, question: str) -> Any:
        """Return a small input that is like a large one, for the builder to answer this on.

        Only the likeliest programs are run on the whole input.
        """
        return input

    def original(self, input: Any) -> Any:
        """Return what a chosen program runs on for a user, if learning has a quicker stand-in."""
        return input

    # Hooks for showing

    def explain(self, steps: Sequence[Step], input: Any) -> Mapping[str, Any]:
        """Return more fields for a prediction, as JSON data. The last step gave the answer."""
        return {}

    def reading(self, steps: Sequence[Step], input: Any) -> str | None:
        """Say in one sentence how the question was read. The builder's reranker judges it too."""
        return None

    def doubt(self, steps: Sequence[Step], input: Any) -> str | None:
        """Say why an answer may be wrong even if its program is right. It is then never sure."""
        return None

    def describe(self, value: Any, kind: str, input: Any) -> str:
        """Put a step's value, of the type `kind`, into words."""
        value = unwrapped(value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list | tuple | set | frozenset) and len(value) > 3:
            return f"{len(value)} items"
        if isinstance(value, float):
            return f"{value:.10g}"
        return value if isinstance(value, str) else f"{reprlib.repr(value):.200}"

    def draw(self, file: Path, input: Any, steps: Sequence[Step], out: Path) -> None:
        """Save a picture that shows each step on the input that was read from `file`."""
        raise InputError(f"The inputs of '{self.name}' are not pictures, so none can be marked.")

    def breakdown(
        self, scored: Sequence[tuple[str, str, bool]], published: bool
    ) -> Mapping[str, list[dict[str, Any]]]:
        """Return more tables for `evaluate`, given each example's template, kind and success."""
        return {}

    # Hooks for templates

    def slow_reader(self, schema: Schema) -> tuple[str, Callable[[bytes], Any]] | None:
        """Return a name with a version, and a function from an input's file to JSON data.

        It runs on the workers, and the store keeps its results under that name.
        """
        return None

    def prepare(
        self, inputs: Mapping[str, Any], readings: Mapping[str, Any], schema: Schema
    ) -> Mapping[str, Any]:
        """Return each input as the hooks below get it, or an `Undefined` if it is of no use."""
        return {**inputs, **readings}

    def keywords(self, input: Any) -> Iterable[str]:
        """Return the names of the things in an input. By default, it is a collection of them."""
        return map(str, input)

    def kind(self, input: Any) -> str:
        """A template has a program for each kind of input."""
        return "any"

    def bind(self, input: Any, phrases: Sequence[str]) -> Any:
        """Return what modules get as their input, given the phrase in each blank of a template.

        By default, that is the input and the keywords that the phrases name.
        """
        known = {squeezed(keyword): keyword for keyword in self.keywords(input)}
        if unknown := [phrase for phrase in phrases if squeezed(phrase) not in known]:
            raise Undefined(f"it has no '{unknown[0]}'; it has {', '.join(known.values())}")
        return input, tuple(known[squeezed(phrase)] for phrase in phrases)

    def _own_hook(self, name: str) -> Any:
        """Return it only if it is overridden. A worker that is sent one must load the language."""
        is_own = getattr(type(self), name) is not getattr(Language, name)
        return getattr(self, name) if is_own else None

    def _split(self, question: str) -> tuple[str, Mapping[str, Any]]:
        """Return the text that the models read, and the input that the question holds, if any."""
        if (splitter := self._splitter) is None:
            return question, {}
        plain, _ = self._respelt(question)
        with locating_faults("the splitter", splitter):
            text, item = splitter(plain)
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"{place_of(splitter)}: the splitter must return (text, input)")
        return " ".join(text.split()), {question: item}

    def _respelt(self, question: str) -> tuple[str, list[str]]:
        """Return what the splitter is given, and a description of each guess that this took."""
        return with_plain_numbers(question) if self._wants_plain_numbers else (question, [])
