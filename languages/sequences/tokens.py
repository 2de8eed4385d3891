"""The words, names and numbers of a program's text, read one at a time."""

import json
import math
import re

from progsmith.common.errors import InputError
from progsmith.languages.sequences.text import WORD

_NUMBER = r"[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf'{_NUMBER}|{WORD}|"(?:[^"\\]|\\.)*"|>=|\S')


class Tokens:
    def __init__(self, text: str) -> None:
        self._tokens = [(match[0], match.start()) for match in _TOKEN.finditer(text)]
        self._tokens += [("", len(text))] * 2
        self._at = 0

    def error(self, cause: str, back: int = 0) -> InputError:
        return InputError(f"Program, character {self._tokens[self._at - back][1] + 1}: {cause}")

    def peek(self, ahead: int = 0) -> str:
        """Past the last token, there is an empty one."""
        return self._tokens[self._at + ahead][0]

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        if found and token:
            self._at += 1
        return found

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self.accept(token):
                raise self._expected(token or "the end")

    def name(self) -> str:
        name = self.peek()
        try:
            name = name if re.fullmatch(WORD, name) else json.loads(name)
        except ValueError:
            raise self._expected("a name") from None
        if not isinstance(name, str):
            raise self._expected("a name")
        self._at += 1
        return name

    def sign(self) -> int:
        """Return 1 or -1, or 0 if there is no sign."""
        return -1 if self.accept("-") else int(self.accept("+"))

    def number(self) -> float:
        token = self.peek()
        if not re.fullmatch(_NUMBER, token) or not math.isfinite(float(token)):
            raise self._expected("a number")
        self._at += 1
        return float(token)

    def _expected(self, wanted: str) -> InputError:
        return self.error(f"expected {wanted}, not {self.peek() or 'the end'}")
