import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import progsmith
from progsmith.languages.circuits import checks, generator
from progsmith.languages.circuits.logic import every_row, full_columns
from progsmith.languages.circuits.source import Source
from progsmith.languages.circuits.syntax import MAX_NESTING, parse, parse_term, spell

VARIABLES = "(declare-var a Bool) (declare-var b Bool) (declare-var c Bool)"
HEADER = f"(synth-fun f ((a Bool) (b Bool) (c Bool)) Bool)\n{VARIABLES}\n"
PLAIN = {
    "and": lambda *v: all(v),
    "or": lambda *v: any(v),
    "xor": lambda *v: sum(v) % 2 == 1,
    "not": lambda v: not v,
    "=>": lambda *v: not all(v[:-1]) or v[-1],
    "=": lambda *v: len(set(v)) == 1,
    "distinct": lambda *v: len(set(v)) == len(v),
    "ite": lambda c, a, b: a if c else b,
    "<": lambda a, b: a < b,
    "+": lambda *v: sum(v),
}


def plain(term, scope):
    if isinstance(term, str):
        return int(term) if term.isdigit() else {"true": True, "false": False, **scope}[term]
    if term[0] == "let":
        return plain(term[2], scope | {pair[0]: plain(pair[-1], scope) for pair in term[1]})
    return PLAIN[term[0]](*(plain(part, scope) for part in term[1:]))


def grow(terms):
    def call(heads, fewest, most, parts=terms):
        arguments = st.lists(parts, min_size=fewest, max_size=most)
        return st.tuples(st.sampled_from(heads), arguments).map(lambda c: (c[0], *c[1]))

    digit = st.sampled_from("0123")
    number = call(["+"], 1, 2, st.tuples(st.just("ite"), terms, digit, digit))
    swap = st.tuples(st.tuples(st.just("a"), terms), st.tuples(st.just("b"), terms))
    return st.one_of(
        call(["and", "or", "xor"], 1, 3),
        call(["=>", "=", "distinct"], 2, 3),
        call(["not"], 1, 1),
        call(["ite"], 3, 3),
        call(["<", "="], 2, 2, number),
        st.tuples(st.just("let"), swap, terms),
    )


TERMS = st.recursive(st.sampled_from(["a", "b", "c", "true", "false"]), grow, max_leaves=10)


@pytest.fixture
def synth(tmp_path):
    def solve(text, **options):
        path = tmp_path / "problem.sl"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return progsmith.synth(path, **options)

    return solve


@settings(max_examples=60)
@given(TERMS)
def test_a_term_means_the_same_to_the_reader_to_z3_and_to_plain_python(term):
    assert parse(spell(term)) == [term]
    problem = Source("p", f"{HEADER}(constraint (= (f a b c) {spell(term)}))").problem
    table = problem.logic.table(problem.goals[0].on, full_columns(3), every_row(3))
    for row, (c, b, a) in enumerate(itertools.product([False, True], repeat=3)):
        assert table >> row & 1 == plain(term, {"a": a, "b": b, "c": c})
    wrong = checks.counterexample(problem.commands, "true")
    assert table == 255 if wrong is None else not table >> wrong & 1


@given(st.data())
def test_a_damaged_file_is_read_or_refused_with_its_name(data):
    words = f"{HEADER}(constraint (= (f a b c) (let ((d (not a))) d)))".replace("(", " ( ")
    words = words.replace(")", " ) ").split()
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(words) - 1))
        words[at : at + 1] = data.draw(st.lists(st.sampled_from([*words, "7", "Int"]), max_size=2))
    try:
        problem = Source("p.sl", " ".join(words)).problem
    except progsmith.InputError as error:
        assert str(error).startswith("p.sl")
    else:
        checks.counterexample(problem.commands, "false")


GRAMMAR = "((Top Bool ((not Leaf))) (Leaf Bool (a)))"


@pytest.mark.parametrize(
    "grammar",
    [GRAMMAR, f"((Top Bool) (Leaf Bool)) {GRAMMAR}", "((L Bool (a)) (Start Bool ((not L))))"],
)
def test_both_versions_load_whatever_the_first_symbol_is_called(synth, grammar):
    text = f"(synth-fun f ((a Bool)) Bool {grammar}) {VARIABLES} (constraint (xor b (f b)))"
    assert synth(text)["response"] == "(define-fun f ((a Bool)) Bool (not a))"


@pytest.mark.parametrize(
    ("constraints", "circuit"),
    [
        ("(constraint (= (f a b c) (and a))) ; (constraint false)", "a"),
        ("(constraint (= (f a b c) (let ((a Bool b) (b Bool a)) a)))", "b"),
        ("(constraint (= (f c |a| b) a))", "b"),
        ("(constraint (= (f (not a) b c) a))", "(not a)"),
        (
            "(constraint (and (f true false true) (not (f true true false)) (f false true true)))",
            "c",
        ),
        ("(assume (= b c)) (constraint (= (f a b c) (xor a b c)))", "a"),
        ("(define-fun g ((x Bool)) Bool (not (f x x x))) (constraint (g a))", "false"),
        ("(assume (not (f a b c))) (constraint (not b)) (constraint (xor b true))", "b"),
        ("(define-fun g ((f Bool)) Bool (not f)) (constraint (= (f a b c) (g b)))", "(not b)"),
        ("(constraint (! (= (f a b c) (as c Bool)) :named goal)) (constraint goal)", "c"),
        ("(assume (or (! c :named x) (! (not x) :named y))) (constraint (xor (f a b c) y))", "c"),
        ("(constraint (forall ((x Bool) (a Bool)) (= (f x a c) a)))", "b"),
        ("(constraint (= (f a b c) (exists ((x Bool)) (and x a))))", "a"),
        ("(constraint (= (f a b c) (forall ((x Bool)) (or x c))))", "c"),
        ("(define-sort Bit () Bool) (declare-var d Bit) (constraint (= (f a d c) d))", "b"),
        ("(chc-constraint ((x Bool)) x (f x b c)) (chc-constraint () (f false b c) false)", "a"),
        ("(constraint (= (f a b c) a)) (check-synth) (constraint (= (f a b c) b))", "a"),
        ("(define-fun k () Bool true) (constraint (= (f a b c) (and k (k) c)))", "c"),
    ],
)
def test_constraints_need_not_be_one_plain_equation(synth, constraints, circuit):
    assert synth(HEADER + constraints)["response"].endswith(f") Bool {circuit})")


def test_each_check_answers_for_what_precedes_it(synth):
    text = HEADER + "".join(f"(constraint (= (f a b c) {v})) (check-synth)" for v in "ab")
    found = synth(text, brackets=True)
    definition = "(define-fun f ((a Bool) (b Bool) (c Bool)) Bool a)"
    assert found["response"].splitlines() == ["(", definition, ")", "infeasible"]
    assert [check["verdict"] for check in found["checks"]] == ["solved", "infeasible"]


def test_a_grammar_may_have_weights_and_gates_that_shadow_the_functions_name(synth):
    text = f"""(declare-weight w) (define-fun g ((f Bool) (h Bool)) Bool (and f h))
        (synth-fun f ((a Bool) (b Bool)) Bool ((S Bool)) ((S Bool (a b (! (not S) :w 0) (g S S)))))
        {VARIABLES} (constraint (= (f a b) (or a b)))"""
    assert synth(text)["rules"] == 6


def test_a_variable_that_the_function_cannot_see_makes_it_infeasible(synth):
    text = f"(synth-fun f ((x Bool)) Bool) {VARIABLES} (constraint (= (f a) (xor a b)))"
    assert synth(text)["response"] == "infeasible"


@pytest.mark.parametrize("use", ["k", "(k)"])
def test_a_function_of_no_arguments_can_be_synthesized(synth, use):
    assert synth(f"(synth-fun k () Bool) (constraint {use})")["response"].endswith("Bool true)")


def test_an_integer_made_of_bits_is_solved_bit_by_bit(synth):
    text = f"""(synth-fun f ((a Bool) (b Bool)) Int
        ((Start Int ((+ (ite B 1 0) (ite B 2 0)))) (B Bool (a b (and B B) (xor B B)))))
        {VARIABLES} (constraint (= (f a b) (+ (ite a 1 0) (ite b 1 0))))"""
    assert synth(text)["response"].endswith("(+ (ite (xor a b) 1 0) (ite (and a b) 2 0)))")
    assert synth(text.replace("(ite b 1 0)", "(ite b 4 0)"))["response"] == "infeasible"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_answer(synth, encoding):
    text = f"; déjà vu\n\n{HEADER}(constraint (= (f a b c) (xor a b c)))\n"
    assert synth(text.replace("\n", "\r\n").encode(encoding)) == synth(text)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("(declare-var s String)", "'String' is not supported"),
        ("(declare-var s (_ BitVec 8))", "BitVec 8.* is not supported"),
        ("(constraint (= (bvadd #x01 #x02) #x03))", "'bvadd' is not declared, or is not supported"),
        ("(constraint (f a b c)", r"\( is never closed"),
        ("(constraint (f a b c)))", r"\) closes nothing"),
        ('(constraint "abc)', "never closed"),
        ("(constraint (f a b))", "takes 3"),
        ("(constraint (not 1))", "an integer where a Boolean"),
        ("(constraint (= (f a b c) (f b a c)))", "on different arguments"),
        ("(declare-var a Bool)", "declared twice"),
        ("(constraint (< (_ weight f) 3))", "weights .* are not supported"),
        ("(constraint (exists ((n Int)) a))", "only Booleans can be quantified"),
        ("(define-fun g () Bool g)", "'g' is not declared"),
        ("(synth-fun g () Bool)", "only one"),
        pytest.param("(" * 10**6, "nested more than", id="deep"),
    ],
)
def test_a_fault_is_named_with_its_line(synth, line, cause):
    with pytest.raises(progsmith.InputError, match=f"problem.sl, line 3: .*{cause}"):
        synth(HEADER + line)


def test_nesting_up_to_the_limit_is_answered(synth):
    depth = MAX_NESTING - 4
    chain = "(xor b (and a " * (depth // 2) + "c" + "))" * (depth // 2)
    assert synth(f"{HEADER}(constraint (= (f a b c) {chain}))")["verdict"] == "solved"


def test_definitions_that_double_again_and_again_are_answered(synth):
    doubling = [f"(define-fun g{n + 1} ((x Bool)) Bool (g{n} (g{n} x)))" for n in range(12)]
    text = f"(define-fun g0 ((x Bool)) Bool (not x)) {' '.join(doubling)}"
    assert synth(f"{text} {HEADER}(constraint (= (f a b c) (g12 b)))")["rules"] == 1


@pytest.mark.parametrize(
    ("circuit", "derived"),
    [
        ("(and (not a) b c)", True),
        ("(and (not a) (and (not b) a c) c)", True),
        ("(and (not a) (and b c))", False),
        ("(and (not c) b c)", False),
        ("Start", False),
    ],
)
def test_the_grammar_check_takes_exactly_what_the_rules_derive(circuit, derived):
    rules = {"Start": [("and", ("not", "X"), "Y", "c")], "Y": ["X", "Start"], "X": ["a", "b"]}
    problem = Source("p", generator.problem_text("abc", "a", rules)).problem
    assert checks.derives(problem.commands, parse_term(circuit)) == derived
