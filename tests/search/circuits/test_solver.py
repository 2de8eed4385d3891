import csv
import itertools
import math
import random

import pytest

import progsmith
from progsmith.common.settings import configure
from progsmith.languages.circuits import generator
from progsmith.languages.circuits.source import Source
from progsmith.search.circuits import splitter
from progsmith.search.circuits.bounds import has_unreachable_product
from progsmith.search.circuits.effort import Effort
from progsmith.search.circuits.forms import Forms
from progsmith.search.circuits.settings import CircuitSettings
from progsmith.search.circuits.solver import History, Solver

TABLES = {"a": 0xAA, "b": 0xCC, "c": 0xF0, "true": 0xFF, "false": 0}
GATES = {
    "and": lambda a, b, c=255: a & b & c,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "not": lambda a: 255 ^ a,
    "=>": lambda a, b: 255 ^ a | b,
    "ite": lambda c, a, b: c & a | ~c & b,
}


def random_grammar(rng, recursive):
    symbols = ["S", "T", "U", "V"]
    rules = {}
    for level, symbol in enumerate(symbols):
        below = symbols[: level + 2] if recursive else symbols[level + 1 : level + 3]
        rules[symbol] = rng.sample(list(TABLES), rng.randint(0, 1) if level < 3 else 2)
        for _ in range(rng.randint(1, 3) if level < 3 else 0):
            x, y = rng.choice(below), rng.choice(below)
            wide = [("ite", "a", x, "b"), ("and", "c", x, y)] if rng.random() < 0.3 else []
            pairs = [(gate, x, y) for gate in ("and", "or", "xor", "xor", "=>")]
            rules[symbol].append(
                rng.choice([x, ("not", x), ("or", "b", ("not", x)), *pairs, *wide])
            )
    return rules


def smallest_sizes(rules):
    """The plain twin of every exact method: apply all the rules until nothing improves."""
    sizes = {symbol: {} for symbol in rules}

    def of(term):
        if isinstance(term, str):
            return dict(sizes[term]) if term in rules else {TABLES[term]: 1}
        found = {}
        for parts in itertools.product(*(of(part).items() for part in term[1:])):
            table = GATES[term[0]](*(table for table, _ in parts))
            found[table] = min(found.get(table, math.inf), 1 + sum(size for _, size in parts))
        return found

    changed = True
    while changed:
        changed = False
        for symbol, terms in rules.items():
            for table, size in (item for term in terms for item in of(term).items()):
                if size < sizes[symbol].get(table, math.inf):
                    sizes[symbol][table], changed = size, True
    return sizes["S"]


def source_for(table, rules):
    def literals(row):
        return (name if row >> at & 1 else ("not", name) for at, name in enumerate("abc"))

    rows = (("and", *literals(row)) for row in range(8) if table >> row & 1)
    return Source("p", generator.problem_text("abc", ("or", "false", *rows), rules))


def cases(seed, recursive):
    rng = random.Random(seed)
    rules = random_grammar(rng, recursive)
    sizes = smallest_sizes(rules)
    tables = [
        *rng.sample(sorted(sizes), min(len(sizes), 3)),
        rng.randrange(256),
        rng.choice([*sizes, 0]) ^ 255,
    ]
    return [(source_for(table, rules), table, sizes.get(table)) for table in tables]


def solver(strategy="exact", **changes):
    return Solver(strategy, configure(CircuitSettings(), changes))


@pytest.mark.parametrize("recursive", [False, True])
def test_the_exact_strategy_finds_the_smallest_circuit_or_that_there_is_none(recursive):
    for seed in range(12 if recursive else 25):
        for source, _, size in cases(seed, recursive):
            result = solver(exact={"polish": 10**8}).solve(source)
            expected = ("solved", size, True) if size else ("infeasible", None, False)
            assert (result.verdict, result.rules, result.minimal) == expected, source.text


def test_splitting_alone_is_complete_however_little_it_may_list(monkeypatch):
    monkeypatch.setattr(splitter, "_FIRST_MAX_PAIRS", 3)
    for seed in range(100, 220):
        for source, table, size in cases(seed, recursive=False):
            problem, effort = source.problem, Effort(math.inf)
            grammar, forms = problem.goals[0].grammar, Forms(problem.logic, 3, effort)
            if splitter.Splitter.suits(grammar):
                found = splitter.Splitter(grammar, forms).improve(table, table ^ 255)
                assert min((each.size for each in found), default=None) == size, source.text
                assert not (size and has_unreachable_product(grammar, forms, table))


def test_every_form_of_a_function_is_that_function():
    rng, problem = random.Random(0), source_for(0, {"S": ["a"]}).problem
    for inputs in [*range(7)] * 10:
        forms = Forms(problem.logic, inputs, Effort(math.inf))
        table, cared = (rng.getrandbits(1 << inputs) for _ in range(2))
        assert forms.table(forms.factored(table)) == table
        assert forms.table(forms.xor_of_products(table)) == table
        cover = forms.or_of_products(table & cared, ~table & cared)
        assert forms.table(cover) & cared == table & cared


def test_a_bounded_depth_of_and_is_met_or_shown_to_be_too_low():
    for seed in range(8):
        source = Source("p", generator.shallow(random.Random(seed)))
        assert solver().solve(source).verdict == "solved"
    rules = {"S": [("xor", "S", "S"), ("and", "X", "X")], "X": [*"abcdefgh", ("xor", "X", "X")]}
    text = generator.problem_text("abcdefgh", ("xor", *"defgh", ("and", *"abc")), rules)
    assert solver().solve(Source("p", text)).verdict == "infeasible"


def test_a_circuit_too_wide_for_truth_tables_is_balanced():
    inputs = [f"x{at}" for at in range(64)]
    rules = {f"d{at}": [("xor", f"d{at + 1}", f"d{at + 1}")] for at in range(6)} | {"d6": inputs}
    result = solver().solve(Source("p", generator.problem_text(inputs, ("xor", *inputs), rules)))
    assert (result.verdict, result.rules) == ("solved", 127)


def worked_problem():
    """From the appendix of Cui and Zhu, 2021."""
    entering = [[], ["LN10"], [], ["LN32"]]
    rules = {
        f"a{at}": [
            *((g, f"a{at + 1}", f"a{at + 1}") for g in ("and", "or", "xor")),
            ("not", f"a{at + 1}"),
            *names,
        ]
        for at, names in enumerate(entering)
    } | {"a4": ["LN30", "LN42"]}
    inputs = ["LN30", "LN32", "LN42", "LN10"]
    return generator.problem_text(inputs, ("xor", *inputs), rules)


def test_gradients_solve_the_worked_problem_from_counterexamples_alone():
    search, history = solver("gradient", gradient={"examples": 1}), History()
    source = Source("p", worked_problem())
    for _ in range(200):
        result = search.verify(source, history, search.propose(source, history))
        if result.verdict == "solved":
            break
        assert result.score < 1
        history = history.after(result)
    assert (result.verdict, result.method) == ("solved", "gradient")
    assert len(set(history.counterexamples)) == len(history.counterexamples) >= 3


def test_a_wrong_proposal_is_never_passed_on():
    search, source = solver(), Source("p", worked_problem())
    proposal = search.propose(source, History())
    for circuit in ["(xor LN10 LN10)", "(xor (xor LN10 LN30) (xor LN32 LN42))"]:
        with pytest.raises(progsmith.ProgsmithError, match="report this"):
            search.verify(source, History(), type(proposal)(proposal.method, circuit=circuit))


def test_a_search_that_outgrows_its_memory_stops_and_says_so(tmp_path):
    rules = {f"d{at}": [(g, f"d{at + 1}", f"d{at + 1}") for g in ("and", "or")] for at in range(4)}
    any_three = ("or", *(("and", *three) for three in itertools.combinations("abcdefgh", 3)))
    text = generator.problem_text("abcdefgh", any_three, rules | {"d4": list("abcdefgh")})
    (tmp_path / "p.sl").write_text(text)
    result = progsmith.synth(tmp_path / "p.sl", strategy="exact", settings={"exact.memory": 1})
    assert result["verdict"] == "fail"
    assert "memory budget" in result["reason"]


def test_every_competition_file_is_decided_in_both_versions(shared_data):
    folder, search = shared_data / "circuits", solver(exact={"polish": 0})
    with (folder / "known.csv").open(newline="") as file:
        known = {row["file"]: row["status"] for row in csv.DictReader(file)}
    for path in folder.glob("v[12]/*.sl"):
        verdict = search.solve(Source.read(path)).verdict.replace("solved", "solvable")
        assert verdict in ("solvable", "infeasible")
        assert known[path.name] in (verdict, "unknown"), path
