"""A review: answers that were kept, in order and with their programs, in a TOML file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from progsmith.common.addresses import is_url, without_password
from progsmith.common.errors import InputError, require_known
from progsmith.common.files import read_text, read_toml, replace_text, require_data
from progsmith.data.databases.places import file_beside

ENDING = "review.toml"


class Item(NamedTuple):
    title: str
    program: str


@dataclass(frozen=True)
class Review:
    title: str
    input: Path | str | None
    """The data that it was made on."""
    items: list[Item]


def holds_a_review(path: Path) -> bool:
    return path.name.lower().endswith(f".{ENDING}")


def read_review(file: Path) -> Review:
    content = {key.lower(): value for key, value in read_toml(require_data(file)).items()}
    try:
        entries = content.pop("item", [])
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            raise InputError("write each item under [[item]]")
        items = [_item(number, entry) for number, entry in enumerate(entries, 1)]
        top = _texts(content, "title", "input")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    named = top.get("input")
    where = named if not named or is_url(named) else file.parent / named
    title = top.get("title") or file.name.removesuffix(".toml").replace(".", " ")
    return Review(title, where or None, items)


@dataclass(frozen=True)
class Kept:
    """The review beside an input. Its user's comments and edits stay."""

    where: Path | str

    @property
    def file(self) -> Path:
        return file_beside(self.where, ENDING)

    def items(self) -> list[Item]:
        return read_review(self.file).items if self.file.exists() else []

    def add(self, reply: Mapping[str, Any], title: str | None = None) -> Item:
        """A follow-up's own words would make no title, so it gets its reading."""
        if reply.get("answer") is None or "reading" not in reply:
            raise InputError("There is no answer to keep.")
        item = Item(title or reply["reading" if "after" in reply else "question"], reply["program"])
        if item not in self.items():
            self._edit(lambda entries: entries.append(item._asdict()))
        return item

    def remove(self, at: int) -> None:
        self._edit(lambda entries: entries.pop(at))

    def move_up(self, at: int) -> None:
        self._edit(lambda entries: entries.insert(max(at - 1, 0), entries.pop(at)))

    def _edit(self, change: Callable[[list[Any]], object]) -> None:
        import tomlkit

        where, is_new = self.where, not self.file.exists()
        name = without_password(where) if isinstance(where, str) else where.absolute().name
        document = tomlkit.parse(tomlkit.dumps({"input": name}) if is_new else read_text(self.file))
        key = next((key for key in document if key.lower() == "item"), "item")
        change(entries := [*document.pop(key, ())])
        tables = (tomlkit.dumps(entry).strip() for entry in entries)
        parts = tomlkit.dumps(document).strip(), *(f"[[item]]\n{table}" for table in tables)
        replace_text(self.file, "\n\n".join(parts) + "\n")


def _item(number: int, entry: dict[str, Any]) -> Item:
    try:
        if not (texts := _texts(entry, *Item._fields)).get("program"):
            raise InputError("it has no 'program'")
    except InputError as error:
        raise InputError(f"item {number}: {error}") from None
    return Item(texts.get("title") or f"Item {number}", texts["program"])


def _texts(entry: dict[str, Any], *known: str) -> dict[str, str]:
    if odd := [key for key, value in entry.items() if not isinstance(value, str)]:
        raise InputError(f"'{odd[0]}' must be text in quotes")
    return {require_known("key", key.lower(), known): text.strip() for key, text in entry.items()}
