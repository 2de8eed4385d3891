"""Print the response to one SyGuS file. This loads as little as it can."""

from typing import Any

import progsmith
from progsmith.cli.exits import exit_with, say


def respond(as_json: bool = False, **arguments: Any) -> None:
    result = progsmith.synth(**arguments)
    if as_json:
        from progsmith.cli.output import print_json

        print_json(result)
    else:
        say(result["response"])
    if result["verdict"] == "fail":
        exit_with(1, f"No verdict: {result['reason']}.")
