"""A quick proof that a grammar cannot reach a function, whatever its size."""

from functools import reduce
from operator import or_

from progsmith.languages.circuits.grammar import Grammar
from progsmith.languages.circuits.logic import polynomial, set_bits
from progsmith.search.circuits.effort import Effort
from progsmith.search.circuits.forms import Forms


def has_unreachable_product(grammar: Grammar, forms: Forms, table: int, effort: Effort) -> bool:
    """Say whether the function's polynomial has a product that no term of the grammar has.

    `xor` makes no new product, and `and` multiplies one product from each side. In a grammar that
    limits only the depth of `and`, this test decides the problem.
    """
    inputs, columns = forms.inputs, forms.columns

    def multiplied(first: int, second: int) -> int:
        effort.spend(first.bit_count() * forms.table_cost)
        found = 0
        for product in set_bits(first):
            grown = second
            for at in set_bits(product):
                grown = (grown & ~columns[at]) << (1 << at) | grown & columns[at]
            found |= grown
        return found

    products = dict.fromkeys(grammar.distance, 0)
    before: dict[str, int] = {}
    while products != before:
        before = dict(products)
        effort.spend(len(grammar.used))
        for rule in grammar.used:
            if not rule.arguments:
                products[rule.symbol] |= polynomial(forms.table(rule.meaning), inputs)
                continue
            sides = [products[argument] for argument in rule.arguments]
            terms = set_bits(polynomial(rule.meaning, len(sides)))
            reached = (
                reduce(multiplied, [sides[at] for at in set_bits(term)], 1) for term in terms
            )
            products[rule.symbol] |= reduce(or_, reached, 0)
    return bool(polynomial(table, inputs) & ~products[grammar.start])
