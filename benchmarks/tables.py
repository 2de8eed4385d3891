"""Print a Markdown table a row at a time, as docs/benchmarks.md has it."""


def header(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|", flush=True)


def row(*cells: object) -> None:
    """A float is a share."""
    shown = (f"{cell:.1%}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)
