"""Fill a wording's slots from one input. Each slot has words, and its part of the program."""

import calendar
import datetime
import json
import random
import re
from functools import cached_property

from pretraining.sheets import Made, Sheet
from progsmith.data.answers import plain
from progsmith.data.numerals import WORDS
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.tables.linking.index import Entry
from progsmith.languages.tables.linking.terms import spoken
from progsmith.languages.tables.tables import Tables

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SPELT = {number: word for word, number in reversed(WORDS.items())}
_COMPARISONS = {
    "more_than": "[more than|over|above|greater than|higher than|larger than|exceeding|>]",
    "less_than": "[less than|under|below|lower than|smaller than|<]",
    "at_least": "[at least|no less than|greater than or equal to]",
    "at_most": "[at most|no more than|up to]",
}
_FUNCTIONS = {
    "sum": "[total|total|total|sum of|overall|combined]",
    "average": "[average|average|mean|avg]",
    "median": "median",
    "maximum": "[maximum|highest|largest|max|biggest]",
    "minimum": "[minimum|lowest|smallest|min]",
}
_RANKINGS = {
    "largest": ["[highest|largest|greatest|biggest]", "most", "[top|top|best]", "most"],
    "smallest": ["[lowest|smallest]", "least", "[bottom|bottom|worst]", "[fewest|least]"],
}
_PERIODS = {"year": "[yearly|annual]", "quarter": "quarterly", "month": "monthly"}


class Part(str):
    """As text, it is its words. Its other attributes are other forms of them."""

    def __new__(cls, words: str, code: str = "", **forms: str) -> "Part":
        part = super().__new__(cls, words)
        vars(part).update(forms, code=code)
        return part


def chosen(text: str, rng: random.Random) -> str:
    return _CHOICE.sub(lambda found: rng.choice(found[1].split("|")), text)


def leaf(name: str, *choice) -> str:
    return name + json.dumps(choice, ensure_ascii=False)


def plural(word: str) -> str:
    if word.endswith("s"):
        return word + "es" * word.endswith(("ss", "us"))
    return re.sub(r"(?<=[^aeiou])y$", "ie", word) + "e" * word.endswith(("ch", "x")) + "s"


class Columns:
    """Those of one table, and of the tables that it points to, by what they can be asked."""

    def __init__(self, data: Tables, table: str, sheet: Sheet | None) -> None:
        self.data, self.table, self.sheet = data, table, sheet
        self.by_kind: dict[str, list[tuple[Entry, list[str]]]] = {}
        for entry in data.index.entries.values():
            if entry.table.name == table or entry.table.name in data.index.parents[table]:
                made = sheet.columns.get(entry.label) if sheet else self._guessed(entry)
                if made:
                    self.by_kind.setdefault(made.kind, []).append((entry, made.names))

    def _guessed(self, entry: Entry) -> Made | None:
        column, is_own = entry.column, entry.table.name == self.table
        name = entry.owner if entry.name == "name" and not is_own else entry.name
        if entry.is_pointer or len(column.cells) < 2 or not re.fullmatch(r"[a-z ]{3,30}", name):
            return None
        if column.kind == "number":
            profile = entry.parts.get("numbers", {})
            is_key = entry.column.name in entry.table.key
            if not is_own or is_key or profile.get("counts up") or "id" in name.split():
                return None
            return Made("year" if profile.get("years") else "level", [name])
        if column.kind == "date":
            return Made("date", [name]) if is_own else None
        if max(map(len, column.texts)) > 30 or "numbers" in entry.parts:
            return None
        if not is_own or len(column.cells) <= 0.6 * len(column.codes):
            return Made("category", [name])
        return Made("name", [name]) if entry is self.data.index.subjects.get(self.table) else None


class Slots:
    """Those of one question. One that the input cannot fill raises `Undefined`."""

    def __init__(self, columns: Columns, library: Library, rng: random.Random) -> None:
        self._columns, self._library, self._rng = columns, library, rng
        self._taken: set[Entry] = set()

    def __getitem__(self, slot: str) -> Part:
        return getattr(self, "condition" if slot == "if" else slot)

    def run(self, program: str):
        return plain(self._library.run(self._library.parse_trusted(program), self._columns.data))

    def _part(self, words: str, code: str = "", **forms: str) -> Part:
        forms = {name: chosen(text, self._rng) for name, text in forms.items()}
        return Part(chosen(words, self._rng), code, **forms)

    # Columns

    def _column(self, module: str, *kinds: str, called: str = "") -> Part:
        found = [pair for kind in kinds for pair in self._columns.by_kind.get(kind, [])]
        found = [p for p in found if p[0] not in self._taken and called in ("", *p[1])]
        if not found:
            raise Undefined("no such column")
        (entry, names), rng = self._rng.choice(found), self._rng
        self._taken |= {entry} if "date" not in kinds else set()
        words = names[0] if rng.random() < 0.75 else rng.choice(names)
        if words == entry.name and rng.random() < 0.15:
            words = rng.choice(["{}", "{}", "'{}'"]).format(entry.column.name)
        code, many = leaf(module, entry.label), plural(words) if words[-1].isalpha() else words
        return Part(words, code, plural=many, entry=entry)

    @cached_property
    def amount(self) -> Part:
        return self._column("numbers", "amount" if self._columns.sheet else "level")

    @cached_property
    def amount2(self) -> Part:
        return Slots.amount.func(self)

    @cached_property
    def measure(self) -> Part:
        return self._column("numbers", "amount", "level")

    @cached_property
    def quantity(self) -> Part:
        if any("revenue" in names for _, names in self._columns.by_kind.get("amount", [])):
            raise Undefined("that word names a column")
        return self._column("numbers", "amount", called="quantity")

    @cached_property
    def price(self) -> Part:
        return self._column("numbers", "level", called="price")

    @cached_property
    def cat(self) -> Part:
        return self._column("column", "category")

    @cached_property
    def key(self) -> Part:
        kinds = ["category"] if self._rng.random() < 0.8 else ["level", "amount", "year"]
        return self._column("column", *kinds)

    @cached_property
    def label(self) -> Part:
        return self._column("column", "name", "id")

    @cached_property
    def other(self) -> Part:
        return self._column("column", "category", "level", "amount", "year", "id", "name")

    @cached_property
    def other2(self) -> Part:
        return Slots.other.func(self)

    @cached_property
    def measure2(self) -> Part:
        return Slots.measure.func(self)

    @cached_property
    def date(self) -> Part:
        return self._column("column", "date")

    @cached_property
    def period(self) -> Part:
        unit = self._rng.choice(["year", "quarter", "month", "month"])
        code = leaf(f"{unit}s", self.date.entry.label)
        return self._part(unit, code, plural=f"{unit}s", adverb=_PERIODS[unit])

    @cached_property
    def group(self) -> Part:
        draw = self._rng.random()
        if draw < 0.25 and "date" in self._columns.by_kind:
            return self.period
        return self._column("column", "category", *["year"] * (draw < 0.5))

    @cached_property
    def group2(self) -> Part:
        return Slots.group.func(self)

    # Rows

    @cached_property
    def things(self) -> str:
        columns, vague = self._columns, chosen("[rows|records|entries]", self._rng)
        if columns.sheet:
            return columns.sheet.things if self._rng.random() < 0.8 else vague
        return plural(spoken(columns.table)) if len(columns.data.tables) > 1 else vague

    @cached_property
    def thing(self) -> str:
        return re.sub(r"(?<=ch)es$|s$", "", re.sub("ies$", "y", self.things))

    @cached_property
    def table(self) -> Part:
        is_alone = len(self._columns.data.tables) == 1
        return Part("", "all" if is_alone else leaf("table", self._columns.table))

    def _of_table(self, rows: Part) -> Part:
        codes = [code for code in (self.table.code, rows.code) if code != "all"] or ["all"]
        return Part("", f"and({', '.join(codes)})" if codes[1:] else codes[0])

    @cached_property
    def rows(self) -> Part:
        return self._of_table(self.condition)

    @cached_property
    def tested(self) -> Part:
        return self._of_table(self.test)

    def _cells(self, column: Part) -> list[Part]:
        entry = column.entry
        pairs = zip(entry.column.texts, entry.column.is_blank, strict=True)
        texts = [text for text, is_blank in pairs if not is_blank and not re.search("[][{}]", text)]
        if len(texts) < 2:
            raise Undefined("too few cells")
        quotes = self._rng.choice(["{}"] * 6 + ["'{}'", '"{}"'])
        return [
            Part(quotes.format(text), leaf("where", entry.label, text))
            for text in self._rng.sample(texts, 2)
        ]

    @cached_property
    def _values(self) -> list[Part]:
        return self._cells(self._column("column", "category"))

    value = property(lambda self: self._values[0])
    value2 = property(lambda self: self._values[1])

    @cached_property
    def one(self) -> Part:
        return self._cells(self.label)[0]

    # Tests of rows

    def _test(self, code: str, after_a_noun: str, as_a_verb: str) -> Part:
        verb = chosen(as_a_verb, self._rng)
        return self._part(after_a_noun, code, plain=verb, verb=re.sub("^be ", "are ", verb))

    def _of_a_category(self) -> Part:
        name = self._column("column", "category")
        (one, two), draw = self._cells(name), self._rng.random()
        if draw < 0.08:
            words = f"[excluding {one}|other than {one}|outside {one}|where {name} is not {one}]"
            verb = f"[be not in {one}|have a {name} other than {one}]"
            return self._test(f"not({one.code})", words, verb)
        if draw < 0.16:
            words = f"[for {one} and {two}|in {one} or {two}|with {name} {one} or {two}]"
            return self._test(f"or({one.code}, {two.code})", words, f"be [in|for] {one} or {two}")
        words = f"[for {one}|for {one}|in {one}|in {one}|from {one}|where {name} is {one}"
        words += f"|with {name} {one}|in the {one} {name}|for the {name} {one}]"
        verb = f"[be in {one}|be {one}|be from {one}|have {name} {one}|have {one} as their {name}]"
        return self._test(one.code, words, verb)

    def _of_a_number(self, place: float | None = None, operator: str = "") -> Part:
        name, rng = self._column("numbers", "amount", "level"), self._rng
        least, most = (self.run(f"{end}({name.code}, all)") for end in ("minimum", "maximum"))
        low, high = sorted(_rounded(rng.uniform(least, most)) for _ in range(2))
        draw = 1 if operator else rng.random()
        if draw < 0.1:
            code = f"in_range({name.code}, {leaf('number', low)}, {leaf('number', high)})"
            said = f"{name} between {low} and {high}"
        elif draw < 0.17:
            cell = rng.choice(name.entry.column.texts)
            if not cell.isdecimal():
                raise Undefined("not a whole number")
            code = f"equal_to({name.code}, {leaf('number', int(cell))})"
            said = f"{name} [of|of exactly|equal to] {cell}"
        elif draw < 0.22:
            code = f"blank({leaf('column', name.entry.label)})"
            said = f"[no|a missing|an empty] {name}"
        else:
            operator = operator or self.comparison()
            limit = low if place is None else _rounded(least + place * (most - least))
            code = f"{operator}({name.code}, {leaf('number', limit)})"
            words = chosen(_COMPARISONS[operator], rng)
            said = f"[a {name} of {words} {limit}|{name} {words} {limit}|{words} {limit} {name}]"
        return self._test(code, f"[with|with|that have] {said}", f"have {said}")

    def _of_a_flag(self) -> Part:
        name = self._column("column", "flag")
        yes, no = sorted(name.entry.column.texts, key=lambda text: text[0] not in "YtT1")
        word, is_on = spoken(name.strip("'")).removeprefix("has "), self._rng.random() < 0.7
        code, negation = leaf("where", name.entry.label, yes if is_on else no), "not " * (not is_on)
        if word.endswith(("ed", "ive", "ing", "ent", "able", "sold", "explicit")):
            return self._test(code, f"that [are|were] {negation}{word}", f"be {negation}{word}")
        said = f"{'a' if is_on else 'no'} {word}"
        return self._test(code, f"with {said}", f"have {said}")

    def _of_a_period(self) -> Part:
        period, draw = self._some_period(), self._rng.random()
        if draw < 0.75 or not period.limit:
            said = period if period.startswith(("last", "this")) else f"[in|in|during|for] {period}"
            return self._test(period.code, said, f"be from {period}")
        operator, word = self._rng.choice(
            [("at_least", "since"), ("less_than", "before"), ("more_than", "after")]
        )
        code = f"{operator}({period.times}, {period.limit})"
        return self._test(code, f"{word} {period}", f"be dated {word} {period}")

    def _some_period(self, unit: str = "") -> Part:
        rng = self._rng
        if "date" not in self._columns.by_kind:
            entry = self._year.entry
            year = rng.choice(entry.column.texts)
            if not year.isdecimal():
                raise Undefined("not a year")
            code, limit = leaf("where", entry.label, year), leaf("number", int(year))
            return Part(year, code, times=self._year.code, limit=limit, order=year)
        label = self.date.entry.label
        try:
            day = datetime.date.fromisoformat(rng.choice(self.date.entry.column.texts)[:10])
        except ValueError:
            raise Undefined("not a plain date") from None
        quarter, month = (day.month + 2) // 3, calendar.month_name[day.month]
        relative = chosen("[last year|last year|this year|last month|last quarter]", rng)
        words, written = {
            "year": (f"{day.year}", f"{day.year}"),
            "quarter": (f"[Q{quarter}|Q{quarter} of] {day.year}", f"{day.year}-Q{quarter}"),
            "month": (f"{month} {day.year}", f"{day:%Y-%m}"),
            "any year": (month, f"--{day:%m}"),
            "relative": (relative, relative),
        }[unit or chosen("[year|year|year|year|quarter|month|month|any year|relative]", rng)]
        limit = leaf("number", day.year) if written.isdecimal() else leaf("date", written)
        forms = {"times": leaf("dates", label), "limit": limit * written[0].isdecimal()}
        return Part(chosen(words, rng), leaf("during", label, written), order=written, **forms)

    @cached_property
    def _year(self) -> Part:
        return self._column("numbers", "year")

    @cached_property
    def _two_periods(self) -> list[Part]:
        unit = chosen("[year|year|year|quarter|month]", self._rng)
        return sorted((self._some_period(unit) for _ in range(2)), key=lambda part: part.order)

    start = property(lambda self: self._two_periods[0])
    finish = property(lambda self: self._two_periods[1])

    @cached_property
    def test(self) -> Part:
        has = self._columns.by_kind.keys()
        weights = (
            5 * ("category" in has),
            3,
            1.5 * ("flag" in has),
            4 * bool(has & {"date", "year"}),
        )
        kinds = self._of_a_category, self._of_a_number, self._of_a_flag, self._of_a_period
        return self._rng.choices(kinds, weights)[0]()

    @cached_property
    def test2(self) -> Part:
        return Slots.test.func(self)

    @cached_property
    def condition(self) -> Part:
        """No test, one or two."""
        draw = self._rng.random()
        if draw < 0.5:
            return Part("", "all")
        if draw < 0.9:
            return self.test
        return Part(f"{self.test} {self.test2}", f"and({self.test.code}, {self.test2.code})")

    @cached_property
    def rare(self) -> Part:
        """A test that perhaps no row meets."""
        if self._rng.random() < 0.35:
            return self.test2
        operator, place = self._rng.choice([("more_than", 1), ("more_than", 1), ("less_than", 0)])
        return self._of_a_number(place + self._rng.uniform(-0.1, 0.1), operator)

    @cached_property
    def usual(self) -> Part:
        """A test that perhaps every row meets."""
        if self._rng.random() < 0.25:
            return self.test2
        operator, place = self._rng.choice([("more_than", 0), ("at_least", 0), ("less_than", 1)])
        return self._of_a_number(place + self._rng.uniform(-0.05, 0.05), operator)

    # Statistics and rankings

    @cached_property
    def function(self) -> Part:
        name = chosen("[sum|average|average|maximum]", self._rng)
        return self._part("total" if name == "sum" else _FUNCTIONS[name], name)

    @cached_property
    def function2(self) -> Part:
        name = self._rng.choice([name for name in _FUNCTIONS if name != self.function.code])
        return self._part(_FUNCTIONS[name].replace("sum of", "sum"), name)

    def _statistic(self, rows: Part, counted: Part) -> Part:
        name = self._rng.choices([*_FUNCTIONS, "count"], [5, 4, 1, 1.5, 1, 1.5])[0]
        if name == "count":
            return self._part(f"[number|count] of {self.things}", f"count({counted.code})")
        column = self.amount if name == "sum" else self.measure
        words = chosen(_FUNCTIONS[name], self._rng)
        return Part(f"{words} {column}", f"{name}({column.code}, {rows.code})")

    @cached_property
    def stat(self) -> Part:
        found = self._statistic(Part("", "all"), self.table)
        return Slots.stat.func(self) if found.code.startswith("m") and self._is_lucky else found

    @property
    def _is_lucky(self) -> bool:
        return self._rng.random() < 0.7

    @cached_property
    def stat_if(self) -> Part:
        return self._statistic(self.condition, self.rows)

    def _near(self, value) -> Part:
        if isinstance(value, str):
            raise Undefined("not a number")
        limit = _rounded(value * self._rng.uniform(0.7, 1.3))
        return Part(f"{limit:,}" if self._rng.random() < 0.3 else str(limit), leaf("number", limit))

    @cached_property
    def limit(self) -> Part:
        return self._near(self.run(self.stat_if.code))

    @cached_property
    def count_limit(self) -> Part:
        return self._near(self.run(f"count({self.rows.code})") + 10)

    @cached_property
    def group_limit(self) -> Part:
        return self._near(self.run(f"average(per({self.cat.code}, {self.stat.code}, all), all)"))

    @cached_property
    def cut(self) -> Part:
        return self._near(self.run(f"average({self.measure.code}, all)"))

    @cached_property
    def cut2(self) -> Part:
        return Slots.cut.func(self)

    def comparison(self) -> str:
        return self._rng.choices([*_COMPARISONS], [6, 3, 1.5, 0.7])[0]

    @cached_property
    def more(self) -> Part:
        return self._part(_COMPARISONS[name := self.comparison()], name)

    @cached_property
    def more2(self) -> Part:
        return Slots.more.func(self)

    @cached_property
    def above(self) -> Part:
        if self._is_lucky:
            return self._part("[above|higher than|greater than]", "more_than")
        return self._part("[below|lower than|less than]", "less_than")

    @cached_property
    def most(self) -> Part:
        return self._ranking("largest" if self._is_lucky else "smallest")

    @cached_property
    def least(self) -> Part:
        return self._ranking("largest" if self.most.code == "smallest" else "smallest")

    def _ranking(self, name: str) -> Part:
        words, much, top, count = _RANKINGS[name]
        common = f"{much} [common|frequent]"
        return self._part(words, name, much=much, top=top, count=count, common=common)

    @cached_property
    def common(self) -> Part:
        most = self.most
        code, often = "commonest" if most.code == "largest" else "rarest", f"{most.much} often"
        return Part(most.common, code, count=most.count, often=often)

    @cached_property
    def sorted(self) -> Part:
        if self._is_lucky:
            return self._part("[highest first|in descending order|from high to low]", "in_reverse")
        return self._part("[lowest first|in ascending order|from low to high]", "in_order")

    @cached_property
    def end(self) -> Part:
        if "date" not in self._columns.by_kind:
            raise Undefined("no dates")
        if self._is_lucky:
            return self._part("[last|latest|most recent|newest]", "last")
        return self._part("[first|earliest|oldest]", "first")

    @cached_property
    def n(self) -> Part:
        count = self._rng.choice([2, 3, 3, 3, 4, 5, 5, 6, 10])
        return Part(str(count) if self._is_lucky else _SPELT[count], leaf("number", count))

    @cached_property
    def n2(self) -> Part:
        return Slots.n.func(self)

    @cached_property
    def nth(self) -> Part:
        words, place = self._rng.choice([("second", 2), ("second", 2), ("third", 3), ("2nd", 2)])
        return Part(words, leaf("number", place))


def _rounded(value: float) -> float:
    number = round(value) if 3 < abs(value) < 10 else float(f"{value:.2g}")
    return int(number) if number % 1 == 0 else number
