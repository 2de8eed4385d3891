"""Sample tables, databases and questions. The answers are worked out here, without the modules."""

import csv
import json
import random
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

_QUESTIONS_PER_TABLE, _TABLES_PER_DATABASE = 12, 3


class Subject(NamedTuple):
    """A kind of table, whose columns are names, groups, two amounts and years."""

    headers: tuple[str, str, str, str, str]
    things: str
    names: str
    groups: str
    largest: tuple[int, int]
    spelling: str
    """Of the first amount."""


_SUBJECTS = [
    Subject(
        ("Player", "Club", "Minutes", "Goals", "Joined"),
        "players",
        "Ada Okafor,Bo Lindqvist,Chen Wei,Dara Quinn,Eli Navarro,Femi Adeyemi,Gita Rao,Hugo Blanc,"
        "Inés Duarte,Jun Sato,Kofi Mensah,Lena Vogel,Mateo Ruiz,Noor Haddad",
        "Harbour City,Northgate,Redfield Rovers,Valley United",
        (3400, 40),
        "{:,}",
    ),
    Subject(
        ("Product", "Supplier", "Price", "Stock", "Launched"),
        "products",
        "Desk lamp,Kettle,Toaster,Bookcase,Armchair,Blender,Mirror,Doormat,Wall clock,Frying pan,"
        "Teapot,Radio,Ladder,Cushion",
        "Alder & Sons,Brightware,Corvo,Dunmore",
        (400, 90),
        "${}",
    ),
    Subject(
        ("Town", "Region", "Population", "Schools", "Founded"),
        "towns",
        "Ashby,Brennick,Calder Bay,Dunholt,Eastmere,Fallow,Glenarth,Highmoor,Ivybrook,Kestrel,"
        "Larkhill,Marlow Cross,Netherby,Oakhaven",
        "Coast,Highlands,Lakes,Plains",
        (90_000, 45),
        "{:,}",
    ),
    Subject(
        ("Film", "Genre", "Length", "Awards", "Released"),
        "films",
        "Paper Moons,Cold Harbour,Salt Road,Glass Orchard,Night Ferry,Quiet Engine,Amber Sky,"
        "Winter Guest,Iron Meadow,Silent Tide,Copper Crown,Lantern Street,Wild Thyme,Blue Hour",
        "Comedy,Drama,Thriller,Western",
        (190, 30),
        "{} min",
    ),
    Subject(
        ("Ship", "Port", "Tonnage", "Crew", "Built"),
        "ships",
        "Albatross,Borealis,Calypso,Dauntless,Endeavour,Fulmar,Gannet,Halcyon,Intrepid,Juniper,"
        "Kittiwake,Lodestar,Meridian,Nautilus",
        "Bergen,Cádiz,Durban,Osaka",
        (60_000, 80),
        "{}",
    ),
]


class Record(NamedTuple):
    name: str
    group: str
    amounts: tuple[int, int]
    year: int


def generate(folder: Path, size: int, seed: int) -> None:
    rng = random.Random(seed)
    (folder / "inputs").mkdir(exist_ok=True)
    with (folder / "questions.jsonl").open("w", encoding="utf-8") as file:
        for number, done in enumerate(range(0, size, _QUESTIONS_PER_TABLE)):
            subject = _SUBJECTS[number % len(_SUBJECTS)]
            name, records = f"{subject.things}-{number + 1}", _records(subject, rng)
            if is_file := number % (_TABLES_PER_DATABASE + 1) < _TABLES_PER_DATABASE:
                _write_table(folder / "inputs" / f"{name}.csv", subject, records, rng)
            else:
                _write_database(folder / "inputs" / f"{name}.sqlite", subject, records)
            count = min(_QUESTIONS_PER_TABLE, size - done)
            for question, answer in rng.sample(
                [*_questions(subject, records, is_file, rng)], count
            ):
                row = {"question": question, "input": name, "answer": answer}
                row |= {"ordered": True} if isinstance(answer, tuple) else {}
                print(json.dumps(row, ensure_ascii=False), file=file)


def _records(subject: Subject, rng: random.Random) -> list[Record]:
    count = rng.randint(7, 12)
    names = rng.sample(subject.names.split(","), count)
    groups = rng.choices(subject.groups.split(","), k=count)
    first, second = (rng.sample(range(most // 3, most), count) for most in subject.largest)
    years = rng.sample(range(1985, 2024), count)
    amounts = zip(first, second, strict=True)
    return [*map(Record, names, groups, amounts, years)]


def _write_table(path: Path, subject: Subject, records: list[Record], rng: random.Random) -> None:
    rows: list[list[Any]] = [
        [name, group, subject.spelling.format(first), second, year]
        for name, group, (first, second), year in records
    ]
    if rng.random() < 0.25:
        first, second = (sum(record.amounts[at] for record in records) for at in range(2))
        rows.append(["Total", "", subject.spelling.format(first), second, ""])
    order = [0, *rng.sample(range(1, 5), 4)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([row[at] for at in order] for row in [subject.headers, *rows])


def _write_database(path: Path, subject: Subject, records: list[Record]) -> None:
    """The groups have a table of their own."""
    thing, grouping, first, second, dated = map(str.lower, subject.headers)
    ids = {group: at for at, group in enumerate(subject.groups.split(","), 1)}
    rows = [(r.name, ids[r.group], *r.amounts, r.year) for r in records]
    columns = f"{thing} TEXT, {grouping}_id REFERENCES {grouping}s, {first}, {second}, {dated}"
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"CREATE TABLE {grouping}s ({grouping} TEXT, id INTEGER PRIMARY KEY)")
        connection.execute(f"CREATE TABLE {subject.things} ({columns})")
        used = [(group, ids[group]) for group in sorted({record.group for record in records})]
        connection.executemany(f"INSERT INTO {grouping}s VALUES (?, ?)", used)
        connection.executemany(f"INSERT INTO {subject.things} VALUES (?, ?, ?, ?, ?)", rows)


def _questions(
    subject: Subject, records: list[Record], is_file: bool, rng: random.Random
) -> Iterator[tuple[str, Any]]:
    """Yield one question of each kind, in one of its wordings."""
    thing, grouping, *measures, dated = map(str.lower, subject.headers)
    which, at = rng.randrange(2), rng.randrange(1, len(records) - 1)
    amounts = {record.name: record.amounts[which] for record in records}
    one, other = records[at], rng.choice(records[:at] + records[at + 1 :])
    limit = rng.randrange(min(amounts.values()), max(amounts.values())) + 1
    members = [record.name for record in records if record.group == one.group]
    tally = Counter(record.group for record in records)
    words = {"thing": thing, "things": subject.things, "grouping": grouping, "dated": dated}
    words |= {"measure": measures[which], "one": one.name, "other": other.name}
    words |= {"group": one.group, "limit": str(limit), "year": str(one.year)}
    answers: dict[str, Any] = {
        "What is the {measure} of {one}?|Give the {measure} for {one}.": amounts[one.name],
        "Which {grouping} does {one} have?|What is the {grouping} of {one}?": one.group,
        "Which {thing} has the highest {measure}?|Name the {thing} with the most {measure}.": (
            max(amounts, key=amounts.__getitem__)
        ),
        "Which {thing} has the lowest {measure}?|What {thing} has the least {measure}?": (
            min(amounts, key=amounts.__getitem__)
        ),
        "How many {things} have the {grouping} {group}?|Count the {group} {things}.": len(members),
        "Which {things} have the {grouping} {group}?|List the {group} {things}.": members,
        "How many {things} are listed?|What is the number of {things}?": len(records),
        "What is the total {measure} for {group}?|Sum the {measure} of the {group} {things}.": (
            sum(amounts[name] for name in members)
        ),
        "How many {things} have {measure} of at least {limit}?"
        "|Count the {things} with {limit} or more {measure}.": (
            sum(amount >= limit for amount in amounts.values())
        ),
        "How many {things} have {measure} under {limit}?"
        "|Count the {things} with less than {limit} {measure}.": (
            sum(amount < limit for amount in amounts.values())
        ),
        "What is the difference in {measure} between {one} and {other}?"
        "|How far apart are {one} and {other} in {measure}?": (
            abs(amounts[one.name] - amounts[other.name])
        ),
        "Which has more {measure}, {one} or {other}?|Is {one} or {other} higher in {measure}?": (
            max(one.name, other.name, key=amounts.__getitem__)
        ),
        "What is the total {measure} for each {grouping}?|Sum the {measure} by {grouping}.": [
            [group, sum(amounts[r.name] for r in records if r.group == group)] for group in tally
        ],
        "How many {things} does each {grouping} have?|Count the {things} by {grouping}.": [
            [*pair] for pair in tally.items()
        ],
        "Which 3 {things} have the highest {measure}?|List the top 3 {things} by {measure}.": (
            tuple(sorted(amounts, key=amounts.__getitem__, reverse=True)[:3])
        ),
        "Which {thing} {dated} in {year}?|Name the {thing} from {year}.": one.name,
        "How many different {grouping} names are there?|Count the distinct {grouping} names.": (
            len(tally)
        ),
        "Which {group} {thing} has the highest {measure}?"
        "|In {group}, which {thing} has the most {measure}?": max(members, key=amounts.__getitem__),
    }
    if is_file:
        answers |= {
            "Which {thing} comes after {one}?|What is listed below {one}?": records[at + 1].name,
            "Which {thing} comes before {one}?|What is listed above {one}?": records[at - 1].name,
            "Which {thing} is listed first?|What is the {thing} at the top?": records[0].name,
        }
    if len(commonest := [group for group in tally if tally[group] == max(tally.values())]) == 1:
        answers["Which {grouping} appears most often?|What is the commonest {grouping}?"] = (
            commonest
        )
    for wordings, answer in answers.items():
        is_single = isinstance(answer, list) and len(answer) == 1 and isinstance(answer[0], str)
        yield rng.choice(wordings.split("|")).format(**words), answer[0] if is_single else answer
