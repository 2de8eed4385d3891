"""Every tensor must follow its network to the device. Torch's meta device stands in for a GPU."""

import numpy as np
import pytest
import torch
from torch.fx.experimental import _config as meta_options

from progsmith.models.compact import Compact
from progsmith.models.densenet import DenseNet
from progsmith.models.lstm import Lstm
from progsmith.models.masked_picture import Mask, MaskedPicture
from progsmith.models.network import Network, Text, decode
from progsmith.models.score_network import ScoreNetwork
from progsmith.models.scores import FEATURES, Sentence
from progsmith.models.settings import PredictorSettings

MODULES, WORDS, VECTORS = 3, 4, 6


def assert_trains_on_meta(network, *outputs):
    sum(output.sum() for output in outputs).backward()
    assert all(output.is_meta for output in outputs)
    assert all(parameter.grad.is_meta for parameter in network.parameters())


def predictor_and_text(device):
    allowed = torch.ones(2 * MODULES, MODULES, dtype=torch.bool)
    network = Network(WORDS, allowed, PredictorSettings(width=8, pointing=True), VECTORS)
    words = torch.ones(1, WORDS, dtype=torch.long, device=device)
    return network.to(device), Text(words, words, torch.ones(1, WORDS, VECTORS, device=device))


def test_the_predictor_scores_on_its_device():
    network, text = predictor_and_text("meta")
    assert_trains_on_meta(network, network(text, text.words, text.words))


@pytest.mark.parametrize("at_random", [False, True])
def test_decoding_makes_no_tensor_on_the_default_device(at_random):
    """It reads its tensors' values, so here the network is real and the default device is not."""
    network, text = predictor_and_text("cpu")
    with torch.device("meta"):
        [found] = decode(network, text, [0, 0, 0], 2, 5, at_random)
    assert len(found) == 2


def test_the_score_network_scores_on_its_device():
    network, one = ScoreNetwork(MODULES, 2, VECTORS, 8).to("meta"), np.zeros(1, np.int64)
    sentence = Sentence(
        words=np.arange(WORDS),
        vectors=np.ones((WORDS, VECTORS)),
        named=np.ones((WORDS, MODULES)),
        modules=one,
        covers=np.ones((1, WORDS)),
        features=np.ones((1, FEATURES)),
        texts=np.ones((1, 2, VECTORS)),
        topics=one,
    )
    assert_trains_on_meta(network, *network([sentence]))


@pytest.mark.parametrize("kind", [Compact, DenseNet])
def test_a_discriminator_scores_on_its_device(kind):
    view = MaskedPicture(np.zeros((32, 32, 3), np.uint8), (Mask(((0, 0, 9, 9),)),) * 2)
    data = {name: torch.tensor(a, device="meta") for name, a in kind.encode([view], {}).items()}
    network, rows = kind().to("meta"), torch.zeros(2, dtype=torch.long, device="meta")
    with meta_options.patch(meta_nonzero_assume_all_nonzero=True):
        assert_trains_on_meta(network, network(data, rows))


def test_the_lstm_runs_on_its_device():
    network = Lstm(3, 4, 2).to("meta")
    vector = torch.ones(network.size, device="meta", requires_grad=True)
    network.run_with(vector, torch.ones(5, 2, 3, device="meta")).sum().backward()
    assert vector.grad.is_meta
