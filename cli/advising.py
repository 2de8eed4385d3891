"""The commands with which users correct a run."""

from typing import Annotated

from typer import Argument, Option

import progsmith
from progsmith.cli import options
from progsmith.cli.output import print_result


def pin(
    run: options.RunName,
    question: options.Question,
    program: Annotated[str | None, Argument(help="By default, the one it has now.")] = None,
    forget: Annotated[
        bool, Option("--forget", help="Take back the question's pin and rejections.")
    ] = False,
    language: options.OwnLanguage = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Fix a question's program. The run learns from it when it is resumed."""
    learned = progsmith.load(run, store=store, language=language)
    print_result(learned.forget(question) if forget else learned.pin(question, program), as_json)


def reject(
    run: options.RunName,
    question: options.Question,
    program: Annotated[str | None, Argument(help="By default, the one it has now.")] = None,
    language: options.OwnLanguage = None,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Rule out a program for a question."""
    learned = progsmith.load(run, store=store, language=language)
    print_result(learned.reject(question, program), as_json)
