"""The TOML file beside the data, in which a user adds links, names, codes and measures."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot import exp

from progsmith.common.errors import InputError, suggest
from progsmith.common.files import read_text, read_toml, replace_text
from progsmith.common.settings import flatten
from progsmith.data.databases.database import Database, Field, Formula, Glossary, Link
from progsmith.data.databases.links import declared_links

_SECTIONS = ("links", "names", "codes", "measures")
_OPERATORS = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_SIGNS = str.maketrans("\N{MULTIPLICATION SIGN}\N{DIVISION SIGN}\N{MINUS SIGN}\N{EN DASH}", "*/--")
_MOST_TERMS = 100

Term = Formula | Field | float


def with_glossary(database: Database, file: Path, is_forgiving: bool = False) -> Database:
    """A link of the user's takes the place of any other from the same columns.

    If it `is_forgiving`, an entry that does not fit the data is left out, with a note.
    """
    content, reader, faults = read_toml(file), _Reader(database), dict[tuple[str, str], str]()
    for section, entries in content.items():
        if section not in _SECTIONS:
            raise InputError(f"{file}: Unknown section '{section}'. {suggest(section, _SECTIONS)}")
        if not isinstance(entries, dict):
            raise InputError(f"{file}: write '{section}' as a section: [{section}]")
    reader.formulas = flatten(content.get("measures", {}))
    for section in _SECTIONS:
        entries = content.get(section, {})
        for name, value in _code_lists(entries) if section == "codes" else flatten(entries).items():
            try:
                getattr(reader, f"add_{section}")(name, value)
            except InputError as error:
                if not is_forgiving:
                    raise InputError(f"{file}, [{section}] {name}: {error}") from None
                faults[section, name] = str(error)
    notes = [f"{file.name}, [{section}] {name}: {why}" for (section, name), why in faults.items()]
    glossary = Glossary(reader.names, reader.codes, reader.measures, faults)
    return replace(database, links=reader.links, glossary=glossary, notes=[*database.notes, *notes])


def add_name(database: Database, file: Path, name: str, meaning: str) -> str:
    """Give a table or a column another name, and return its own. The file's comments stay."""
    import tomlkit

    reader = _Reader(database)
    table, column = reader.add_names(meaning, name)
    path = [table, column] if column and len(database.tables) > 1 else [column or table]
    document: Any = tomlkit.parse(read_text(file) if file.exists() else "")
    names = document.setdefault("names", tomlkit.table())
    is_nested = path[1:] and isinstance(names.get(table), dict)
    holder, key = (names[table], column) if is_nested else (names, ".".join(path))
    known = holder.get(key, [])
    holder[key] = [*dict.fromkeys([*([known] if isinstance(known, str) else known), name])]
    replace_text(file, tomlkit.dumps(document))
    return ".".join(path)


def _code_lists(entries: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML nests `[codes.orders.status]`, and does not nest `[codes."orders.status"]`."""
    for name, value in entries.items():
        if isinstance(value, dict) and any(isinstance(inner, dict) for inner in value.values()):
            yield from _code_lists(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


class _Reader:
    def __init__(self, database: Database) -> None:
        self._database, self.links = database, [*database.links]
        self.names = {thing: [*names] for thing, names in database.glossary.names.items()}
        self.codes = {**database.glossary.codes}
        self.measures: dict[str, Formula | Field] = {}
        self.formulas: dict[str, Any] = {}
        self._tables = {name.casefold(): name for name in database.tables}
        self._columns: dict[str, list[tuple[str, str]]] = {}
        for table in database.tables.values():
            for column in table.columns:
                for name in column, f"{table.name}.{column}":
                    self._columns.setdefault(name.casefold(), []).append((table.name, column))

    def add_links(self, name: str, value: Any) -> None:
        if not isinstance(value, str):
            raise InputError('expected the column that it refers to, such as "customers.id"')
        (table, columns), (target, keys) = self._columns_of_one(name), self._columns_of_one(value)
        link, database = Link(table, columns, target, keys), self._database
        if not (found := declared_links(database.tables, [link], database.is_whole)):
            raise InputError("a link is to as many other columns as it is from")
        kept = (o for o in self.links if o[:2] != link[:2] and o[:4] != (*link[2:4], *link[:2]))
        self.links = [*kept, *found]

    def add_names(self, name: str, value: Any) -> tuple[str, str]:
        others = value if isinstance(value, list) else [value]
        if not all(isinstance(other, str) and other.strip() for other in others):
            raise InputError('expected other names, such as ["client", "buyer"]')
        table = self._tables.get(name.casefold())
        place = (table, "") if table else self._column(name, *self._database.tables)
        self.names.setdefault(place, []).extend(others)
        return place

    def add_codes(self, name: str, value: Any) -> None:
        if not isinstance(value, dict) or not all(isinstance(v, str) for v in value.values()):
            raise InputError('expected what each code means, such as { S = "shipped" }')
        table, column = self._column(name)
        spelt = {
            text.casefold(): text for text in self._database.tables[table].columns[column].texts
        }
        held = {*spelt.values()}
        self.codes[table, column] = {
            code if code in held else spelt.get(code.casefold(), str(code)): meaning
            for code, meaning in value.items()
        }

    def add_measures(self, name: str, _: Any) -> None:
        self._terms, self._used = 0, list[str]()
        measure = self._measure(name, ())
        if not self._used or isinstance(measure, float):
            raise InputError("a measure needs a column")
        reached, pairs = {self._used[0]}, [{link.table, link.target} for link in self.links]
        while more := {end for pair in pairs if reached & pair for end in pair} - reached:
            reached |= more
        if apart := [table for table in self._used if table not in reached]:
            raise InputError(f"nothing links '{apart[0]}' to '{self._used[0]}'. Add it to [links].")
        self.measures[name] = measure

    def _measure(self, name: str, within: tuple[str, ...]) -> Term:
        if name in within:
            raise InputError(f"'{name}' is defined by way of itself")
        if not isinstance(text := self.formulas[name], str):
            raise InputError('expected a formula in quotes, such as "quantity * price"')
        try:
            formula = sqlglot.parse_one(text.translate(_SIGNS), "sqlite")
        except (sqlglot.errors.SqlglotError, RecursionError):
            advice = "Put a name with spaces in double quotes, or in [brackets]."
            raise InputError(f"'{text}' is not a formula. {advice}") from None
        return self._term(formula, (*within, name))

    def _term(self, node: Any, within: tuple[str, ...]) -> Term:
        self._terms += 1
        if self._terms > _MOST_TERMS:
            raise InputError(f"the formula has more than the limit of {_MOST_TERMS} terms")
        if isinstance(node, exp.Paren):
            return self._term(node.this, within)
        if isinstance(node, exp.Neg):
            return Formula("-", 0.0, self._term(node.this, within))
        if operator := _OPERATORS.get(type(node)):
            return Formula(operator, self._term(node.left, within), self._term(node.right, within))
        if isinstance(node, exp.Literal) and node.is_number:
            return float(node.name)
        if not isinstance(node, exp.Column):
            raise InputError(
                f"'{node.sql()}': a measure has only columns, measures, numbers and + - * /. Put a "
                "name with spaces in double quotes, or in [brackets]."
            )
        name = ".".join(part.name for part in node.parts)
        measure = next((m for m in self.formulas if m.casefold() == name.casefold()), None)
        if measure and not (measure in within and name.casefold() in self._columns):
            return self._measure(measure, within)
        table, column = self._column(name, *self.formulas)
        cells = self._database.tables[table].columns[column]
        if cells.cells and cells.quantities("numbers") is None:
            raise InputError(f"'{table}.{column}' holds no numbers")
        self._used.append(table)
        return Field(table, column, "numbers")

    def _columns_of_one(self, names: str) -> tuple[str, tuple[str, ...]]:
        listed = [names] if names.casefold() in self._columns else names.split(",")
        tables, columns = zip(*(self._column(name.strip()) for name in listed), strict=True)
        if len({*tables}) > 1:
            raise InputError(f"'{names}' are not of one table")
        return tables[0], columns

    def _column(self, name: str, *also_known: str) -> tuple[str, str]:
        found = self._columns.get(name.casefold(), [])
        if not found:
            places = (place for alike in self._columns.values() for place in alike)
            known = {".".join(place) if "." in name else place[1] for place in places}
            raise InputError(f"no column is named '{name}'. {suggest(name, [*known, *also_known])}")
        if found[1:]:
            raise InputError(f"which '{name}'? Write {' or '.join(map('.'.join, found[:5]))}.")
        return found[0]
