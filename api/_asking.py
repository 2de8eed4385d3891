"""Ask and teach the built-in run, with no store, server or set-up."""

import functools
from collections.abc import Mapping
from typing import Any

from progsmith.data.databases.places import glossary_file
from progsmith.data.lessons import saved_place
from progsmith.jobs.registry import job_of, open_store
from progsmith.jobs.reply import Reply
from progsmith.jobs.run import Run


def ask(data: Any, question: str, *, after: Mapping[str, Any] | None = None) -> Reply:
    """Answer a question about a file, a folder of tables, a PostgreSQL URL or a DataFrame.

    `after` is the reply before, which the question may follow up, as "and in 2023?" does.
    """
    return pretrained().ask(question, data, after=after)


def teach(
    data: Any, question: str, answer: Any = None, *, program: str | None = None
) -> dict[str, Any]:
    """Keep a question's right answer, or the program of its right reading, beside the data."""
    return pretrained().teach(question, data, answer, program=program)


def add_name(data: Any, name: str, meaning: str) -> dict[str, str]:
    """Say that a word means a column or a table, in the file beside the data."""
    from progsmith.data.databases import glossary
    from progsmith.languages.tables.inputs import open_plain

    file = glossary_file(where := saved_place(data))
    meant = glossary.add_name(open_plain(where), file, name, meaning)
    return {"name": name, "means": meant, "wrote": str(file)}


@functools.cache
def pretrained() -> Run:
    stored = open_store(None).pretrained()
    stored.require_whole()
    return job_of(stored.spec).load(stored, "auto")
