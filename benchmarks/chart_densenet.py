"""Train DenseNet-40 on the published schedule, and time it against a plain float32 version.

    python benchmarks/chart_densenet.py make DATA FILE.npz
    python benchmarks/chart_densenet.py train FILE.npz --device cuda

`make` needs progsmith, and a folder from `progsmith generate charts`. It writes one triplet's
pictures and masks. `train` needs only torch, NumPy and this clone.
"""

import argparse
import sys
import time
import types
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch

if find_spec("progsmith") is None:  # Not installed: its subpackages are the clone's folders.
    sys.modules["progsmith"] = types.ModuleType("progsmith")
    sys.modules["progsmith"].__path__ = [str(Path(__file__).parent.parent)]

from progsmith.common.arrays import Arrays
from progsmith.models.densenet import DenseNet
from progsmith.models.discriminator import BATCH, Discriminator
from progsmith.models.masked_picture import Mask, shown
from progsmith.models.settings import DiscriminatorSettings

SETTINGS = DiscriminatorSettings(network="densenet")
SIDE = 256
TRIPLET = "Is X the maximum? [vertical bar]"
PROGRAM = "discriminator(look_up(find[X]), whole_picture)"


def make(folder: Path, out: Path, triplet: str, program: str) -> None:
    from chart_data import templated_charts

    from progsmith.data.answers import normalise
    from progsmith.jobs.questions.languages import new_library
    from progsmith.languages.charts.language import language as charts
    from progsmith.languages.interpreter import Interpreter
    from progsmith.search.questions.settings import QuestionSettings

    schema = {"library": "published", "annotations": True, "side": SIDE}
    templated, library = (
        templated_charts(folder, schema),
        new_library(charts, schema, QuestionSettings()),
    )
    asked = [e for e in templated.examples if e.question == triplet and not templated.fault(e)]
    examples = Interpreter.of(library, templated.inputs, [example.input for example in asked], [])
    views = examples.features(library.parse(program))
    labels = np.array([normalise(example.answer) == "yes" for example in asked])
    np.savez_compressed(out, labels=labels, **Discriminator(SETTINGS).encode(views))
    print(f"{out}: {len(labels)} examples")


def plain_epoch(
    network: DenseNet, data: Arrays, labels: np.ndarray, rows: np.ndarray, device: str
) -> None:
    """Mask each picture on the host, and train in float32."""
    optimiser = network.optimiser()
    for start in range(0, len(rows), BATCH):
        batch, pictures = rows[start : start + BATCH], []
        for row in batch:
            picture = data["pictures"][data["picture"][row]]
            for boxes, colour in zip(data["boxes"][row], data["colours"][row], strict=True):
                mask = Mask(tuple(map(tuple, boxes)), tuple(colour) if colour[0] >= 0 else ())
                pictures.append((255 - picture) * shown(picture, mask)[..., None] / np.float32(255))
        both = torch.as_tensor(np.stack(pictures), device=device).permute(0, 3, 1, 2)
        targets = torch.as_tensor(labels[batch], device=device).long()
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(
            network.scores(both.unflatten(0, (-1, 2))), targets
        ).backward()
        optimiser.step()
    next(network.parameters()).cpu()  # Waits for the device.


def rate(epoch: Callable[[], object], examples: int) -> float:
    epoch()  # The first one pays for setting up.
    started = time.perf_counter()
    epoch()
    return examples / (time.perf_counter() - started)


def train(file: Path, device: str, epochs: int, timed: int) -> None:
    data = dict(np.load(file))
    labels = data.pop("labels")
    answers = np.where(labels, "yes", "no")
    held = data["picture"] % 5 == 1
    training, held_back = np.flatnonzero(~held), np.flatnonzero(held)
    rows, plain, network = training[:timed], DenseNet().to(device), Discriminator(SETTINGS)
    slow = rate(lambda: plain_epoch(plain, data, labels, rows, device), len(rows))
    fast = rate(lambda: network.trained(data, answers, rows, 0, device), len(rows))
    print(f"{fast:.1f} pictures/s on {device}, against {slow:.1f} for plain float32")
    for epoch in range(1, epochs + 1):
        network = network.trained(data, answers, training, 0, device)
        accuracy = (network.answers(data, held_back, device) == labels[held_back]).mean()
        print(f"epoch {epoch}: {accuracy:.1%} of {len(held_back)} held back", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    making, training = commands.add_parser("make"), commands.add_parser("train")
    making.add_argument("folder", type=Path)
    making.add_argument("out", type=Path)
    making.add_argument("--triplet", default=TRIPLET)
    making.add_argument("--program", default=PROGRAM)
    making.set_defaults(command=make)
    training.add_argument("file", type=Path)
    training.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    training.add_argument("--epochs", type=int, default=SETTINGS.epochs)
    training.add_argument("--timed", type=int, default=2048, help="Examples to time.")
    training.set_defaults(command=train)
    arguments = vars(parser.parse_args())
    arguments.pop("command")(**arguments)


if __name__ == "__main__":
    main()
