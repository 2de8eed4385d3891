"""Install progsmith afresh, from a built wheel and from a git URL, and run every demo elsewhere.

    python benchmarks/installs.py [--sources wheel git] [--size N]

It installs the last commit. The first demo of each install pays for compiling its kernels.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import tables

ROOT = Path(__file__).resolve().parent.parent
DEMOS = [
    "tables",
    "scenes",
    "charts",
    "arithmetic",
    "sequences",
    "poses",
    "circuits",
    "table.py",
    "formula.py",
]
UNSET = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "PROGSMITH_STORE")


def call(*words: object, folder: Path) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    command = list(map(str, words))
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def installed(source: str, folder: Path) -> Path:
    """Return the folder of the new environment's commands."""
    venv.create(folder / "environment", with_pip=True)
    commands = folder / "environment" / ("Scripts" if sys.platform == "win32" else "bin")
    pip, package = commands / "pip", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(pip, "wheel", "--quiet", "--no-deps", package, folder=folder)
        package = str(next(folder.glob("*.whl")))
    for wanted in "torch==2.13.0", package:
        call(pip, "install", "--quiet", "--no-compile", wanted, folder=folder)
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", nargs="+", default=["wheel", "git"], choices=["wheel", "git"])
    parser.add_argument("--size", type=int, help="of the sample data, for a quicker check")
    arguments = parser.parse_args()
    size = [f"--size={arguments.size}"] * bool(arguments.size)
    tables.header("Installed from", "Demo", "Time", "Stopped by", "Held-out score")
    for source in arguments.sources:
        with tempfile.TemporaryDirectory() as scratch:
            progsmith = installed(source, folder := Path(scratch)) / "progsmith"
            shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
            started = time.monotonic()
            call(progsmith, "demo", folder=folder)
            tables.row(source, "asking", f"{time.monotonic() - started:.0f} s", "", "")
            for demo in DEMOS:
                started = time.monotonic()
                shown = json.loads(call(progsmith, "demo", demo, *size, "--json", folder=folder))
                took = f"{time.monotonic() - started:.0f} s"
                last = json.loads(call(progsmith, "runs", "--json", folder=folder))[-1]
                call(progsmith, "report", shown["run"], "--out", "report.html", folder=folder)
                tables.row(source, demo, took, shown["stop_reason"], last["validation"] or "")


if __name__ == "__main__":
    main()
