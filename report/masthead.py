"""The top of the report: which run this is, and its headline figures."""

from collections import Counter
from xml.etree.ElementTree import Element

from progsmith._report.blocks import counted, share, tiles, time_unit
from progsmith._report.history import History
from progsmith._report.markup import tag


def masthead(history: History) -> Element:
    [run] = history.rows("FROM runs")
    status = f"{run['status']} ({run['stop_reason']})"
    if run["stop_reason"] in (None, run["status"]) or run["status"] == "failed":
        status = run["status"]
    facts = [run["language"], f"strategy {run['strategy']}", f"seed {run['seed']}"]
    return tag(
        "header",
        tag("p", "progsmith run", class_="kicker"),
        tag("h1", run["run"]),
        tag("p", " · ".join([*facts, f"begun {run['created'][:10]}", status]), class_="lead"),
        tiles(_headlines(history)),
    )


def _headlines(history: History) -> dict[str, str]:
    rounds, pools, facts = history.rounds, history.pools, {}
    if rounds and rounds[-1]["validation"] is not None:
        facts[history.metric] = share(rounds[-1]["validation"])
    if pools:
        facts[f"Solved, of {sum(pools.values()):,} questions"] = f"{pools.get('solved', 0):,}"
        [tries] = history.rows("SELECT count(*) AS count FROM searches")
        facts["Graph searches"] = f"{tries['count']:,}"
    if problems := history.problems:
        verdicts = Counter(row["verdict"] for row in problems)
        facts[f"Solved, of {counted(len(problems), 'problem')}"] = f"{verdicts['solved']:,}"
        facts |= {
            "Proved infeasible": f"{verdicts['infeasible']:,}",
            "Open": f"{verdicts['open']:,}",
        }
    if history.chosen:
        facts["Rules in the program"] = f"{history.chosen['rules']:,}"
    if history.candidates:
        facts["Candidates scored"] = f"{len(history.candidates):,}"
    seconds = sum(row["seconds"] or 0 for row in rounds)
    unit, size = time_unit(seconds)
    return facts | {"Rounds": f"{len(rounds):,}", "Time in rounds": f"{seconds / size:.1f} {unit}"}
