"""The settings of the networks, apart from them so that reading settings needs no torch."""

from dataclasses import dataclass

from progsmith.common.settings import setting


@dataclass(frozen=True)
class PredictorSettings:
    enabled: bool = setting(True, "Seed graphs from the network, and let it rank programs.")
    width: int = setting(128, "Units in the network's layers.", 8, 4096)
    beam: int = setting(6, "Programs that the network proposes for a question.", 1, 256)
    dropout: float = setting(0.1, "The share of units dropped in training.", 0, 0.9)
    batch: int = setting(64, "Programs in a training step.", 1, 65536)
    encoder: str = setting("", "A pretrained encoder for it to read with: a name, or a folder.")
    pointing: bool = setting(False, "Let it pick a module by the word that is its whole name.")


@dataclass(frozen=True)
class DiscriminatorSettings:
    network: str = setting("compact", "`compact`, or `densenet` for the published DenseNet-40.")
    epochs: int = setting(24, "Epochs for which a winner is trained again.", 1, 1000)
