"""Learn from sample data, to show the whole product in one step."""

import shutil
from collections.abc import Mapping
from typing import Any

from progsmith._data import generate
from progsmith._learning import Report, learn
from progsmith.jobs.registry import Named, adopt, job_for, open_store
from progsmith.jobs.run import PathLike, Run

_SECONDS = 150


def demo(
    language: Named = "scenes",
    *,
    size: int | None = None,
    settings: Mapping[str, Any] | None = None,
    store: PathLike | None = None,
    progress: Report | None = None,
) -> Run:
    """Generate data under the store's `demo-data`, and learn from it with a part held out."""
    language = adopt(language)
    sample, home = job_for(language).sample_of(language), open_store(store)
    name = home.unused_name(f"demo-{language}")
    data = home.root / "demo-data" / name
    shutil.rmtree(data, ignore_errors=True)  # From a demo that never began; no run reads it.
    generate(language, data, size=size or sample.demo_size)
    return learn(
        data,
        run=name,
        language=language,
        rounds=sample.demo_rounds,
        time=_SECONDS,
        settings=settings,
        store=home.root,
        progress=progress,
    )
