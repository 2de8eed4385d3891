"""What answers a few questions in NumPy is held to what learns in torch."""

import numpy as np
import pytest

from progsmith.models import rerank_network
from progsmith.models.encoder import Encoder
from progsmith.models.reranker import Reranker
from progsmith.models.scorer import Scorer, averaged
from progsmith.models.scores import FEATURES, WORDS, Sentence, Shape
from progsmith.models.training import weights_of
from progsmith.models.weights import NUMPY

ENCODER = Encoder("sentence-transformers/all-MiniLM-L6-v2")
SHAPE = Shape(modules=7, slots=3, vectors=12, width=16)


def shaken(weights, rng, scale):
    return {n: w + scale * rng.standard_normal(w.shape, np.float32) for n, w in weights.items()}


@pytest.mark.parametrize(("words", "mentions"), [(1, 0), (1, 1), (5, 0), (6, 4), (23, 9)])
def test_the_score_network(words, mentions):
    rng = np.random.default_rng(words + mentions)
    scorers = [Scorer(weights=shaken(Scorer.blank(SHAPE, n).weights, rng, 0.2)) for n in range(2)]
    sentence = Sentence(
        rng.choice([0, 3, 200, WORDS - 1], words),
        rng.standard_normal((words, SHAPE.vectors)).astype(np.float16),
        rng.choice([0, 0, 0.5, 1], (words, SHAPE.modules)).astype(np.float16),
        rng.integers(SHAPE.modules, size=mentions),
        rng.choice([0, 0, 0.25, 1], (mentions, words)).astype(np.float16),
        rng.choice([0, 0, 0, -1, 1], (mentions, FEATURES)).astype(np.float32),
        rng.standard_normal((mentions, 2, SHAPE.vectors)).astype(np.float16),
        rng.integers(1 + np.arange(mentions)),
    )
    [quick], [plain] = (averaged(scorers, device)([sentence]) for device in (NUMPY, "cpu"))
    for ours, theirs in zip(quick, plain, strict=True):
        assert (ours.dtype, ours.flags.c_contiguous) == (theirs.dtype, True)
        np.testing.assert_allclose(ours, theirs, atol=2e-3, rtol=1e-4)


def test_the_encoder():
    texts = ["price", "Région", "unit price", "?", "How many café orders > 3?", "long " * 300]
    quick, plain = (ENCODER.encode(texts, device) for device in (NUMPY, "cpu"))
    for ours, theirs in zip(quick, plain, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.02)


def test_the_reranker(monkeypatch):
    monkeypatch.setattr(rerank_network, "has_fast_bfloat16", lambda: False)
    weights = weights_of(rerank_network.RerankNetwork(ENCODER))
    reranker = Reranker(weights=shaken(weights, np.random.default_rng(0), 0.02))
    pairs = [("Total sales?", "The sum of sales."), ("Who is oldest?", "The name. " * 60)]
    quick, plain = (reranker.scores(ENCODER, pairs, device) for device in (NUMPY, "cpu"))
    assert min(map(abs, plain)) > 0.1
    np.testing.assert_allclose(quick, plain, atol=0.02)
