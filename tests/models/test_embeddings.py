import sys

import numpy as np
import pytest

from progsmith.models.embeddings import embed, locate_embedder, nearest, nearest_without_faiss
from progsmith.search.questions.settings import NeighbourSettings


def test_a_paraphrase_is_nearest_with_the_model_in_a_local_folder():
    folder = str(locate_embedder(NeighbourSettings().model))
    known = embed(folder, ["What color is the ball?", "How many cubes are there?"], "cpu")
    assert nearest(known, embed(folder, ["Count the cubes."], "cpu"), 5) == [[1, 0]]


@pytest.mark.skipif(sys.platform == "darwin", reason="FAISS is not used on macOS")
def test_the_path_for_macos_agrees_with_faiss():
    known, queries = np.random.default_rng(0).normal(size=(2, 200, 16)).astype(np.float32)
    assert nearest_without_faiss(known, queries, 2) == nearest(known, queries, 2)
