"""Time a training step at Crim13's shape, and a whole search at its size, on generated data.

python benchmarks/sequence_speed.py step      against the plain twin, and on CUDA if present
python benchmarks/sequence_speed.py scaling   at ten times the frames and the examples
python benchmarks/sequence_speed.py memory    one attempt of the search on 12,404 x 100 x 19
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
import torch
from reference.data_sets import DATA_SETS, shaped_like
from reference.sequences import frame_by_frame

from progsmith.jobs.series.sequences.learner import SequenceLearner
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.sequences.training.cross_validation import CrossValidation
from progsmith.languages.sequences.training.tensors import TensorGraph, autograd, loss
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.state import Phase
from progsmith.search.derivation.trainer import Trainer, softmax_edges

CRIM13 = DATA_SETS["crim13"]


def prepared(examples: int, frames: int) -> SequenceLearner:
    data = shaped_like(CRIM13._replace(examples=examples + 200, frames=frames), seed=0)
    train, valid = data.take(slice(examples)), data.take(slice(examples, None))
    return SequenceLearner.prepare(train, valid, {"preset": "crim13"})


def unfolded_graphs() -> dict[str, Network]:
    """Return the graph that the search trains after its second unfolding, and the full one."""
    search = prepared(1000, 100).search()
    state = search.start()
    while state.phase != Phase.TRAIN or state.queue[0].graph.holes:
        state = search.step(state)
    graph = state.queue[0].graph
    full = Graph(graph.grammar).unfolded(4, 4)
    return {
        "unfolded": state.queue[0],
        "never pruned": Network.fresh(full, np.random.default_rng(0)),
    }


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """Return the median time of some calls, after one to warm up, and the result."""
    result, times = work(), []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def difference(found: Any, expected: Any) -> str:
    return f"{np.abs(found - expected).max() / np.abs(expected).max():.0e}"


def compare(name: str, network: Network, problem: CrossValidation) -> None:
    batch, layout = problem.splits[0].train_batches[0], network.layout
    values = softmax_edges(network.values, layout.bounds)
    frames = torch.tensor(batch.frames[:, : CRIM13.features]).transpose(1, 2).contiguous()

    def plain(leaf: torch.Tensor) -> torch.Tensor:
        return frame_by_frame(layout, leaf, frames, per_frame=True)

    slow, gradient = timed(lambda: autograd(lambda v: loss(plain(v), batch), values, "cpu"), 3)
    outputs = plain(torch.tensor(values)).transpose(1, 2).numpy()
    print(f"{name}: {layout.graph.size}\n  frame by frame: {slow * 1000:,.0f} ms")
    devices = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
    paths = {"kernel": problem.runnable(layout)}
    paths |= {
        f"torch, {d}": TensorGraph(layout, problem.splits[0].windows, CRIM13.features, d)
        for d in devices
    }
    for path, graph in paths.items():
        fast, found = timed(
            lambda graph=graph: graph.gradient(values, batch), 9 if path == "kernel" else 3
        )
        print(
            f"  {path}: {fast * 1000:,.1f} ms, {slow / fast:.0f} times as fast; relative error "
            f"{difference(graph.outputs(values, batch), outputs)} in outputs, "
            f"{difference(found, gradient)} in gradients"
        )


def step() -> None:
    problem = prepared(1000, 100).search().problem
    assert isinstance(problem, CrossValidation)
    for name, network in unfolded_graphs().items():
        compare(name, network, problem)


def scaling() -> None:
    network = unfolded_graphs()["unfolded"]

    def epoch(examples: int, frames: int) -> float:
        search = prepared(examples, frames).search()
        trainer = Trainer(search.problem, search.schedule)
        return timed(lambda: trainer.fit(network, 1, 1e-4, np.random.default_rng(0)), 3)[0]

    base = epoch(2000, 100)
    print(f"An epoch of 2,000 x 100: {base:.2f} s")
    print(f"  ten times the frames: {epoch(2000, 1000) / base:.1f} times as long")
    print(f"  ten times the examples: {epoch(20_000, 100) / base:.1f} times as long")


def memory() -> None:
    data = shaped_like(CRIM13._replace(examples=12_404 + 3077), seed=0)
    train, valid = data.take(slice(12_404)), data.take(slice(12_404, None))
    start = time.process_time()
    settings = {"data.groups": "crim13", "graph.attempts": 1}
    learner = SequenceLearner.prepare(train, valid, settings)
    chosen = learner.search().run().chosen
    assert chosen is not None
    print(f"{train.frames.shape}: {time.process_time() - start:.0f} CPU seconds, ", end="")
    print(f"peak {peak_bytes() / 1e9:.2f} GB, validation F1 {chosen.score:.3f}\n{chosen.program}")


def peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


if __name__ == "__main__":
    parts = {"step": step, "scaling": scaling, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    torch.set_num_threads(1)
    parts[parser.parse_args().part]()
