"""Satisfiability, by Z3, through the one call of its C library that takes SMT-LIB text.

Importing Z3's Python layer takes longer than solving and checking most circuits.
"""

import ctypes
import importlib.util
import math
import re
import time
from functools import cache
from pathlib import Path

from progsmith.common.errors import ProgsmithError
from progsmith.languages.circuits.logic import INPUT, MAX_TABLE_INPUTS, Logic, Wire

_MAX_MILLISECONDS = 2**31 - 1


class Undecided(ProgsmithError):
    """Z3 ran out of time."""


def satisfying_row(logic: Logic, wire: Wire, inputs: int, deadline: float = math.inf) -> int | None:
    """Return a row of inputs on which a wire is true. Few inputs need no solver."""
    if not wire or inputs <= MAX_TABLE_INPUTS:
        table = wire and logic.full_table(wire, inputs)
        return (table & -table).bit_length() - 1 if table else None

    def name(wire: Wire) -> str:
        plain = f"n{wire >> 1}" if wire >> 1 else "false"
        return f"(not {plain})" if wire & 1 else plain

    script = ""
    for node in logic.cone(wire):
        kind, a, b = logic.nodes[node]
        gate = f"v{a}" if kind == INPUT else f"({kind} {name(a)} {name(b)})"
        script += f"(define-fun n{node} () Bool {gate})"
    return decide(f"{script}(assert {name(wire)})", inputs, deadline - time.monotonic())


def decide(script: str, count: int, seconds: float) -> int | None:
    """Return values of v0, v1 and so on, one in each bit, that satisfy a script, or else None."""
    z3 = _library()
    context = z3.Z3_mk_context(None)
    z3.Z3_set_error_handler(context, None)

    def ask(text: str) -> str:
        reply: bytes = z3.Z3_eval_smtlib2_string(context, text.encode())
        return reply.decode().strip()

    try:
        declared = "".join(f"(declare-const v{at} Bool)" for at in range(count))
        limit = round(max(1, min(1000 * seconds, _MAX_MILLISECONDS)))
        verdict = ask(f"(set-option :timeout {limit}){declared}{script}(check-sat-using smt)")
        if verdict == "unsat":
            return None
        if verdict == "unknown":
            raise Undecided("Z3 could not check the circuit in time.")
        if verdict != "sat":
            raise ProgsmithError(f"Z3 refused a check: {verdict.splitlines()[0]}")
        true = re.findall(r"v(\d+) \(\) Bool\s+true", ask("(get-model)"))
        return sum(1 << int(at) for at in true)
    finally:
        z3.Z3_del_context(context)


@cache
def _library() -> ctypes.CDLL:
    z3, pointer = ctypes.CDLL(_locate()), ctypes.c_void_p
    z3.Z3_mk_context.argtypes, z3.Z3_mk_context.restype = [pointer], pointer
    z3.Z3_del_context.argtypes = [pointer]
    z3.Z3_set_error_handler.argtypes = [pointer, pointer]
    z3.Z3_eval_smtlib2_string.argtypes = [pointer, ctypes.c_char_p]
    z3.Z3_eval_smtlib2_string.restype = ctypes.c_char_p
    return z3


def _locate() -> str:
    """Look inside the z3-solver wheel first, and then among the system's libraries."""
    package = importlib.util.find_spec("z3")
    if package and package.origin:
        for name in ("libz3.so*", "libz3*.dylib", "libz3.dll"):
            for file in sorted(Path(package.origin).with_name("lib").glob(name)):
                return str(file)
    from ctypes.util import find_library

    if found := find_library("z3") or find_library("libz3"):
        return found
    raise ProgsmithError("Z3's library was not found. Install it with: pip install z3-solver")
