"""A user's function or torch module, as the search calls it."""

import inspect
import math
import re
import typing
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from progsmith.common.errors import InputError
from progsmith.languages.differentiable.grammar import Vector
from progsmith.languages.formulas.algebra import body_of
from progsmith.languages.formulas.schema import NUMBER, Signature
from progsmith.languages.user_faults import located, locating_faults, place_of

_PROBES = 5


class _Slot(NamedTuple):
    """Where a module keeps a parameter, and where that lies among the rule's constants."""

    owner: nn.Module
    name: str
    place: int | slice
    shape: torch.Size


class Meaning:
    def __init__(self, code: Any, cost: float) -> None:
        self.code, self.cost = code, cost
        self._is_module = isinstance(code, type) and issubclass(code, nn.Module)
        if not (self._is_module or inspect.isfunction(code)):
            raise InputError(
                f"A rule is a function or a torch.nn.Module class, not {code!r:.60}. Give a cost "
                "by name, as @language.rule(cost=2)."
            )
        self.name: str = code.__name__
        if self._is_module:
            self.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", self.name).lower()
        self.title = f"the rule '{self.name}'"
        if not self.name.isidentifier():
            raise self.fault("needs a name. Write it with def")
        if not (isinstance(cost, int | float) and 0 < cost < math.inf):
            raise self.fault(f"needs a cost above 0, not {cost!r}")
        self.arguments, self.result = self._types()

    def __getstate__(self) -> dict[str, Any]:
        """A worker builds a new module, since this one may be in the middle of a gradient."""
        return {name: value for name, value in vars(self).items() if name != "_bound"}

    def fault(self, cause: str) -> InputError:
        return InputError(f"{place_of(self.code)}: {self.title} {cause}.")

    def __call__(self, constants: Tensor, *arguments: Tensor) -> Any:
        function, slots = self._bound
        for owner, name, place, shape in slots:
            # This hides the parameter, at a small part of the cost of torch's functional_call.
            vars(owner)[name] = constants[place].view(shape) if shape else constants[place]
        try:
            return function(*arguments)
        except Exception as error:
            raise located(self.title, self.code, error) from None

    def on_rows(self, count: int, constants: Tensor, arguments: Sequence[Tensor]) -> Tensor:
        """Return a number for each row, even if the rule is a constant."""
        values: Tensor = self(constants, *arguments).double()
        return values if arguments else values.expand(count)

    def initial(self, rng: np.random.Generator) -> Vector:
        """Return the constants that a new module starts with."""
        if not self._is_module:
            return np.zeros(0, np.float32)
        module = self._build(int(rng.integers(2**63)))
        parts = (p.detach().flatten().tolist() for p in module.parameters() if p.requires_grad)
        return np.array([value for part in parts for value in part], np.float32)

    @cached_property
    def signature(self) -> Signature:
        size, slots = len(self.initial(np.random.default_rng(0))), self._bound[1]
        plain = [slot.name for slot in slots if slot.owner is slots[0].owner and not slot.shape]
        constants = plain if self._is_module else None
        body = body_of(self._function, constants) if len(plain) == size else None
        probe = self._probe(size)
        return Signature(self.name, self.arguments, self.result, self.cost, size, body, probe)

    def matches(self, stored: Signature) -> bool:
        """Say whether it computes what it did. Its cost and its wording may have changed."""
        now = self.signature
        if replace(now, cost=stored.cost, algebra=stored.algebra, probe=stored.probe) != stored:
            return False
        values = np.array(now.probe, float), np.array(stored.probe, float)
        return len(now.probe) == len(stored.probe) and np.allclose(*values, equal_nan=True)

    @cached_property
    def _bound(self) -> tuple[Callable[..., Any], list[_Slot]]:
        if not self._is_module:
            return self.code, []
        module, end = self._build(0).double().eval(), 0
        places: dict[int, int | slice] = {}
        for parameter in (p for p in module.parameters() if p.requires_grad):
            start, end = end, end + parameter.numel()
            places[id(parameter)] = slice(start, end) if parameter.shape else start
        return module.forward, [
            _Slot(owner, name, places[id(parameter)], parameter.shape)
            for owner in module.modules()
            for name, parameter in owner.named_parameters(recurse=False, remove_duplicate=False)
            if parameter.requires_grad
        ]

    @property
    def _function(self) -> Any:
        return self.code.forward if self._is_module else self.code

    def _build(self, seed: int) -> nn.Module:
        with torch.random.fork_rng(devices=[]), locating_faults(self.title, self.code):
            torch.default_generator.manual_seed(seed)
            module: nn.Module = self.code()
        return module

    def _probe(self, size: int) -> list[float | None]:
        """A rule that fails here is left for the contract to report."""
        count = len(self.arguments)
        numbers = (1 + torch.arange(size + count * _PROBES, dtype=torch.float64)).sin()
        columns = zip(self.arguments, numbers[size:].view(count, _PROBES), strict=True)
        arguments = [3 * values if kind == NUMBER else values.abs() for kind, values in columns]
        try:
            values = self(numbers[:size], *arguments).flatten().tolist()
        except (InputError, AttributeError):
            return []
        return [value if math.isfinite(value) else None for value in values]

    def _types(self) -> tuple[list[str], str]:
        with locating_faults(self.title, self.code):
            hints = typing.get_type_hints(self._function)
        arguments = list(inspect.signature(self._function).parameters.values())[self._is_module :]
        if any(argument.kind > argument.POSITIONAL_OR_KEYWORD for argument in arguments):
            raise self.fault("needs a fixed list of plain arguments")

        def kind(name: str) -> str:
            hint = base = hints.get(name)
            while isinstance(base, typing.NewType):
                base = base.__supertype__
            if hint is None or base is not Tensor:
                what = "its result" if name == "return" else f"'{name}'"
                raise self.fault(f"must annotate {what} as Tensor, or as a NewType of Tensor")
            return str(hint.__name__)

        return [kind(argument.name) for argument in arguments], kind("return")
