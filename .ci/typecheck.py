"""Run mypy on the package, laid out under .typing/ as it is installed."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def main() -> int:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    layout = ROOT / ".typing"
    shutil.rmtree(layout, ignore_errors=True)
    for package, folder in project["tool"]["setuptools"]["package-dir"].items():
        target = layout.joinpath(*package.split("."))
        shutil.copytree(ROOT / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    return subprocess.call([sys.executable, "-m", "mypy"], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
