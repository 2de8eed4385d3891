"""The garbage collector's pace, for the processes that progsmith starts itself."""

import gc

_ALLOCATIONS_BETWEEN_PASSES = 20_000


def collect_seldom() -> None:
    """Imports and searches make many small objects that last, and each pass walks them again."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_PASSES)
