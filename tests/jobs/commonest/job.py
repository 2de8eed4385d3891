from collections import Counter
from functools import partial
from pathlib import Path

from progsmith.flows.run import run_flow
from progsmith.jobs.job import BuiltIn, Form, Job, Plan
from progsmith.jobs.run import Run
from progsmith.store import views
from progsmith.store.catalog import Catalog, columns
from progsmith.store.record import Changes, Record
from progsmith.tasks.rounds import commit, restore


def read_lines(data):
    return Path(data, "lines.txt").read_text().splitlines()


class Tally(Record):
    def __init__(self, run):
        self.run = run

    def restore(self):
        return Counter(row["line"] for row in views.query(self.run, "FROM counted"))

    def changes(self, round, before, after, work):
        share = max(after.values()) / after.total()
        return Changes({"validation": share}, {"counted": [{"line": line} for line in work]})


def count_lines(lines, session):
    def loop():
        record = Tally(session.run)
        counts = restore(record)
        while batch := lines[counts.total() :][:10]:
            round, before, counts = session.begin_round(), counts, counts + Counter(batch)
            commit(session, round, record, before, counts, batch)
            session.report(round.number, {"lines": counts.total()})
        return "all counted"

    return run_flow("learn commonest", session, loop)


class CommonestRun(Run):
    def predict(self, data):
        [(line, _)] = Tally(self._stored).restore().most_common(1)
        return [{"prediction": line, "program": f"always[{line}]"} for _ in read_lines(data)]

    def evaluate(self, data):
        pairs = list(zip(self.predict(data), read_lines(data), strict=True))
        return {"accuracy": sum(row["prediction"] == line for row, line in pairs) / len(pairs)}


class CommonestJob(Job):
    name = "commonest"
    languages = (BuiltIn("lines", "lines.txt", Form("learn commonest", "the commonest line")),)
    catalog = Catalog({"counted": columns("line VARCHAR")})

    def recognises(self, language, data):
        return (data / "lines.txt").exists()

    def plan(self, request):
        return Plan({"settings": {}}, partial(count_lines, read_lines(request.data)))

    def reopen(self, writer, data, valid):
        return partial(count_lines, read_lines(data))

    def load(self, run, device):
        return CommonestRun(run, device)


JOB = CommonestJob()
