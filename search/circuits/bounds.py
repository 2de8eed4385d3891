"""A quick proof that a grammar cannot reach a function, whatever its size."""

from functools import reduce

from progsmith.languages.circuits.grammar import Grammar
from progsmith.languages.circuits.logic import polynomial, set_bits
from progsmith.search.circuits.forms import Forms


def has_unreachable_product(grammar: Grammar, forms: Forms, table: int) -> bool:
    """Say whether the function's polynomial has a product that no term of the grammar has.

    `xor` makes no new product, and `and` multiplies one product from each side. In a grammar that
    limits only the depth of `and`, this test decides the problem.
    """
    inputs, columns, effort = forms.inputs, forms.columns, forms.effort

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
            for term in set_bits(polynomial(rule.meaning, len(sides))):
                products[rule.symbol] |= reduce(multiplied, [sides[at] for at in set_bits(term)], 1)
    return bool(polynomial(table, inputs) & ~products[grammar.start])
