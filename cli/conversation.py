"""Ask questions one after another, and teach the run where it is wrong."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import progsmith
from progsmith.cli import output
from progsmith.cli.progress import showing_progress
from progsmith.common.activity import doing
from progsmith.common.addresses import without_password
from progsmith.common.errors import InputError
from progsmith.common.printable import printable
from progsmith.common.process import temporary_environment

if TYPE_CHECKING:
    from progsmith.jobs.reply import Reply

_OPENING = "Type a question. An empty line ends."
_TEACHING = """After an answer, you can follow it up, as with "and in 2023?", or teach it:
  2                      reading 2 is the right one (1 is the answer's own)
  = 520                  this is the right answer
  units means Quantity   a word of yours means this column or table
  learn                  learn from all that you have taught
  keep                   add this answer to the review"""
_MEANING = re.compile(r"""["'\u201c]?(\S+(?: \S+){0,3}?)["'\u201d]? means ["']?([^?]+?)["']?""")


@dataclass
class Conversation:
    run: "progsmith.Run"
    input: str | None
    name: str | None = None
    picture: Path | None = None
    as_json: bool = False
    _last: "Reply | None" = None
    _followed: Mapping[str, Any] | None = None
    """What the next question may follow up: the last reply, or what it was corrected to."""

    def ask(self, question: str, with_steps: bool = False) -> None:
        self._last = self._followed = reply = self.run.ask(
            question, self.input, name=self.name, picture=self.picture, after=self._followed
        )
        if self.as_json:
            output.print_result(reply, as_json=True)
        else:
            output.print_reply(reply, with_steps)
        if "answer" not in reply:
            print("To run this program, add --input FILE.", file=sys.stderr)

    def hold(self) -> None:
        """Return at the end of the input. A person may try again after a line that is refused."""
        self.run._prepare_to_ask(self.input, self.name)
        if is_person := sys.stdin.isatty():
            print(_OPENING, *[_TEACHING] * self.run._can_be_taught, sep="\n", file=sys.stderr)
        while True:
            print("> " if is_person else "", end="", file=sys.stderr, flush=True)
            with doing(None):
                line = sys.stdin.readline()
            if not line or (is_person and line.isspace()):
                return
            if line.isspace():
                continue
            try:
                with doing("answering"):
                    self.hear(line.strip())
            except InputError as error:
                if not is_person:
                    raise
                print(printable(f"Error: {error}"), file=sys.stderr)
            output.say()

    def hear(self, line: str) -> None:
        if not self.run._can_be_taught:
            self.ask(line)
        elif line.isdecimal() and len(line) < 3:
            self._teach(program=self._program_numbered(int(line)))
        elif line.startswith("="):
            self._teach(answer=line[1:].strip())
        elif meaning := _MEANING.fullmatch(line):
            added = progsmith.add_name(self.input, *meaning.groups())
            self._tell(added, 'Saved in {wrote}: "{name}" means {means}.')
        elif line.lower() == "keep":
            kept = progsmith.keep(self.input, {**self._answered, **(self._followed or {})})
            self._tell(kept, "Kept in {wrote}.")
        elif line.lower() == "learn":
            self._learn()
        else:
            self.ask(line)

    @property
    def _answered(self) -> "Reply":
        if self._last is None:
            raise InputError("Ask a question first.")
        return self._last

    def _program_numbered(self, number: int) -> str:
        readings = [self._answered, *self._answered.get("others", ())]
        if not 1 <= number <= len(readings) or not readings[number - 1]["program"]:
            raise InputError(f"There is no reading {number}.")
        return str(readings[number - 1]["program"])

    def _teach(self, **right: Any) -> None:
        taught = self.run.teach(self._answered["question"], self.input, **right)
        self._followed = taught
        outcome = "Read as: {reading}" if taught["program"] else "No program gives that answer."
        self._tell(taught, f"Saved in {{wrote}}. {outcome}")

    def _learn(self) -> None:
        from progsmith.data.lessons import Lessons, login_for, saved_place

        if not (file := Lessons.beside(where := saved_place(self.input)).file).exists():
            raise InputError("No question has been taught about this data yet.")
        with showing_progress() as progress, temporary_environment(login_for(where)):
            self.run = progsmith.learn(file, progress=progress)
        news = "Learned. To ask it another time: progsmith ask {run} --input {input}"
        self._tell({"run": self.run.name, "input": without_password(str(self.input))}, news)

    def _tell(self, result: dict[str, Any], sentence: str) -> None:
        if self.as_json:
            output.print_result(result, as_json=True)
        else:
            output.say(printable(sentence.format(**result)))
