"""What was read from slow inputs, kept by content so that no picture is read twice.

It is no part of any run: deleting the folder only costs time.
"""

import contextlib
import hashlib
import json
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from progsmith.store.runs import Store


@dataclass(frozen=True)
class Readings:
    store: Store
    reader: str

    def get(self, content: bytes) -> Any:
        """Return None if it is not there, or is damaged."""
        with contextlib.suppress(OSError, ValueError):
            return json.loads(self._path(content).read_bytes())
        return None

    def put(self, content: bytes, reading: Any) -> None:
        path = self._path(content)
        draft = path.with_name(f".draft-{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # A store that is read-only still answers.
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(json.dumps(reading), encoding="utf-8")
            draft.replace(path)

    def _path(self, content: bytes) -> Path:
        name = hashlib.sha256(content).hexdigest()
        return self.store.root / "readings" / self.reader / f"{name}.json"
