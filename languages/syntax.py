"""The one grammar of printed programs, and the tree that it gives.

A node is `name[detail](arguments)`, where the last two may be left out. What a name and its detail
mean is up to each language:

    count(where["Town", "Oslo"])
    rescale[2.0, 0.5](wave[1.7](time))
    if sum[1.5*(t1 - 3.2 cm)] >= 0 then a else b where t1 = max(stride[20:45])
"""

import functools
import re
from typing import TYPE_CHECKING, Any, NamedTuple

from progsmith.common.errors import InputError

if TYPE_CHECKING:
    from lark import Lark

MAX_DEPTH = 100
"""A program that is nested more deeply is refused."""

WORD = r"[A-Za-z_][A-Za-z0-9_]*"
QUOTED = r'"(?:[^"\\]|\\.)*"'
DETAIL = rf'\[(?:{QUOTED}|[^\]"])*\]'
RAW_DETAIL = r"\[[^\]]*\]"
"""Here a quotation mark is like any other sign, as in size[5"]."""

_NAME = rf'{QUOTED}|[^\s(),\["]+'
_HEAD = rf"(?:{_NAME})(?:{DETAIL}|{RAW_DETAIL})?"

_GRAMMAR = rf"""
    program: node ("where" definition (";" definition)*)?
    node: HEAD ("(" node ("," node)* ")")?
        | IF node ">=" "0" "then" node "else" node

    definition: NAME "=" term
    term: NAME ["(" term [span] [option] [level] ")"]
    span: "[" NUMBER ":" NUMBER "]" | "[" NUMBER PERCENT ":" NUMBER PERCENT "]"
    option: "," NAME (NUMBER (NAME | "," "[" NUMBER ("," NUMBER)* "]")?)?
    level: "<" NUMBER

    // The detail of an affine map.
    rows: "[" row (";" row)* "]"
    row: [NAME ":"] product{{NUMBER}} product{{SIGNED}}*
    product{{weight}}: weight ("*" (NAME | "(" NAME SIGNED NAME? ")"))?

    // A module may be named `if`.
    IF.2: /if(?=\s+[^\s(),\[])/
    HEAD: /set by the caller/
    NAME: /{WORD}|{QUOTED}/
    SIGNED: /[-+]\s*/ DIGITS
    NUMBER: SIGNED | DIGITS
    DIGITS: /[0-9]+\.?[0-9]*([eE][-+]?[0-9]+)?/
    PERCENT: "%"
    %ignore /\s+/
"""
_EXPECTED = {
    "RSQB": "]",
    "RPAR": ")",
    "$END": "the end",
    "NUMBER": "a number",
    "SIGNED": "a number with a sign",
    "NAME": "a name",
    "HEAD": "a name",
}
"""Where several things may follow, an error names the first of these."""


class Node(NamedTuple):
    name: str
    """As written, so it may be in quotes."""
    detail: str
    """With its square brackets, or empty."""
    arguments: tuple["Node", ...]
    start: int
    is_conditional: bool
    """Its arguments are then the test and the two branches."""


def parse(text: str, head: str = _HEAD) -> tuple[Node, list[Any]]:
    """Return a program's root, and lark's tree of each definition after `where`.

    A language that knows its names can give the pattern of a name with its detail.
    """
    root, *definitions = _tree(_parser(head), text, "program").children
    return _node(root), definitions


def rows_of(node: Node) -> list[Any]:
    """Return lark's tree of each row in the detail of an affine map."""
    in_place = " " * (node.start + len(node.name)) + node.detail
    return list(_tree(_parser(_HEAD), in_place, "rows").children)


def error_at(position: int, cause: str) -> InputError:
    return InputError(f"Program, character {position + 1}: {cause}")


def _node(tree: Any) -> Node:
    head, *arguments = tree.children
    name = found[0] if (found := re.match(rf"{QUOTED}|[^\[]+", head)) else ""
    parts = tuple(map(_node, arguments))
    return Node(name, head[len(name) :], parts, head.start_pos, head.type == "IF")


def _tree(parser: "Lark", text: str, start: str) -> Any:
    from lark import UnexpectedInput, UnexpectedToken

    parsing: Any = parser.parse_interactive(text, start)
    try:
        for token in parsing.iter_parse():
            if _opens(token) and sum(map(_opens, parsing.parser_state.value_stack)) >= MAX_DEPTH:
                raise error_at(token.start_pos or 0, f"nested too deeply: the limit is {MAX_DEPTH}")
        return parsing.feed_eof()
    except UnexpectedInput as error:
        is_at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        position = len(text) if is_at_end else error.pos_in_stream or 0
    accepted = parsing.accepts()
    wanted = [words for terminal, words in _EXPECTED.items() if terminal in accepted]
    wanted = wanted or sorted(parser.get_terminal(name).pattern.value for name in accepted)
    found = re.match(r"\w{1,40}|\S", text[position:])
    raise error_at(position, f"expected {wanted[0]}, not {found[0] if found else 'the end'}")


def _opens(token: Any) -> bool:
    return getattr(token, "type", None) in ("LPAR", "IF")


@functools.cache
def _parser(head: str) -> "Lark":
    from lark import Lark  # Commands that only read stored programs do without it.
    from lark.lexer import PatternRE

    def set_head(terminal: Any) -> None:
        if terminal.name == "HEAD":
            terminal.pattern = PatternRE(head)

    return Lark(_GRAMMAR, parser="lalr", start=["program", "rows"], edit_terminals=set_head)
