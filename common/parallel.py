"""What a search may ask of the workers that it is lent."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")


class Pacer(Protocol):
    def paced(self, items: Iterable[_T]) -> Iterator[_T]:
        """Yield the items, but raise between two of them if the command must stop."""


class Parallel(Protocol):
    @property
    def budget(self) -> Pacer: ...

    def run(self, jobs: Sequence[Callable[[], _R]], device: str = ...) -> list[_R]: ...

    def map(
        self,
        work: Callable[[list[_T]], Iterable[_R]],
        items: Sequence[_T],
        size: Callable[[_T], int],
        device: str = ...,
        chunk: int = ...,
    ) -> list[_R]: ...
