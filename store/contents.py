"""Each commit lists its own files, so that one which goes missing is noticed."""

import json
from collections.abc import Sequence
from pathlib import Path

from progsmith.store import disk

CONTENTS = "contents.json"
WEIGHTS = "weights.safetensors"


def span(commit: Path) -> tuple[int, int]:
    """Return the numbers of the first and last commits that a folder holds."""
    numbers = commit.name.split("-")
    return int(numbers[0]), int(numbers[-1])


def write_contents(draft: Path) -> None:
    sizes = {file.name: file.stat().st_size for file in sorted(draft.iterdir())}
    disk.write_synced(draft / CONTENTS, json.dumps(sizes).encode())


def first_fault(folder: Path, commits: Sequence[Path], whole: dict[Path, int]) -> str | None:
    """Say what is missing from a run's commits. One with no list is taken as it is.

    `whole` notes the time of each folder that was found whole. It is not read again unless that
    changes, as it does when a file goes. One that has the latest weights is always read.
    """
    expected = 0
    for commit in commits:
        if span(commit)[0] != expected:
            break
        expected = span(commit)[1] + 1
    if not commits or expected <= span(commits[-1])[1]:
        return f"the commit {folder / f'{expected:06}'} is missing"
    has_newer_weights = False
    for commit in reversed(commits):
        try:
            changed = commit.stat().st_mtime_ns
        except FileNotFoundError:
            return f"the commit {commit} is missing"
        if whole.get(commit) == changed:
            continue
        try:
            sizes = dict(json.loads((commit / CONTENTS).read_bytes()))
        except FileNotFoundError:
            sizes = {}
        except (ValueError, TypeError):
            return f"{commit / CONTENTS} is not valid"
        for name, size in sizes.items():
            if not (name == WEIGHTS and has_newer_weights) and (
                fault := _fault(commit / name, size)
            ):
                return fault
        if has_newer_weights or not (commit / WEIGHTS).exists():
            whole[commit] = changed
        else:
            has_newer_weights = True
    return None


def _fault(file: Path, size: int) -> str | None:
    try:
        found = file.stat().st_size
    except FileNotFoundError:
        return f"{file} is missing"
    return None if found == size else f"{file} has {found:,} bytes, but had {size:,}"
