"""The programs that were learned for questions."""

from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, code, counted, figure, side_by_side
from progsmith._report.history import History, Row
from progsmith._report.markup import tag
from progsmith._report.plot import Axis, Plot
from progsmith._report.trees import program_tree

# Every module but the root follows a bracket or a comma, outside what square brackets hold.
_SIZED = r"""
    WITH sized AS (
        SELECT *, regexp_extract(program, '^[^(\[]*') AS root, 1 + len(regexp_replace(
            program, '\[(?:"(?:[^"\\]|\\.)*"(?:, )?)*[^\]]*\]|[^(,]', '', 'g'
        )) AS size
        FROM questions WHERE program IS NOT NULL
    )
"""
_TYPICAL = f"""{_SIZED}
    SELECT question, program, accuracy, examples, size FROM (
        SELECT *, count(*) OVER (PARTITION BY root) AS frequency,
               median(size) OVER (PARTITION BY root) AS usual
        FROM sized WHERE pool = 'solved'
    )
    QUALIFY row_number() OVER (
        PARTITION BY root ORDER BY abs(size - usual), examples DESC, round DESC, question_id
    ) = 1
    ORDER BY frequency DESC, root LIMIT 6
"""
_SIZES = f"""{_SIZED}
    SELECT size, count(*) FILTER (pool = 'solved') AS solved,
           count(*) FILTER (pool = 'unsolved') AS unsolved, avg(accuracy) AS accuracy
    FROM sized GROUP BY size ORDER BY size
"""


def learned_programs(history: History) -> Section | None:
    rows = sorted(history.rows(_TYPICAL), key=lambda row: row["size"])
    if not rows:
        return None
    return Section(
        "Learned programs",
        "One Solved program of typical size for each of the commonest last steps. Values flow "
        "from the leaves up to the answer. Only questions and answers were given.",
        side_by_side(map(_card, rows), columns=3),
    )


def program_sizes(history: History) -> Section | None:
    rows = history.rows(_SIZES)
    if not rows:
        return None
    sizes = Axis.counting("Modules in the program", [rows[-1]["size"] + 0.5])
    counts = Axis.counting("Questions", (row["solved"] + row["unsolved"] for row in rows))
    bars = Plot(sizes, counts, {"Solved": draw.GREEN, "Unsolved": draw.RED})
    for row in rows:
        bars.bar(row["size"], [row["solved"], row["unsolved"]])
    scores = Plot(sizes, Axis.share("Accuracy on training examples"))
    scores.marked_line([(row["size"], row["accuracy"] or 0) for row in rows], draw.BLUE)
    return Section(
        "Size against score",
        "The best program of each question that has been searched.",
        side_by_side(
            figure("Programs of each size", bars.drawn()),
            figure("Mean accuracy at each size", scores.drawn()),
        ),
    )


def _card(row: Row) -> Element:
    right = round(row["accuracy"] * row["examples"])
    caption = f"Right on {right:,} of {counted(row['examples'], 'training example')}."
    text = tag("div", code(row["program"]))
    return figure(row["question"], program_tree(row["program"]), [text, caption])
