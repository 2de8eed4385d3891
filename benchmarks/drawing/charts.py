"""Make up the data of a chart."""

import calendar
import random
from dataclasses import dataclass

NAMES = {
    "Country": "Argentina, Australia, Brazil, Canada, China, Egypt, France, Germany, India, Italy, "
    "Japan, Kenya, Mexico, New Zealand, Poland, South Africa, Spain, United Kingdom, Vietnam",
    "Product": "Apples, Barley, Cocoa, Coffee, Green tea, Lentils, Maize, Olive oil, Rice, Sugar",
    "Sector": "Agriculture, Construction, Education, Energy, Finance and insurance, Health care, "
    "Manufacturing, Mining, Public services, Retail, Tourism, Transport",
    "Brand": "Alder, Brightware, Corvo, Dunmore, Elmhurst, Fjord, Gale, Harrow, Ivory, Other",
    "Age group": "Under 18, 18-24, 25-34, 35-44, 45-54, 55-64, 65 and over",
    "Answer": "Strongly agree, Agree, Neutral, Disagree, Strongly disagree, Don't know",
}
SERIES = (
    "Men, Women",
    "Imports, Exports",
    "Online, In store, By phone",
    "North, South, East, West",
    "Urban, Suburban, Rural",
    "2018, 2019, 2020, 2021",
    NAMES["Country"],
    NAMES["Brand"],
)
MEASURES = {
    "Revenue": "million dollars",
    "Number of visitors": "thousands",
    "Share of respondents": "percent",
    "Production": "tonnes",
    "Average price": "euros",
    "Unemployment rate": "percent",
    "Number of employees": "",
    "Emissions": "million tonnes",
    "Market share": "percent",
    "Sales": "units",
}
KINDS = {"bars": 3, "grouped": 2, "stacked": 1.5, "negative": 1, "lines": 3, "pie": 1, "ring": 0.5}


@dataclass(frozen=True)
class Made:
    kind: str
    heading: str
    """What its categories are."""
    measure: str
    categories: list[str]
    series: dict[str, list[float]]
    """A single one has no name."""
    is_lying: bool
    is_log: bool
    has_labels: bool
    has_marks: bool

    @property
    def is_round(self) -> bool:
        return self.kind in ("pie", "ring")

    @property
    def axis_title(self) -> str:
        return self.measure + f" in {MEASURES[self.measure]}" * bool(MEASURES[self.measure])


def make_chart(rng: random.Random) -> Made:
    [kind] = rng.choices([*KINDS], [*KINDS.values()])
    is_round, is_many = kind in ("pie", "ring"), kind in ("grouped", "stacked")
    count = rng.randint(3, 6 if is_round or is_many else 12) + (kind == "lines")
    if kind == "lines" or (not is_round and rng.random() < 0.35):
        heading, categories = _periods(count, rng)
    else:
        heading = rng.choice([*NAMES])
        names = NAMES[heading].split(", ")
        categories = sorted(rng.sample(names, min(count, len(names))), key=names.index)
    pool = rng.choice(
        [
            s
            for s in SERIES
            if not {*s.split(", ")} & {*categories} and (heading != "Year" or s[0] != "2")
        ]
    ).split(", ")
    width = rng.randint(2, 4) if is_many else rng.randint(1, 4) if kind == "lines" else 1
    size, is_log = (
        rng.choice([1, 10, 100, 100, 1000, 50_000]),
        kind in ("bars", "lines") and rng.random() < 0.08,
    )
    series = {
        name: [
            _rounded(size * (10 ** (3 * v) if is_log else v), size)
            for v in _values(kind, len(categories), rng)
        ]
        for name in (rng.sample(pool, min(width, len(pool))) if width > 1 else [""])
    }
    is_lying = kind != "lines" and not is_round and rng.random() < 0.4
    has_labels = rng.random() < (0.7 if is_round else 0.4 if width * count < 16 else 0.1)
    measure = rng.choice([*MEASURES])
    return Made(
        kind, heading, measure, categories, series, is_lying, is_log, has_labels, rng.random() < 0.6
    )


def _periods(count: int, rng: random.Random) -> tuple[str, list[str]]:
    first, draw = rng.randint(1995, 2022 - count), rng.random()
    if draw < 0.7:
        return "Year", [str(first + at) for at in range(count)]
    if draw < 0.85:
        return "Month", calendar.month_abbr[1 : count + 1]
    return "Quarter", [f"Q{at % 4 + 1} {first + at // 4}" for at in range(count)]


def _values(kind: str, count: int, rng: random.Random) -> list[float]:
    if kind != "lines":
        return [rng.uniform(-0.7 if kind == "negative" else 0.08, 1) for _ in range(count)]
    values = [rng.uniform(0.2, 0.9)]
    while len(values) < count:
        values.append(min(max(values[-1] + rng.gauss(0, 0.1), 0.03), 1.2))
    return values


def _rounded(value: float, size: float) -> float:
    return round(value, 2 if size == 1 else 1) if size < 1000 else round(value)
