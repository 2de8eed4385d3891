import numpy as np

from progsmith.models.encoder import Encoder
from progsmith.models.rerank_network import RerankNetwork
from progsmith.models.reranker import Reranker
from progsmith.search.questions.settings import BuilderSettings

ENCODER = Encoder(BuilderSettings().encoder)


def lesson(thing, word):
    right, wrong = ("largest", "smallest") if word == "highest" else ("smallest", "largest")
    return [
        (f"Who has the {word} {thing}?", f"The {thing} is the {end}.") for end in (right, wrong)
    ]


def test_it_learns_which_reading_goes_with_a_question_and_is_stored_whole():
    batch = [lesson(thing, word) for thing in ("age", "price") for word in ("highest", "lowest")]
    trained = Reranker().trained(ENCODER, [batch] * 20, "cpu")
    stored = Reranker.from_arrays(trained.to_arrays())
    np.testing.assert_equal(stored.to_arrays(), trained.to_arrays())
    for word in "highest", "lowest":
        right, wrong = stored.frozen().scores(ENCODER, lesson("weight", word))
        assert right > wrong


def test_every_tensor_follows_it_to_the_device(monkeypatch):
    network = RerankNetwork(ENCODER).to("meta")
    # It would look at the mask's values, which this device does not have.
    monkeypatch.setattr("transformers.masking_utils.is_tracing", lambda *_: True)
    network(lesson("age", "highest")).sum().backward()
    assert all(parameter.grad.is_meta for parameter in network.parameters())
