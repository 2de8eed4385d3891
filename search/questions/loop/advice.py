"""The programs that users have pinned to questions, and those that they have rejected."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from progsmith.common.words import wording
from progsmith.languages.program import Program

PIN, REJECT, FORGET = "pin", "reject", "forget"


@dataclass(frozen=True)
class Advice:
    pins: dict[str, tuple[str, Program]] = field(default_factory=dict)
    """By `wording`: the question as it was written, and its program."""
    rejections: dict[str, list[Program]] = field(default_factory=dict)

    @classmethod
    def of(cls, verdicts: Iterable[tuple[str, str, Program]]) -> "Advice":
        """Take each verdict, question and program in turn. A later one overrules an earlier."""
        advice = cls()
        for verdict, question, program in verdicts:
            key = wording(question)
            if verdict != REJECT or advice.pinned(question) == program:
                advice.pins.pop(key, None)
            others = [other for other in advice.rejections.pop(key, []) if other != program]
            if verdict == PIN:
                advice.pins[key] = question, program
            if verdict != FORGET:
                advice.rejections[key] = others + [program] * (verdict == REJECT)
        return advice

    def pinned(self, question: str) -> Program | None:
        pin = self.pins.get(wording(question)) if self.pins else None
        return pin[1] if pin else None

    def rejected(self, question: str) -> list[Program]:
        return self.rejections.get(wording(question), []) if self.rejections else []
