import pickle
import random
import threading
from typing import NewType

import cloudpickle
import pytest
import torch
from torch import Tensor, nn

from progsmith import DifferentiableLanguage, InputError

Truth = NewType("Truth", Tensor)


def language_of(*rules):
    language = DifferentiableLanguage("mine")
    for rule in rules:
        language.rule(rule)
    return language


def above(a: Tensor, b: Tensor) -> Truth:
    return torch.sigmoid(a - b)


def choose(test: Truth, a: Tensor, b: Tensor) -> Tensor:
    return test * a + (1 - test) * b


def root(a: Tensor) -> Tensor:
    return a.sqrt()


class Constant(nn.Module):
    def __init__(self):
        super().__init__()
        self.value = nn.Parameter(torch.randn(1))

    def forward(self) -> Tensor:
        return self.value


class SmallNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(1, 4), nn.Tanh(), nn.Dropout(), nn.Linear(4, 1))

    def forward(self, a: Tensor) -> Tensor:
        return self.layers(a[:, None])[:, 0]


def test_good_rules_of_every_kind_keep_the_contract(table):
    assert language_of(choose, above, root, Constant, SmallNetwork)._contract(table) == []


def raises(a: Tensor) -> Tensor:
    return a + {}["key"]


def array(a: Tensor) -> Tensor:
    return a.numpy()


def flags(a: Tensor) -> Tensor:
    return a > 0


def total(a: Tensor) -> Tensor:
    return a.sum()


def undefined(a: Tensor) -> Tensor:
    return (-1 - a * a).log()


def step(a: Tensor, b: Tensor) -> Tensor:
    return a * b.sign()


def in_place(a: Tensor) -> Tensor:
    a += 1
    return a


def noisy(a: Tensor) -> Tensor:
    return a + random.random()


def centred(a: Tensor) -> Tensor:
    return a - a.mean()


def locked(lock):
    def guarded(a: Tensor) -> Tensor:
        with lock:
            return -a

    return guarded


class Idle(Constant):
    def forward(self, a: Tensor) -> Tensor:
        return a + self.value.detach()


class Unseeded(Constant):
    def __init__(self):
        super().__init__()
        self.value = nn.Parameter(torch.tensor(random.random()))


class Needy(Constant):
    def __init__(self, width):
        super().__init__()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (raises, "'raises' raised KeyError: 'key'"),
        (array, "'array' returns ndarray, not a Tensor"),
        (flags, "'flags' returns torch.bool"),
        (total, "'total' returns the shape (), not one number for each"),
        (undefined, "'undefined' returns no finite number"),
        (step, "'step' gives no gradient for argument 2."),
        (Idle, "'idle' gives no gradient for its parameters."),
        (in_place, "'in_place' changes its arguments"),
        (noisy, "'noisy' gives other values when it is called again"),
        (Unseeded, "'unseeded' starts from numbers that the seed does not fix"),
        (centred, "'centred' gives a row a value that depends on the other rows"),
        (locked(threading.Lock()), "'guarded' cannot be sent to a worker"),
        (choose, "'choose' can never be used, since no usable rule returns Truth"),
        (above, "'above' can never be used, since no usable rule takes Truth"),
    ],
)
def test_a_bad_rule_gets_one_line_with_its_place_and_cause(table, rule, cause):
    (line,) = language_of(root, rule)._contract(table)
    assert line.startswith(f"{__file__}, line ")
    assert cause in line


def test_a_module_that_cannot_be_built_is_named(table):
    (line,) = language_of(Needy)._contract(table)
    assert "'needy' raised TypeError" in line


def test_a_fault_on_a_worker_still_names_the_file_and_the_line():
    def broken(a: Tensor) -> Tensor:
        raise ValueError("no")

    sent = pickle.loads(cloudpickle.dumps(language_of(broken)._meanings["broken"]))
    with pytest.raises(InputError) as caught:
        sent(torch.zeros(0), torch.ones(3))
    place = f"{__file__}, line {broken.__code__.co_firstlineno + 1}"
    assert str(caught.value) == f"{place}: the rule 'broken' raised ValueError: no"


def untyped(a) -> Tensor:
    return a


def many(*parts: Tensor) -> Tensor:
    return sum(parts)


@pytest.mark.parametrize(
    ("rule", "cost", "cause"),
    [
        (untyped, 1, "must annotate 'a' as Tensor"),
        (many, 1, "needs a fixed list"),
        (lambda: 1, 1, "needs a name"),
        (root, 1, "the name 'root' is taken"),
        (above, 0, "needs a cost above 0"),
        (Constant(), 1, "a function or a torch.nn.Module class"),
        (2, 1, "Give a cost by name"),
    ],
)
def test_a_bad_declaration_is_refused_at_once(rule, cost, cause):
    with pytest.raises(InputError, match=cause):
        language_of(root).rule(rule, cost=cost)
