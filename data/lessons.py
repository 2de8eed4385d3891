"""The questions that a user has taught about one input, in a questions file beside it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from progsmith.common.addresses import passwords_in, without_password
from progsmith.common.errors import InputError
from progsmith.common.files import json_lines, read_text, replace_text
from progsmith.common.words import wording
from progsmith.data.databases.places import as_place, file_beside
from progsmith.data.questions import answer_in, says_ordered

ENDING = "questions.jsonl"


def holds_lessons(path: Path) -> bool:
    return path.name.endswith(f".{ENDING}")


def saved_place(input: Any) -> Path | str:
    if not isinstance(where := as_place(input), Path | str):
        raise InputError("What is taught is kept beside the data, so save these tables in a file.")
    return where


def login_for(where: object) -> dict[str, str]:
    """Return the variable that gives learning a URL's password, which lessons never hold."""
    password = passwords_in(where).get("password") if isinstance(where, str) else None
    return {"PGPASSWORD": password} if password else {}


class Lesson(NamedTuple):
    place: str
    program: Any
    answer: Any


@dataclass(frozen=True)
class Lessons:
    file: Path
    input: str

    @classmethod
    def beside(cls, where: Path | str) -> "Lessons":
        name = without_password(where) if isinstance(where, str) else where.name
        file = file_beside(where, ENDING)
        return cls(file, name if name not in ("", "..") else file.name.removesuffix(f".{ENDING}"))

    def about(self, question: str) -> Lesson | None:
        """Of several lines that have this question, the last holds."""
        for line, row in reversed(self._lines_with(question)):
            place = f"{self.file}, {line}"
            try:
                answer = answer_in(row.get("answer"), says_ordered(row))
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
            return Lesson(place, row.get("program"), answer)
        return None

    def count(self) -> int:
        return sum(1 for _ in json_lines(self.file)) if self.file.is_file() else 0

    def add(self, question: str, lesson: Mapping[str, Any]) -> None:
        """It takes the place of any earlier line with the question. The others stay as they are."""
        outdated = {place for place, _ in self._lines_with(question)}
        lines = read_text(self.file).split("\n") if self.file.exists() else []
        kept = [line for at, line in enumerate(lines, 1) if f"line {at}" not in outdated]
        new = json.dumps({"question": question, "input": self.input, **lesson}, ensure_ascii=False)
        replace_text(self.file, "".join(f"{line}\n" for line in [*kept, new] if line.strip()))

    def _lines_with(self, question: str) -> list[tuple[str, dict[str, Any]]]:
        names = None, self.input, self.file.name.removesuffix(f".{ENDING}")
        return [
            (place, row)
            for place, row in (json_lines(self.file) if self.file.is_file() else ())
            if wording(str(row.get("question"))) == wording(question) and row.get("input") in names
        ]
