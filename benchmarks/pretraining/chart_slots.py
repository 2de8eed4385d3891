"""Fill a wording's slots from the table of a chart."""

import random
from functools import cached_property

from pretraining.slots import Part, Slots, chosen, leaf, plural
from progsmith.data.answers import plain
from progsmith.languages.charts.chart import PIE
from progsmith.languages.charts.table import TABLE
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.tables.tables import Tables

# People ask about what a chart is of, in words that the chart need not have.
_WORDS = {
    "topic": "revenue|net income|market share|growth rate|number of users|average price|output"
    "|literacy rate|total expenditure|trade balance|population|operating profit|turnover"
    "|value of exports|share of votes|annual rainfall|life expectancy|index score|budget deficit"
    "|production volume|average wage|inflation rate|consumption|number of patients|total assets",
    "counted": "people|employees|visitors|respondents|adults|students|cars|stores|subscribers|units"
    "|households|tons of wheat|passengers|million users|cases|companies|votes|deaths|voters",
    "stuff": "revenue|money|electricity|profit|steel|water|income|oil",
    "subject": "Norway|the company|the United States|the city|Acme Corporation|the region|Peru"
    "|the European Union|the airline|Thailand|the club|the industry",
    "predicate": "were satisfied|used the service|said they would vote|lived in cities|had a car",
    "thing": "country|company|brand|product|sector|team|region|option|city|reason",
}
_FUNCTIONS = {"sum": "[sum|total]", "average": "[average|mean]", "median": "median"}
_RANKINGS = {
    "largest": {
        "end": "maximum",
        "size": "[largest|tallest|longest|biggest|highest]",
        "popular": "[leading|most popular|top|biggest|most common]",
        "many": "most",
    },
    "smallest": {
        "end": "minimum",
        "size": "[smallest|shortest|lowest]",
        "popular": "[least popular|smallest|least common]",
        "many": "[fewest|least]",
    },
}


class ChartSlots(Slots):
    def __init__(self, data: Tables, library: Library, rng: random.Random) -> None:
        self._data, self._library, self._rng = data, library, rng
        self._table, self._chart = data.tables[TABLE].columns, data.database.chart
        self._names = rng.sample(self._table["category"].texts, len(self._table["category"].texts))
        self.measure = Part("", leaf("numbers", "value"))
        self.value, self.category, self.colour = (
            Part("", leaf("column", n)) for n in ("value", "category", "colour")
        )
        self.second = Part("second", leaf("number", 2))
        for slot, words in _WORDS.items():
            setattr(self, slot, Part(rng.choice(words.split("|"))))
        if self._chart.titles[2] and rng.random() < 0.5:
            self.topic = Part(self._chart.titles[2].partition(" in ")[0].lower())
        marks = (
            "[slice|segment]"
            if self._chart.kind == PIE
            else "bar"
            if "bar" in self._chart.kind
            else "[point|line|graph]"
        )
        self.mark = self._part(marks)
        self._is_timed = all(name[-4:].isdecimal() for name in self._names)
        heading = (
            chosen("[year|year|period]", rng)
            if self._is_timed
            else rng.choice([self.thing, "category", (self._chart.titles[1] or "one").lower()])
        )
        self.heading = Part(heading, plural=plural(heading))

    value = measure = None  # Not the properties of `Slots`.
    condition = ""

    def run(self, program: str):
        return plain(self._library.run(self._library.parse_trusted(program), self._data))

    def _cell(self, column: str, text: str) -> Part:
        meaning = self._data.database.glossary.codes.get((TABLE, column), {}).get(text)
        words = meaning if meaning and self._rng.random() < 0.6 else text
        words = words.lower() if self._rng.random() < 0.3 else words
        at = chosen("[in|in|for|as of] " if self._is_timed else "[in|for|of] ", self._rng) + words
        return Part(words, leaf("where", column, text), at=at)

    def _name(self, at: int) -> Part:
        if at >= len(self._names):
            raise Undefined("too few categories")
        return self._cell("category", self._names[at])

    name = cached_property(lambda self: self._name(0))
    name2 = cached_property(lambda self: self._name(1))
    name3 = cached_property(lambda self: self._name(2))

    @cached_property
    def legend(self) -> Part:
        if "series" not in self._table:
            raise Undefined("one series")
        return Part("", leaf("column", "series"))

    @cached_property
    def each_series(self) -> Part:
        if "series" not in self._table:
            raise Undefined("one series")
        return self.measure

    @cached_property
    def _series(self) -> list[Part]:
        """Each by its name, or by its colour."""
        column = "series" if self.legend.code and self._rng.random() < 0.65 else "colour"
        if len(texts := self._table[column].texts) < 2:
            raise Undefined("too few")
        return [self._cell(column, text) for text in self._rng.sample(texts, 2)]

    series = property(lambda self: self._series[0])
    series2 = property(lambda self: self._series[1])

    @cached_property
    def some(self) -> Part:
        """One series, or all."""
        if "series" not in self._table or self._rng.random() < 0.25:
            return Part("", "all")
        return self._part(
            f"[of|for|in|of the|in the] {self.series}[| {self.mark}]", self.series.code
        )

    def _of_the_series(self, rows: Part) -> str:
        return f"and({rows.code}, {self.series.code})" if "series" in self._table else rows.code

    @cached_property
    def point(self) -> Part:
        whose = (
            f" {chosen('[for|in|among]', self._rng)} {self.series}"
            if "series" in self._table
            else ""
        )
        return Part(self.name.at + whose, self._of_the_series(self.name), bare=self.name + whose)

    @cached_property
    def point2(self) -> Part:
        return Part("", self._of_the_series(self.name2), bare=self.name2)

    @cached_property
    def named(self) -> Part:
        if self._is_timed or "series" in self._table:
            raise Undefined("that would not name one mark")
        return self.name

    @cached_property
    def both(self) -> Part:
        either = Part("", f"or({self.name.code}, {self.name2.code})")
        whose = f" for {self.series}" if "series" in self._table else ""
        return Part(f"{self.name} and {self.name2}{whose}", self._of_the_series(either))

    @cached_property
    def tinted(self) -> Part:
        if len(texts := self._table["colour"].texts) < 2:
            raise Undefined("one colour")
        return self._cell("colour", self._rng.choice(texts))

    @cached_property
    def owner(self) -> Part:
        return self.legend if "series" in self._table else self.category

    @cached_property
    def owned(self) -> Part:
        return (
            self._cell("series", self._rng.choice(self._table["series"].texts))
            if "series" in self._table
            else self.name
        )

    @cached_property
    def with_value(self) -> Part:
        value = float(self._rng.choice(self._table["value"].cells))
        value = int(value) if value.is_integer() else value
        return self._part(
            f"{value}[|| percent|%]", f"equal_to({self.measure.code}, {leaf('number', value)})"
        )

    @cached_property
    def compared(self) -> Part:
        test = f"{self.more.code}({self.measure.code}, {self.cut.code})"
        code = test if self.some.code == "all" else f"and({self.some.code}, {test})"
        return Part(f"{self.more} {self.cut}", code, some=self.some)

    @cached_property
    def side(self) -> Part:
        if self._is_lucky:
            return self._part("[rightmost|rightmost|last|right-most|bottom]", "bottommost")
        return self._part("[leftmost|leftmost|first|left-most|topmost]", "topmost")

    @cached_property
    def function(self) -> Part:
        name = chosen("[sum|sum|average|average|median]", self._rng)
        return self._part(_FUNCTIONS[name], name)

    def _ranking(self, name: str) -> Part:
        words = (
            "[highest|largest|maximum|greatest|peak]"
            if name == "largest"
            else "[lowest|smallest|minimum|least]"
        )
        part = self._part(words, name, **_RANKINGS[name])
        part.end = Part("", part.end)
        return part
