"""Try each rule on sample inputs, so that a fault costs one line and not a search."""

from collections.abc import Iterator, Mapping, Sequence

import cloudpickle
import numpy as np
import torch
from torch import Tensor

from progsmith.common.errors import InputError
from progsmith.languages.formulas.meaning import Meaning
from progsmith.languages.formulas.schema import NUMBER, FormulaSchema
from progsmith.languages.formulas.table import FormulaTable
from progsmith.languages.formulas.text import Formula, parse
from progsmith.languages.user_faults import locating_faults

_ROWS = 64


def rule_faults(meanings: Mapping[str, Meaning], table: FormulaTable, rescale: bool) -> list[str]:
    """Return one line for each fault. Rules are tried on the table's values and on each other's."""
    rng = np.random.default_rng(0)
    columns = FormulaSchema.of(table, [], rescale).matrix(table)
    # A formula's inner values need not look like any column.
    numbers = np.r_[rng.choice(columns.ravel(), _ROWS), rng.normal(0, 2, _ROWS)]
    samples = {NUMBER: numbers}
    waiting, lines = list(meanings.values()), []
    while ready := [m for m in waiting if samples.keys() >= set(m.arguments)]:
        for meaning in ready:
            waiting.remove(meaning)
            arguments = [torch.tensor(rng.choice(samples[k], _ROWS)) for k in meaning.arguments]
            found = rng.random(_ROWS)  # If it fails, later rules are tried on these.
            try:
                start = meaning.initial(rng)
                constants = torch.tensor(start + rng.normal(0, 0.01, len(start)))
                values = _values(meaning, constants, arguments)
                found = values[values.isfinite()].numpy()
                causes = _causes(meaning, constants, arguments, values)
                lines += [str(meaning.fault(cause)) for cause in causes]
            except InputError as error:
                lines.append(str(error))
            samples.setdefault(meaning.result, found)
    wanted = _wanted_types([meaning for meaning in meanings.values() if meaning not in waiting])
    for meaning in meanings.values():
        lacks = [f"returns {kind}" for kind in meaning.arguments if kind not in samples]
        lacks += [] if meaning.result in wanted else [f"takes {meaning.result}"]
        if lacks:
            lines.append(str(meaning.fault(f"can never be used, since no usable rule {lacks[0]}")))
    return lines


def _values(meaning: Meaning, constants: Tensor, arguments: Sequence[Tensor]) -> Tensor:
    """Call a rule on copies, and refuse a result that nothing else could be checked on."""
    values = meaning(constants.clone(), *(argument.clone() for argument in arguments))
    if not isinstance(values, Tensor):
        raise meaning.fault(f"returns {type(values).__name__}, not a Tensor")
    if not values.is_floating_point():
        raise meaning.fault(f"returns {values.dtype}, not real numbers")
    if values.shape not in ([arguments[0].shape] if arguments else [(), (1,)]):
        wanted = f"one number for each of {len(arguments[0])} rows" if arguments else "one number"
        raise meaning.fault(f"returns the shape {tuple(values.shape)}, not {wanted}")
    if not values.isfinite().any():
        raise meaning.fault("returns no finite number")
    return values.detach().double().flatten()


def _causes(
    meaning: Meaning, constants: Tensor, arguments: Sequence[Tensor], values: Tensor
) -> Iterator[str]:
    originals = [constants, *arguments]
    copies = [tensor.clone() for tensor in originals]
    meaning(*copies)
    if not all(map(torch.equal, copies, originals)):
        yield "changes its arguments or parameters. Write a = a + b, not a += b"
        return
    if not _close(_values(meaning, constants, arguments), values):
        yield "gives other values when it is called again"
        return
    first, second = (meaning.initial(np.random.default_rng(0)) for _ in range(2))
    if not np.array_equal(first, second):
        yield "starts from numbers that the seed does not fix. Draw them with torch"
    if arguments and not _rows_are_independent(meaning, constants, arguments, values):
        yield "gives a row a value that depends on the other rows"
    if without := _without_gradient(meaning, constants, arguments):
        yield f"gives no gradient for {without}. Use smooth torch operations, such as sigmoid"
    try:
        cloudpickle.dumps(meaning)  # To load it here would overwrite the user's own classes.
    except Exception as error:
        yield f"cannot be sent to a worker: {str(error).splitlines()[0]}"
    formula = Formula(meaning.name, tuple(constants.tolist()), (Formula("x"),) * len(arguments))
    if parse(str(formula)) != formula:
        yield "does not parse back as it is printed"


def _rows_are_independent(
    meaning: Meaning, constants: Tensor, arguments: Sequence[Tensor], values: Tensor
) -> bool:
    row = int(values.isfinite().int().argmax())
    return all(
        _close(_values(meaning, constants, [each[rows] for each in arguments]), values[rows])
        for rows in ([*range(_ROWS - 1, 0, -2), row], [row])
    )


def _without_gradient(meaning: Meaning, constants: Tensor, arguments: Sequence[Tensor]) -> str:
    leaves = {f"argument {at}": argument for at, argument in enumerate(arguments, 1)}
    leaves = {"its parameters": constants} | leaves
    leaves = {name: tensor.clone().requires_grad_() for name, tensor in leaves.items()}
    values = meaning(*leaves.values())
    if values.requires_grad:
        with locating_faults(f"the gradient of {meaning.title}", meaning.code):
            torch.autograd.backward(values, torch.linspace(1, 2, values.numel()).view_as(values))
    # A NaN is a gradient too, at an input for which the rule is not defined.
    sloped = {name for name, leaf in leaves.items() if leaf.grad is not None and leaf.grad.any()}
    return " or ".join(name for name, leaf in leaves.items() if len(leaf) and name not in sloped)


def _wanted_types(usable: list[Meaning]) -> set[str]:
    """Return the types that can be part of a whole formula."""
    wanted = {NUMBER}
    for _ in usable:
        wanted |= {kind for m in usable if m.result in wanted for kind in m.arguments}
    return wanted


def _close(found: Tensor, wanted: Tensor) -> bool:
    return torch.allclose(found, wanted, equal_nan=True)
