"""Ask generated questions of an input. Their programs are known, so learning is given them."""

import contextlib
import random
import re
import string
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from pretraining.chart_slots import ChartSlots
from pretraining.sheets import SUBJECTS, Sheet
from pretraining.slots import Columns, Slots, chosen
from progsmith.data.answers import Ordered, Spelling
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Bound
from progsmith.languages.tables.tables import Tables
from progsmith.search.questions.engines.builder.bound_question import bind

NO_ANSWER = "(the data cannot say)"
_WORDINGS, _FOLLOW_UPS, _OF_CHARTS = (
    tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
    for name in ("wordings", "follow_ups", "chart_wordings")
)
_BE = {"Do": "Are", "Does": "Is", "Did": "Was"}
_TRIES, _MOST_ROWS, _MOST_MODULES = 12, 60, 6


def asked_of(
    data: Tables, sheet: Sheet | None, library: Library, count: int, rng: random.Random
) -> Iterator[dict]:
    """Yield up to so many questions, each with its answer and its program."""
    choices = _columns(data, sheet)
    return _asked(
        _WORDINGS, lambda: Slots(rng.choice(choices), library, rng), data, library, count, rng
    )


def asked_of_a_chart(
    data: Tables, library: Library, count: int, rng: random.Random
) -> Iterator[dict]:
    return _asked(_OF_CHARTS, lambda: ChartSlots(data, library, rng), data, library, count, rng)


def _asked(
    forms: dict,
    slots: Callable[[], Slots],
    data: Tables,
    library: Library,
    count: int,
    rng: random.Random,
) -> Iterator[dict]:
    for form in rng.choices([*forms], [weight for weight, *_ in forms.values()], k=count):
        for _ in range(_TRIES):
            with contextlib.suppress(Undefined):
                yield _question(form, forms[form][1:], slots(), data, library, rng)
                break


def follow_ups_of(
    data: Tables,
    sheet: Sheet | None,
    library: Library,
    count: int,
    is_held_out: bool,
    rng: random.Random,
) -> Iterator[dict]:
    """Yield up to so many follow-ups, each with its answer, its program and the one before."""
    choices, weights = _columns(data, sheet), [weight for weight, *_ in _FOLLOW_UPS.values()]
    for form in rng.choices([*_FOLLOW_UPS], weights, k=count):
        slots, (_, *wordings) = Slots(rng.choice(choices), library, rng), _FOLLOW_UPS[form]
        with contextlib.suppress(Undefined):
            earlier, program = (_program(part, slots) for part in form.split(" > "))
            text = _worded(rng.choice(wordings[-2:] if is_held_out else wordings[:-1]), slots, rng)
            before, answer = (Spelling.of([]).spell(slots.run(p)) for p in (earlier, program))
            if answer not in (before, [], 0):
                yield {"question": text, "answer": answer, "earlier": earlier, "program": program}


def beyond_the_language(data: Tables, sheet: Sheet, library: Library, rng: random.Random) -> str:
    slots = Slots(
        Columns(data, sheet.things if len(data.tables) > 1 else min(data.tables), sheet),
        library,
        rng,
    )
    return _worded(rng.choice(_WORDINGS[""][1:]), slots, rng)


def beyond_the_data(row: dict, data: Tables, library: Library, rng: random.Random) -> str:
    """Put something that the data lacks in place of a name or a value that the program needs."""
    question = bind(library, row["question"], data)
    program = library.parse_trusted(row["program"])
    named = [at for at, bound in enumerate(question.bound) if bound in program]
    named = [at for at in named if question.covers[at].any()]
    if not named:
        raise Undefined("it names nothing")
    at = rng.choice(named)
    words = [word for word, own in zip(question.words, question.covers[at], strict=True) if own]
    kind = library.names[question.bound[at]]
    if kind not in ("where", "column", "numbers"):
        raise Undefined("that is no name or value")
    lines = [line.split(": ") for lines in SUBJECTS.values() for line in lines]
    if kind == "where":
        other = rng.choice(rng.choice([v for k, _, *v in lines if k == "category"])[0].split(","))
    else:
        kinds = ("category",) if kind == "column" else ("amount", "level")
        other = rng.choice([names for k, names, *_ in lines if k in kinds]).split("/")[0]
    text = re.sub(r"\W+".join(map(re.escape, words)), other, row["question"], flags=re.IGNORECASE)
    if text == row["question"] or bind(library, other, data).covers.any():
        raise Undefined("the data may have that")
    return text


def _columns(data: Tables, sheet: Sheet | None) -> list[Columns]:
    tables = [sheet.things] if sheet and len(data.tables) > 1 else [*data.tables]
    return [Columns(data, table, sheet) for table in tables]


def _program(form: str, slots: Slots) -> str:
    fields = {field for _, field, *_ in string.Formatter().parse(form) if field}
    codes = {
        field: string.Formatter().get_field(field, (), slots)[0].code for field in sorted(fields)
    }
    return re.sub(r"{(.*?)}", lambda found: codes[found[1]], form)


def _question(
    form: str, wordings: list[str], slots: Slots, data: Tables, library: Library, rng: random.Random
) -> dict:
    written = _program(form, slots)
    question = _worded(rng.choice(wordings), slots, rng)
    program = library.parse(written)
    needed = {module for module in program if isinstance(module, Bound)}
    size = sum(bool(library.arity[module]) for module in program)
    if size > _MOST_MODULES or not needed <= {*bind(library, question, data).bound}:
        raise Undefined("the search could not build it")
    answer = Spelling.of([]).spell(value := slots.run(written))
    if isinstance(answer, list) and not 0 < len(answer) <= _MOST_ROWS:
        raise Undefined("nobody would ask that")
    row = {"question": question, "answer": answer, "program": written}
    return row | ({"ordered": True} if isinstance(value, Ordered) else {})


def _worded(wording: str, slots: Slots, rng: random.Random) -> str:
    if "{thing" not in (wording := chosen(wording, rng)) and "{if}" in wording:
        is_clause = slots.condition.startswith("that ")
        wording = wording.replace("{if}", "for {things} {if}") if is_clause else wording
    text = re.sub(r" ([?.,])", r"\1", " ".join(wording.format_map(slots).split()))
    text = re.sub(r"^(Do|Does|Did) (.*?) be ", lambda m: f"{_BE[m[1]]} {m[2]} ", text)
    text = re.sub(r" a (?=[aeio])", " an ", text)
    draw = rng.random()
    return text.lower().rstrip("?.") if draw < 0.25 else text[0].upper() + text[1:]
