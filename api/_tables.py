"""The table that a prediction's SQL is about."""

import os
from pathlib import Path
from typing import Any

from progsmith.common.files import require_data


def read_table(path: str | os.PathLike[str]) -> Any:
    """Return a CSV, Excel or Parquet file as the Arrow table `t` of the language "tables"."""
    from progsmith.languages.tables.language import language
    from progsmith.languages.tables.sql_table import as_arrow

    [table] = language.read_inputs(require_data(Path(path))).values()
    return as_arrow(table)
