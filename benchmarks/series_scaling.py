"""Time the default sequence search at ten times the examples, and on series of 10,000 frames.

python benchmarks/series_scaling.py
"""

import time

import tables
from reference.data_sets import events
from threadpoolctl import threadpool_limits

from progsmith import SequenceClassifier

SIZES = [(90, 200), (900, 200), (9000, 200), (90, 10_000)]


def main() -> None:
    threadpool_limits(1)
    warm = events(30, 0)
    SequenceClassifier().fit(warm.frames, warm.labels)
    tables.header("Examples", "Frames", "CPU seconds to fit", "Test accuracy")
    for examples, frames in SIZES:
        train, test = events(examples, 0, frames), events(300, 1, frames)
        start = time.process_time()
        model = SequenceClassifier().fit(train.frames[..., :1], train.labels)
        seconds = f"{time.process_time() - start:.1f}"
        accuracy = model.score(test.frames[..., :1], test.labels)
        tables.row(f"{examples:,}", f"{frames:,}", seconds, accuracy)


if __name__ == "__main__":
    main()
