"""Rerun the benchmarks, by running the commands that docs/benchmarks.md gives for them.

    python benchmarks/run_all.py OUT [SECTION...] [--list]

OUT is a new folder, for the data, the runs and results.md. A SECTION is part of a heading. The
commands need a POSIX shell, the extra [benchmarks], and the public data in ../shared/data. FigureQA
also needs its sample in the folder $SAMPLE, and is skipped without.
A failure stops only its section.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def sections() -> dict[str, str]:
    """Return the commands under each heading that has any."""
    page = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8")
    _, *parts = re.split(r"^#+ (.*)\n", page, flags=re.MULTILINE)
    blocks = ("".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)) for text in parts[1::2])
    return {title: block for title, block in zip(parts[::2], blocks, strict=True) if block}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("sections", nargs="*", default=[""])
    parser.add_argument("--list", action="store_true", help="print the commands, and run nothing")
    arguments = parser.parse_args()
    wanted = [part.lower() for part in arguments.sections]
    chosen = {t: c for t, c in sections().items() if any(part in t.lower() for part in wanted)}
    if arguments.list or not chosen:
        print(*(f"# {t}\n{commands}" for t, commands in (chosen or sections()).items()), sep="\n")
        return 0 if chosen else 2
    out = arguments.out.resolve()
    if out.exists():
        parser.error(f"{out} exists. Name a new folder.")
    out.mkdir(parents=True)
    (out / "benchmarks").symlink_to(ROOT / "benchmarks")
    environment = {"DATA": str(ROOT.parent / "shared" / "data")} | dict(os.environ)
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    environment["PROGSMITH_STORE"] = str(out / "store")
    failed = []
    with (out / "results.md").open("w", buffering=1) as results:
        for title, commands in chosen.items():
            print(f"\n## {title}\n", file=results)
            if unset := sorted(set(re.findall(r"\$([A-Z]+)", commands)) - set(environment)):
                print(f"Skipped {title}: set {', '.join(unset)}.", file=sys.stderr)
                print("SKIPPED", file=results)
                continue
            shell = ["sh", "-euxc", commands]
            if subprocess.run(shell, cwd=out, env=environment, stdout=results).returncode:
                print("FAILED", file=results)
                failed.append(title)
    print(f"Wrote {out / 'results.md'}. Failed: {', '.join(failed) or 'none'}.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
