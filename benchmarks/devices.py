"""Learn, kill, resume and score each kind of run that uses a device, and time it against the CPU.

    python benchmarks/devices.py [KIND...] [--devices cuda cpu] [--workers N] [--crowd]

With `--crowd`, another process takes the GPU's free memory for a while in the middle of each run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tables import header, row

import progsmith

POINTS = str(Path(__file__).resolve().parent.parent / "tests" / "released" / "points.py")
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# The language, the size of its sample, the rounds, and the settings.
KINDS = {
    "scenes": ("scenes", 3000, 6, []),
    "tables": ("tables", 240, 6, []),
    "arithmetic": ("arithmetic", 600, 6, [f"predictor.encoder={MINILM}"]),
    "discriminators": ("charts", 8000, 2, ["preset=compact", "language.annotations=true"]),
    "torch-modules": (POINTS, 200, 6, []),
    "sequences": ("sequences", 2000, 8, []),
}
CROWDER = """
import time, torch
held = torch.empty(torch.cuda.mem_get_info()[0] - 2**24, dtype=torch.uint8, device="cuda")
time.sleep(5)
"""


def start(*words: object) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "progsmith", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str]) -> str:
    output, errors = process.communicate()
    print(errors, file=sys.stderr)
    if process.returncode:
        sys.exit(f"{' '.join(process.args[2:])} failed")
    return output


def await_round(process: subprocess.Popen[str]) -> None:
    for line in process.stderr:
        if line.startswith("run: round "):
            return
        print(line, end="", file=sys.stderr)
    sys.exit(f"{' '.join(process.args[2:])} ended before its first round")


def measure(kind: str, device: str, workers: int, crowd: bool, folder: Path) -> None:
    language, size, rounds, settings = KINDS[kind]
    train, test = (
        progsmith.generate(language, folder / name, size=size, seed=seed)
        for seed, name in enumerate(["train", "test"])
    )
    common = [f"--store={folder / 'store'}", f"--device={device}", f"--language={language}"]
    budget = [f"--rounds={rounds}", f"--workers={workers}"]
    changes = [f"--set={setting}" for setting in settings]
    learning = start("learn", train, "--run=run", *common, *budget, *changes)
    await_round(learning)
    learning.kill()
    learning.wait()
    time.sleep(1)  # For its workers to notice.
    resuming = start("resume", "run", *common, *budget)
    if crowd:
        await_round(resuming)
        subprocess.run([sys.executable, "-c", CROWDER], check=True)
    finish(resuming)
    scores = json.loads(finish(start("evaluate", "run", test, *common, "--json")))
    query = "SELECT count(*) AS rounds, sum(seconds) AS seconds FROM rounds"
    [totals] = progsmith.sql(query, store=folder / "store")
    score = scores.get("accuracy", scores.get("f1"))
    row(kind, device, totals["rounds"], f"{totals['seconds']:.0f} s", score)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--devices", nargs="+", default=["cuda", "cpu"])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--crowd", action="store_true")
    arguments = parser.parse_args()
    header("Run", "Device", "Rounds", "In rounds", "Score on new data")
    for kind in arguments.kinds:
        for device in arguments.devices:
            with tempfile.TemporaryDirectory() as scratch:
                measure(kind, device, arguments.workers, arguments.crowd, Path(scratch))


if __name__ == "__main__":
    main()
