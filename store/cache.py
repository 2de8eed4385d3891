"""What was read from slow inputs, cached under a hash of their bytes so that nothing is read twice.

It is no part of any run: deleting the folder only costs time.
"""

import contextlib
import hashlib
import uuid
from dataclasses import dataclass
from pathlib import Path

from progsmith.store import disk
from progsmith.store.runs import Store


@dataclass(frozen=True)
class ContentCache:
    store: Store
    reader: str
    suffix: str

    def get(self, content: bytes) -> bytes | None:
        with contextlib.suppress(OSError):
            return self._path(content).read_bytes()
        return None

    def put(self, content: bytes, reading: bytes) -> None:
        path = self._path(content)
        draft = path.with_name(f".draft-{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # A store that is read-only still answers.
            path.parent.mkdir(parents=True, exist_ok=True)
            disk.write_synced(draft, reading)
            disk.publish(draft, path)

    def _path(self, content: bytes) -> Path:
        name = hashlib.sha256(content).hexdigest()
        return self.store.root / "readings" / self.reader / f"{name}{self.suffix}"
