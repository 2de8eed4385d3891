"""Compare names as people mean them: `Tail base`, `tail_base` and `tailbase` are one."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from progsmith.common.errors import InputError


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def key(name: str) -> str:
    return "".join(words(name)) or name.strip()


def folded(name: str) -> str:
    """Ignore only letter case, spacing and a full stop, for names such as `CS+` and `CS-`."""
    spaced = unicodedata.normalize("NFKC", name).casefold().replace("_", " ")
    return " ".join(spaced.split()).removesuffix(".")


def in_any_case(name: str, known: Collection[str]) -> str:
    """Return the one known name that differs from it only in letter case, or else itself."""
    alike = [] if name in known else [n for n in known if n.casefold() == str(name).casefold()]
    return alike[0] if len(alike) == 1 else name


def listed(text: str) -> list[str]:
    """Split a setting at its commas. A TOML list arrives as its Python text."""
    items = (item.strip().strip("'\"") for item in text.strip().strip("[]").split(","))
    return [item for item in items if item]


def quoted(names: Iterable[str], most: int = 30) -> str:
    names = list(names)
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f"'{name}'" for name in names[:most]) + more if names else "none"


def find(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that matches most strictly, if any does."""
    known = list(known)
    matches = (other for same in (str, folded, key) for other in known if same(other) == same(name))
    return next(matches, None)


def require(name: str, known: Iterable[str], kind: str, source: object) -> str:
    known = list(known)
    if (found := find(name, known)) is None:
        raise InputError(f"{source}: no {kind} is named '{name}'. Found: {quoted(known)}.")
    return found
