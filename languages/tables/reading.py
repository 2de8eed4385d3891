"""Say in one plain sentence how a program has read a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from progsmith.languages.library import Step
from progsmith.languages.module import read_choice
from progsmith.languages.tables.linking.terms import WORD_BREAK
from progsmith.languages.tables.periods import in_words
from progsmith.languages.tables.tables import Tables
from progsmith.languages.tables.values import Rows

# A leaf's blanks are the parts of its choice, and any other module's are its arguments.
_OF_A_COLUMN = {
    "column": "{0}",
    "numbers": "{0}",
    "dates": "{0}",
    "link": "{0}",
    "first_parts": "the first part of {0}",
    "last_parts": "the last part of {0}",
    "second_numbers": "the second number in {0}",
    "spans": "the gap between the numbers in {0}",
    "sums": "the two numbers in {0} added up",
    "years": "the year of {0}",
    "quarters": "the quarter of {0}",
    "months": "the month of {0}",
    "days": "the day of {0}",
    "weekdays": "the weekday of {0}",
    "gaps": "the gap between {0} and {1}",
    "where": "{0} is {1}",
    "containing": '{0} is text with "{1}"',
    "during": "{0} is {1}",
}
_PHRASES = _OF_A_COLUMN | {
    "measure": "{0}",
    "number": "{0}",
    "date": "{0}",
    "text": '"{0}"',
    "table": "",
    "all": "",
    "more_than": "{0} is more than {1:limit}",
    "less_than": "{0} is less than {1:limit}",
    "at_least": "{0} is at least {1}",
    "at_most": "{0} is at most {1}",
    "equal_to": "{0} is {1}",
    "in_range": "{0} is between {1} and {2}",
    "with_text": "{0} is text that contains {1}",
    "starting": "{0} is text that starts with {1}",
    "ending": "{0} is text that ends with {1}",
    "blank": "{0} is blank",
    "filled": "{0} is filled in",
    "same": "{0} is the same as in the {1:rows}",
    "via": "{0} is one of the {1:rows}",
    "and": "{0:and}{1}",
    "or": "either {0:test} or {1:test}",
    "not": "it is false that {0:test}",
    "none": "there are no {0:rows}",
    "both": "there are both {0:rows} and {1:rows}",
    "largest": "{1:then}{0} is the largest",
    "smallest": "{1:then}{0} is the smallest",
    "first": "{0:then}it is the first",
    "last": "{0:then}it is the last",
    "topmost": "{0:then}it is the first in the file",
    "bottommost": "{0:then}it is the last in the file",
    "top": "{1:test} (the top {0})",
    "nth": "{1:test} (number {0})",
    "within": "{1}, within each {0:bare}",
    "next": "it comes just after the {0:rows}",
    "previous": "it comes just before the {0:rows}",
    "after": "it comes after the {0:rows}",
    "before": "it comes before the {0:rows}",
    "between": "it comes between the {0:rows} and the {1:rows}",
    "streak": "it is in the longest run of {0:rows}",
    "also": "{0} and {1}",
    "linked": "{1} of {0:the}",
    "plus": "({0} plus {1})",
    "minus": "({0} minus {1})",
    "times": "{0} times {1}",
    "divided": "({0} divided by {1})",
    "values": "{0:the}{1:where}",
    "amount": "{0:the}{1:where}",
    "whole_rows": "all columns of the {0:rows}",
    "per": "{1}, for each {0:bare}{2:where}",
    "commonest": "the most common {0:bare}{1:where}",
    "rarest": "the least common {0:bare}{1:where}",
    "header_of_largest": "the column with the largest number{0:where}",
    "header_of_smallest": "the column with the smallest number{0:where}",
    "with_statistic": "{0}; with that number too",
    "ascending": "{0}; in ascending order of {1}",
    "descending": "{0}; in descending order of {1}",
    "in_order": "{0}; in ascending order",
    "in_reverse": "{0}; in descending order",
    "count": "the number of {0:rows}",
    "distinct": "the number of different {0:bare}{1:where}",
    "sum": "the sum of {0}{1:where}",
    "average": "the average of {0}{1:where}",
    "median": "the median of {0}{1:where}",
    "maximum": "the maximum of {0}{1:where}",
    "minimum": "the minimum of {0}{1:where}",
    "spread": "the range of {0}{1:where}",
    "difference": "the difference in {0} between the {1:rows} and the {2:rows}",
    "count_difference": "the difference in number between the {0:rows} and the {1:rows}",
    "beside": "{0} and {1}",
    "ratio": "({0}) divided by ({1})",
    "excess": "({0}) minus ({1})",
    "share": "the share of {0} that the {1:rows} have",
    "change": "the change in {0}, from the {1:rows} to the {2:rows}",
    "growth": "the growth of {0}, from the {1:rows} to the {2:rows}",
    "share_of_total": "the share of the total of {0}",
    "growth_on_previous": "the growth of {0} on the group before",
    "percent": "{0}, as a percentage",
    "even_none": "{0}, even if it is 0",
    "exists": "whether there are any {0:rows}",
    "every": "whether, in all {0:rows}, {1:test}",
    "exceeds": "whether {0:the} of the {1:rows} is more than {2:limit}",
    "outnumbers": "whether there are more {0:rows} than {1:rows}",
}
_TABLE = re.compile("\0(.)(.*?)\0", re.DOTALL)
"""Marks a table's name, for its rows (r) or before its column (c). No name holds a NUL."""


@dataclass(frozen=True)
class _Said:
    text: str
    is_rows: bool = False
    noun: str = ""
    """For rows, the table that was named."""
    denial: str = ""
    """The opposite test, where that only takes a "not"."""

    def __format__(self, form: str) -> str:
        text, noun = self.text, self.noun
        rows = (noun or "rows") + f" where {text}" * bool(text) if self.is_rows else text
        forms = {
            "": text,
            "the": "the " + text.removeprefix("the "),
            "bare": text.removeprefix("the "),
            "rows": rows,
            "limit": f"that of the {rows}" if self.is_rows else text,
            "test": text or (f"there are {noun}" if noun else "any row will do"),
            "where": f", among {rows}" if noun else f", where {text}" * bool(text),
            "and": f"{text} and " * bool(text),
            "then": f"{text} and, of those, " * bool(text),
        }
        return forms[form]


def reading_of(steps: Sequence[Step], data: Tables) -> str:
    said: list[_Said] = []
    for _ in steps:
        said.append(_said(steps, said, data))
    sentence = _with_tables(said[-1].text)
    return f"{sentence[:1].upper()}{sentence[1:]}."


def _said(steps: Sequence[Step], said: Sequence[_Said], data: Tables) -> _Said:
    """Say the first step that has not been said."""
    step = steps[len(said)]
    arguments = [said[at] for at in step.arguments]
    name, bracket, detail = step.module.name.partition("[")
    if name not in _PHRASES:  # It was added to the language.
        listed = " and ".join(f"{argument:rows}" for argument in arguments)
        text = step.module.name.replace("_", " ") + f" of {listed}" * bool(listed)
        return _Said(text, isinstance(step.value, Rows))
    phrase, noun = _PHRASES[name], ""
    if bracket:
        choice = read_choice(bracket + detail)
        arguments = _parts(name, choice if isinstance(choice, tuple) else (choice,), data)
        noun = f"\0r{choice}\0" if name == "table" else ""
    if name == "not" and arguments[0].denial:
        phrase, arguments = "{0}", [_Said(arguments[0].denial, True, arguments[0].noun)]
    if name == "exists" and steps[step.arguments[0]].value.choice.tests_a_statistic:
        phrase = "whether {0}"
    if name in ("first", "last") and (ranking := step.value.choice.ranking) and ranking.key.column:
        phrase += " by {1}"
        arguments = [*arguments, _Said(_column(ranking.key.table, ranking.key.column, data))]
    if not isinstance(step.value, Rows):
        return _Said(phrase.format(*arguments))
    kept = (part.noun for at, part in enumerate(arguments) if not re.search(f"{at}:(r|l)", phrase))
    denial = phrase.replace(" is ", " is not ", 1) if phrase.startswith("{0} is ") else ""
    text = phrase.format(*arguments).removesuffix(" and ")
    return _Said(text, True, noun or next(filter(None, kept), ""), denial.format(*arguments))


def _parts(name: str, choice: tuple[object, ...], data: Tables) -> list[_Said]:
    parts = [*map(str, choice)]
    if name in ("during", "date"):
        parts[-1] = "in " * (name == "during") + in_words(parts[-1])
    if name == "where":
        codes = data.database.glossary.codes.get(data.field(parts[0])[:2], {})
        parts[1] += f" ({codes[parts[1]]})" if parts[1] in codes else ""
    for at in range((name in _OF_A_COLUMN) + (name == "gaps")):
        parts[at] = _column(*data.field(parts[at])[:2], data)
    return [*map(_Said, parts)]


def _column(table: str, column: str, data: Tables) -> str:
    return f"\0c{table}\0" * (len(data.tables) > 1) + _plain(column)


def _plain(name: str) -> str:
    return " ".join(WORD_BREAK.sub(" ", name).replace("_", " ").split())


def _with_tables(text: str) -> str:
    """A column's table is named only where it is not the last that was."""
    last = ""

    def named(found: re.Match[str]) -> str:
        nonlocal last
        is_new, last = found[2] != last, found[2]
        name = _plain(last)
        return name if found[1] == "r" else f"{name}'{'s' * (name[-1:] != 's')} " * is_new

    return _TABLE.sub(named, text)
