"""What is needed to repeat the run."""

import json
from pathlib import PureWindowsPath

from progsmith._report.blocks import Section, code, table
from progsmith._report.history import History
from progsmith._report.markup import tag


def settings(history: History) -> Section:
    spec = history.run.spec
    rows = [
        {"Setting": code(name), "Value": code(json.dumps(value, ensure_ascii=False))}
        for name, value in spec["settings"].items()
    ]
    # A report is passed on, so it keeps the data's name and not where it is. Either slash splits.
    data = PureWindowsPath(spec["data"]["path"]).name
    listing = tag("details", tag("summary", "Show all"), table("Frozen when the run began", rows))
    lead = f"The data was “{data}”, and the seed {spec['seed']}."
    return Section("Settings", lead, listing if rows else None)
