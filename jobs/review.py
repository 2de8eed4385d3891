"""Run a review's programs on some data, with no model and no search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from progsmith.common.addresses import without_password
from progsmith.common.errors import InputError, suggest
from progsmith.data.answers import Spelling, plain
from progsmith.data.databases.glossary import with_glossary
from progsmith.data.databases.places import as_place, glossary_of
from progsmith.data.review import Item, read_review
from progsmith.jobs.reply import Reply
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Bound, Program
from progsmith.languages.tables.inputs import open_plain
from progsmith.languages.tables.language import language
from progsmith.languages.tables.tables import Tables


class Reviewed(NamedTuple):
    title: str
    input: str
    """The data's name, without the folders that hold it."""
    notes: Sequence[str]
    replies: Sequence[Reply]
    """Each has its item's title as its `question`, and a `reason` if it has no answer."""


def run_review(file: Path, data: Any = None) -> Reviewed:
    """New data that has no names and measures of its own takes those of the review's."""
    review = read_review(file)
    if not review.items:
        raise InputError(f"{file}: it has no [[item]]. Keep an answer in `progsmith open`.")
    if (where := review.input if data is None else as_place(data)) is None:
        raise InputError(f"{file}: it names no 'input'. Give --input.")
    database = open_plain(where)
    places = (place for place in (where, review.input) if isinstance(place, Path | str))
    if glossary := next(filter(None, (glossary_of(place, file.parent) for place in places)), None):
        database = with_glossary(database, glossary, is_forgiving=True)
    tables = Tables(database).live()
    library = Library(
        language.modules({}, {}), language.answer_types({}), in_words=language.reading
    )
    name = where.resolve().name if isinstance(where, Path) else ", ".join(database.tables)
    name = without_password(where) if isinstance(where, str) else name
    replies = [_reply(item, library, tables) for item in review.items]
    return Reviewed(review.title, name, database.notes, replies)


def _reply(item: Item, library: Library, data: Tables) -> Reply:
    reply = Reply(question=item.title, program=item.program, answer=None)
    try:
        program = library.parse(item.program)
        if fault := library.first_mismatch(program):
            raise InputError(fault)
        _require_leaves(program, library, data)
        steps = library.plain_trace(program, data)
        if isinstance(value := steps[-1].value, Undefined):
            raise value
        reply |= {"answer": Spelling.of([]).spell(plain(value)), **language.explain(steps, data)}
    except (InputError, Undefined) as reason:
        return Reply(reply | {"answer": None, "sure": False, "reason": str(reason).rstrip(".?")})
    doubt = language.doubt(steps, data)
    reply |= {"reading": language.reading(steps, data), "sure": doubt is None}
    return Reply(reply | ({"doubt": doubt} if doubt else {}))


def _require_leaves(program: Program, library: Library, data: Tables) -> None:
    """A value that is gone would give a total of nothing, which looks like a true one."""
    count = library.names.index("count")
    for leaf in dict.fromkeys(module for module in program if isinstance(module, Bound)):
        name = library.names[leaf]
        library.run((leaf,), data)
        is_filter = name in ("where", "containing", "during")
        if is_filter and not plain(library.run((count, leaf), data)):
            column, value = leaf.choice
            cells = data.column(data.field(column)).texts[:1000]
            hint = suggest(value, cells) if name == "where" else ""
            raise Undefined(f"no row has '{value}' in the column '{column}'. {hint}".strip())
