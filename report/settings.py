"""What is needed to repeat the run."""

import json
from collections.abc import Sequence
from pathlib import PureWindowsPath

from progsmith._report.blocks import Section, code, table
from progsmith._report.markup import tag
from progsmith.store.runs import StoredRun


def settings(run: StoredRun, main: Sequence[str]) -> Section:
    rows = {
        name: {"Setting": code(name), "Value": code(json.dumps(value, ensure_ascii=False))}
        for name, value in run.spec["settings"].items()
    }
    shown = table("Frozen when the run began", [rows.pop(name) for name in main if name in rows])
    others = table("Those that tune the search", rows.values())
    folded = None if others is None else tag("details", tag("summary", "Show all"), others)
    # A report is passed on, so it keeps the data's name and not where it is. Either slash splits.
    data = PureWindowsPath(run.spec["data"]["path"]).name
    lead = f"The data was “{data}”, and the seed {run.spec['seed']}."
    return Section("Settings", lead, [shown, folded])
