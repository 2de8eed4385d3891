import numpy as np
import pytest
import torch

from progsmith.models import discriminator
from progsmith.models.colour_layers import colour_layers
from progsmith.models.densenet import DenseNet, masked
from progsmith.models.discriminator import Discriminator
from progsmith.models.masked_picture import Mask, MaskedPicture, shown
from progsmith.models.settings import DiscriminatorSettings

SIDE = 32


def two_bars(count):
    """Is the bar in the first mask taller than the one in the second?"""
    rng, views, labels = np.random.default_rng(0), [], []
    for _ in range(count):
        picture, masks = np.full((SIDE, SIDE, 3), 255, np.uint8), []
        tops = rng.permutation([rng.integers(2, 12), rng.integers(18, 28)])
        for left, top in zip(rng.permutation([4, 18]), tops, strict=True):
            picture[top:, left : left + 8] = rng.integers(0, 120, 3)
            masks.append(Mask(((left, top, left + 8, SIDE),)))
        views.append(MaskedPicture(picture, tuple(masks)))
        labels.append("yes" if tops[0] < tops[1] else "no")
    return views, np.array(labels)


def test_densenet_has_the_published_shape():
    network = DenseNet()
    layers = [m for m in network.modules() if isinstance(m, torch.nn.Conv2d | torch.nn.Linear)]
    assert len(layers) == 40
    assert (layers[0].in_channels, layers[0].out_channels) == (3, 64)
    assert layers[1].in_channels == 2 * 64  # The one first convolution serves both inputs.
    assert [layer.out_channels for layer in layers[1:-1] if layer.kernel_size == (3, 3)] == [
        12
    ] * 18
    assert network.scores(torch.zeros(1, 2, 3, 256, 256)).shape == (1, 2)


def test_densenet_has_the_published_schedule():
    assert (discriminator.BATCH, DiscriminatorSettings().epochs) == (64, 24)
    assert isinstance(DenseNet().optimiser(), torch.optim.SGD)
    rates = [0.1] * 8 + [0.01] * 4 + [0.001] * 4 + [0.0001] * 4 + [0.00001] * 4
    assert [DenseNet.rate(epoch) for epoch in range(24)] == pytest.approx(rates)


@pytest.mark.parametrize("network", ["compact", "densenet"])
def test_a_discriminator_learns_a_small_task(network, monkeypatch):
    monkeypatch.setattr(discriminator, "BATCH", 16)
    settings, (views, labels) = DiscriminatorSettings(network), two_bars(160)
    data, rows = Discriminator(settings).encode(views), np.arange(160)
    trained = Discriminator(settings).trained(data, labels, rows[:120], 0, "cpu", epochs=5)
    assert (trained.answers(data, rows[120:], "cpu") == (labels[120:] == "yes")).mean() >= 0.9


@pytest.mark.parametrize("network", ["compact", "densenet"])
def test_training_goes_on_from_a_stored_epoch_as_if_unbroken(network, monkeypatch):
    monkeypatch.setattr(discriminator, "BATCH", 4)
    settings, (views, labels) = DiscriminatorSettings(network), two_bars(8)
    given = Discriminator(settings).encode(views), labels, np.arange(8), 1, "cpu"
    stored = Discriminator(settings).trained(*given).to_arrays()
    resumed = Discriminator(settings).with_arrays(stored).trained(*given)
    np.testing.assert_equal(resumed.weights, Discriminator(settings).trained(*given, 2).weights)


def test_masks_made_in_a_batch_equal_those_made_one_by_one():
    rng, views = np.random.default_rng(1), []
    for _ in range(20):
        picture = rng.choice(np.array([0, 10, 200], np.uint8), (SIDE, SIDE, 3))
        corners = np.sort(rng.integers(SIDE + 1, size=(2, 3, 2, 2)), axis=2).reshape(2, 3, 4)
        first, second = (tuple(map(tuple, boxes[: rng.integers(1, 4)])) for boxes in corners)
        views.append(MaskedPicture(picture, (Mask(first), Mask(second, (0, 10, 200)))))
    data = {name: torch.tensor(array) for name, array in DenseNet.encode(views, {}).items()}
    batch = masked(data, torch.arange(20)).permute(0, 1, 3, 4, 2)
    plain = [[(255 - s.picture) * shown(s.picture, m)[..., None] for m in s.masks] for s in views]
    np.testing.assert_allclose(batch, np.array(plain) / 255, atol=1e-6)


def test_colour_layers_give_each_colours_area_and_extent():
    rng = np.random.default_rng(2)
    palette = np.array([(255, 255, 255), (200, 0, 0), (0, 90, 0), (64, 64, 64)], np.uint8)
    for _ in range(10):
        codes = rng.choice(4, (SIDE, SIDE), p=[0.3, 0.45, 0.2, 0.05])
        inside = shown(palette[codes], Mask(((*rng.integers(8, size=2), 30, 28),)))
        layers = np.zeros((4, 35), np.float32)
        colour_layers(palette[codes], inside, layers)
        for code, layer in enumerate(layers[:3], 1):
            rows, columns = np.nonzero((codes == code) & inside)
            assert layer[:2] == pytest.approx([2 * len(rows) ** 0.5 / SIDE, (code < 3) / 2])
            extent = rows.min(), rows.max(), columns.min(), columns.max()
            assert (layer[[5, 11, 12, 18]] + 0.5) * SIDE == pytest.approx(extent, abs=1e-4)
        assert not layers[3].any()
