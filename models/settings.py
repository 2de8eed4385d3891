"""The settings of the networks, apart from them so that reading settings needs no torch."""

from dataclasses import dataclass

from progsmith.common.settings import setting

NETWORKS = ("compact", "densenet")


@dataclass(frozen=True)
class PredictorSettings:
    enabled: bool = setting(True, "Seed graphs from the network, and let it rank programs.")
    width: int = setting(128, "Units in the network's layers.", 8, 4096)
    beam: int = setting(6, "Programs that the network proposes for a question.", 1, 256)
    dropout: float = setting(0.1, "The share of units dropped in training.", 0, 0.9)
    learning_rate: float = setting(0.003, "Adam's rate, at first.", 0, 1)
    batch: int = setting(64, "Programs in a training step.", 1, 65536)
    steps: int = setting(100, "Training steps in a round, at most.")
    averaging: int = setting(50, "Steps over which its weights are averaged. 1 is off.", 1)
    hidden_words: float = setting(0.005, "The share of words hidden in training.", 0, 0.9)
    encoder: str = setting("", "A pretrained encoder for it to read with: a name, or a folder.")
    pointing: bool = setting(False, "Let it pick a module by the word that is its whole name.")


@dataclass(frozen=True)
class NeighbourSettings:
    enabled: bool = setting(True, "Seed graphs from the nearest Solved question.")
    always: bool = setting(False, "Embed every question, not just those that no proposal fits.")
    model: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2", "A sentence-transformers name, or a folder."
    )


@dataclass(frozen=True)
class DiscriminatorSettings:
    network: str = setting("compact", "`compact`, or `densenet` for the published DenseNet-40.")
    side: int = setting(128, "The pixels along each side of the picture that it sees.", 32, 1024)
    batch: int = setting(64, "Examples in a training step.", 1, 65536)
    trial_epochs: int = setting(4, "Epochs after which a candidate is scored.", 1, 1000)
    epochs: int = setting(24, "Epochs for which a winner is trained again.", 1, 1000)
    trial_examples: int = setting(800, "Examples that a candidate trains on, at most.", 1)
    mixed_precision: bool = setting(True, "Compute in bfloat16 on a GPU that has it.")


@dataclass(frozen=True)
class BuilderSettings:
    enabled: bool = setting(False, "Build programs from the leaves up, in place of the lexicon.")
    size: int = setting(7, "Modules with arguments in a built program, at most.", 1, 30)
    beam: int = setting(24, "Parts of each type that are kept at each size.", 1, 1000)
    try_beam: int = setting(1000, "The beam while learning, at most: a graph follows it.", 1, 1000)
    margin: float = setting(8.0, "Do not run a program whose score is this far below the best.")
    networks: int = setting(2, "Networks whose scores are averaged.", 1, 16)
    width: int = setting(128, "Units in each network's layers.", 8, 1024)
    encoder: str = setting(
        "sentence-transformers/all-MiniLM-L6-v2", "A pretrained encoder to read with, or none."
    )
    dropout: float = setting(0.2, "The share of units dropped in training.", 0, 0.9)
    learning_rate: float = setting(0.002, "Adam's rate, at first.", 0, 1)
    batch: int = setting(32, "Questions in a training step, at most.", 4, 65536)
    steps: int = setting(12, "Training steps that a small round is split into.", 1)
    passes: int = setting(1, "Times that a round trains on each of its questions.", 1)
    name_matching: bool = setting(True, "Start each word as meaning the modules named like it.")
    averaging: int = setting(100, "Steps over which the weights are averaged, at most.", 1)
