"""What `ask` returns: a dict that also shows itself in a notebook, and converts to a table."""

from html import escape
from typing import Any

_ROWS_SHOWN = 30


class Reply(dict[str, Any]):
    """It has the fields of `progsmith ask --json`."""

    @property
    def rows(self) -> list[list[Any]]:
        """The answer as a list of rows, whatever its shape."""
        answer = self.get("answer")
        items = answer if isinstance(answer, list) else [] if answer is None else [answer]
        return [item if isinstance(item, list) else [item] for item in items]

    @property
    def columns(self) -> list[str]:
        width = len(rows[0]) if (rows := self.rows) else 1
        return self.get("columns") or [
            f"answer {at + 1}" if at else "answer" for at in range(width)
        ]

    @property
    def caution(self) -> str:
        """What to say before an answer that is not sure."""
        if self.get("sure", True):
            return ""
        if reason := self.get("reason"):
            return f"No answer: {reason}."
        words = ", ".join(f'"{word}"' for word in self.get("unknown_words", ()))
        causes = [f"I could not place {words}" * bool(words), self.get("doubt")]
        return ": ".join(["Not sure", "; ".join(filter(None, causes))]).removesuffix(": ") + "."

    def to_pandas(self) -> Any:
        """Return the rows as a DataFrame. This needs pandas."""
        return self.to_arrow().to_pandas()

    def to_arrow(self) -> Any:
        """Return the rows as an Arrow table, which Polars and DuckDB take too."""
        import pyarrow as pa

        columns = [[row[at] for row in self.rows] for at in range(len(self.columns))]
        for cells in columns:
            if any(isinstance(cell, str) for cell in cells):
                cells[:] = [cell if cell is None else str(cell) for cell in cells]
        return pa.table(columns, names=self.columns)

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[Any]) -> str:
            texts = (escape("" if cell is None else str(cell)) for cell in cells)
            return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"

        rows, parts = self.rows, [f"<p><b>{escape(self.caution)}</b></p>"] * bool(self.caution)
        parts.append(f"<p>{escape(self.get('reading') or self.get('program', ''))}</p>")
        if rows:
            lines = [line("th", self.columns), *(line("td", row) for row in rows[:_ROWS_SHOWN])]
            parts.append(f"<table>{''.join(lines)}</table>")
        parts += [f"<p>{_ROWS_SHOWN} of {len(rows):,} rows</p>"] * (len(rows) > _ROWS_SHOWN)
        parts += [f"<pre>{escape(sql)}</pre>"] if (sql := self.get("sql")) else []
        if others := [f"<li>{escape(other['reading'])}</li>" for other in self.get("others", ())]:
            parts.append(f"<details><summary>Other readings</summary>{''.join(others)}</details>")
        # Jupyter would typeset what stands between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
