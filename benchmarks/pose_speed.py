"""How long `predict` takes on hours of two animals, against pyarrow reading the same CSV.

    python benchmarks/pose_speed.py RUN [--store DIR] [--hours 1 10]

RUN has learned from the data of `progsmith generate poses`. Each length is timed in a process of
its own, after a short recording has paid for the imports.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import pyarrow.csv

import progsmith
from progsmith.languages.poses.generate import FPS, simulate, write_deeplabcut

REPEATS = 2


def write(folder, hours):
    """Repeat six simulated minutes."""
    keypoints, _ = simulate(int(360 * FPS), np.random.default_rng(0))
    frames = round(hours * 3600 * FPS)
    path = folder / f"{frames}.csv"
    write_deeplabcut(path, np.resize(keypoints, (frames, *keypoints.shape[1:])))
    return path


def best_time(work):
    """Return the wall time and the CPU time."""
    times = []
    for _ in range(REPEATS):
        started = np.array([time.perf_counter(), time.process_time()])
        work()
        times.append([time.perf_counter(), time.process_time()] - started)
    return np.min(times, axis=0)


def measure(name, store, short, path):
    run = progsmith.load(name, store=store).using({"poses.fps": FPS})
    out = path.with_name("out.jsonl")
    run.write_predictions(short, out)
    labelling = best_time(lambda: run.write_predictions(path, out))
    peak = peak_bytes()
    options = pyarrow.csv.ReadOptions(skip_rows=4, autogenerate_column_names=True)
    return best_time(lambda: pyarrow.csv.read_csv(path, options)), labelling, peak


def peak_bytes():
    if psutil.WINDOWS:
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if psutil.MACOS else 1024)


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--store")
    parser.add_argument("--hours", type=float, nargs="+", default=[1, 10])
    arguments = parser.parse_args()
    print("Hours | CSV MB | pyarrow s, CPU s | predict s, CPU s | Ratio, of CPU s | Peak GB")
    with tempfile.TemporaryDirectory() as scratch:
        short = write(Path(scratch), 0.01)
        for hours in arguments.hours:
            path = apart(write, Path(scratch), hours)
            reading, labelling, peak = apart(measure, arguments.run, arguments.store, short, path)
            size, ratio = path.stat().st_size / 1e6, labelling / reading
            figures = size, reading, labelling, ratio, peak / 1e9
            print(f"{hours:g}", *(np.round(figure, 2) for figure in figures), sep=" | ")


if __name__ == "__main__":
    main()
