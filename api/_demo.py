"""Learn from sample data, to show the whole product in one step."""

import shutil
from collections.abc import Mapping
from typing import Any

from progsmith._data import generate
from progsmith._learning import Report, learn
from progsmith.jobs.job import job_for
from progsmith.jobs.run import PathLike, Run
from progsmith.languages.registry import Named, adopt
from progsmith.store.runs import Store

_SECONDS = 150
_SIZES = {"charts": 2000, "arithmetic": 400}  # Pictures are slow to read, and so is an encoder.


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
    job, home = job_for(language), Store.at(store)
    name = home.unused_name(f"demo-{language}")
    data = home.root / "demo-data" / name
    shutil.rmtree(data, ignore_errors=True)  # From a demo that never began; no run reads it.
    generate(language, data, size=size or _SIZES.get(language))
    return learn(
        data,
        run=name,
        language=language,
        rounds=job.DEMO_ROUNDS,
        time=_SECONDS,
        settings=settings,
        store=home.root,
        progress=progress,
    )
