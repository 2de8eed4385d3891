"""Merge commits into one, which holds the same rows in the same order.

The merged commit is published beside the others, by one rename, and readers prefer it from then
on. The others are swept later. So at every moment, the run is whole.
"""

import contextlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from progsmith.common.errors import ProgsmithError
from progsmith.store import disk
from progsmith.store.contents import CONTENTS, span, write_contents
from progsmith.store.runs import DRAFT, StoredRun

_ROWS_PER_GROUP = 120_000


def merge_commits(run: StoredRun, commits: Sequence[Path], edit: Callable[[str, Any], Any]) -> None:
    """The commits must be consecutive, and the caller must be the run's writer."""
    files = defaultdict(list)
    for commit in commits:
        for file in commit.glob("[!.]*"):
            files[file.name].append(file)
    first, last = span(commits[0])[0], span(commits[-1])[1]
    with disk.writing(run.store.root), disk.drafting(run.folder / "commits" / DRAFT) as draft:
        for name, parts in files.items():
            if name.endswith(".parquet"):
                _merge(parts, draft / name, edit)
            elif name != CONTENTS:
                disk.write_synced(draft / name, parts[-1].read_bytes())
        write_contents(draft)
        disk.publish(draft, draft.with_name(f"{first:06}-{last:06}"))


def _merge(parts: Sequence[Path], merged: Path, edit: Callable[[str, Any], Any]) -> None:
    footers = [_footer(part) for part in parts]
    # A run may have been resumed by a version that has more columns.
    schema = pa.unify_schemas([footer.schema.to_arrow_schema() for footer in footers])
    expected = sum(footer.num_rows for footer in footers)
    with merged.open("wb") as file:
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for group in _row_groups(parts):
                rows = pa.concat_tables([schema.empty_table(), *group], promote_options="default")
                writer.write_table(kept := edit(merged.stem, rows))
                expected -= len(rows) - len(kept)
        file.flush()
        os.fsync(file.fileno())
    if _footer(merged).num_rows != expected:
        raise ProgsmithError(f"{merged}: rows went missing, so the run was left as it was.")


def _row_groups(parts: Sequence[Path]) -> Iterator[list[pa.Table]]:
    group, rows = [], 0
    for part in parts:
        with _opened(part) as file:
            for at in range(file.num_row_groups):
                group.append(file.read_row_group(at))
                rows += len(group[-1])
                if rows >= _ROWS_PER_GROUP:
                    yield group
                    group, rows = [], 0
    if group:
        yield group


def _footer(path: Path) -> pq.FileMetaData:
    with _opened(path) as file:
        return file.metadata


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        raise ProgsmithError(f"A committed file cannot be read. {path}: {error}") from None
