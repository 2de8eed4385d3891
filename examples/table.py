"""A language of questions about a CSV table. Try: progsmith demo table.py"""

import json
import random
from typing import NewType

import progsmith

Table, Rows, Column = NewType("Table", tuple), NewType("Rows", list), NewType("Column", str)
language = progsmith.Language("table", input=Table, answers=[int, float])


@language.module
def everything(table: Table) -> Rows:
    return list(table)


@language.module(each=lambda table: [c for r in table for c in r.items() if type(c[1]) is str])
def where(rows: Rows, *, cell) -> Rows:
    return [row for row in rows if cell in row.items()]


@language.module(each=lambda table: [k for k, v in table[0].items() if type(v) is float])
def column(*, name) -> Column:
    return name


@language.module
def count(rows: Rows) -> int:
    return len(rows)


@language.module
def total(name: Column, rows: Rows) -> float:
    return sum(row[name] or 0 for row in rows)


@language.generator
def sales(folder, size, seed):
    pick, towns, goods = random.Random(seed).choice, ["Lima", "Oslo", "Pune"], ["tea", "rye", "oil"]
    rows = [(pick(towns), pick(goods), pick(range(1, 99)), pick(range(9))) for _ in range(70)]
    lines = [",".join(map(str, row)) for row in [("town", "good", "price", "weight"), *rows]]
    (folder / "sales.csv").write_text("\n".join(lines))
    with (folder / "questions.jsonl").open("w") as file:
        for _ in range(size):
            town, good, at = pick([*towns, ""]), pick([*goods, ""]), pick([0, 2, 3])
            found = [row[at] if at else 1 for row in rows if town in row[0] and good in row[1]]
            ask = pick(["Count", "How many"] if not at else ["Total", "Add up the", "What is the"])
            text = f"{ask} {['sales', '', 'price', 'weight'][at]} {good and 'of'} {good} {town}?"
            print(json.dumps({"question": text, "answer": sum(found)}), file=file)
