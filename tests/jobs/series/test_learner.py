from dataclasses import replace

import numpy as np
import pytest
from reference.data_sets import DATA_SETS, events, shaped_like

from progsmith.common.errors import InputError
from progsmith.data.sequences.folder import read_folder
from progsmith.jobs.series.sequences.learner import SequenceLearner
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.sequences.generate import mice
from progsmith.languages.sequences.parser import parse
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.state import DerivationState, Phase

QUICK = {"graph.attempts": 1, "graph.epochs": 3, "baseline.programs": 60}
QUICK |= {"rules.fold": True}
FOLD = "fold(speed[0.3*own_speed - 0.3*other_speed + 0.9*acc])"


def learn(train, changes=(), strategy="derivation", valid=None, seed=0):
    learner = SequenceLearner.prepare(train, valid, dict(changes), strategy)
    state = learner.search(seed).run()
    return learner.design.classifier(state), state


def planted(program):
    """Learn from noisy labels, and return the classifier, its rules and its F1 on clean labels."""
    classifier, state = learn(mice(2000, 0, program, noise=0.05))
    clean = mice(1000, 1, program, noise=0)
    return classifier, state.chosen.derivation, classifier.evaluate(clean)["f1"]


@pytest.mark.slow
def test_a_planted_fold_is_recovered_with_its_numbers():
    classifier, derivation, f1 = planted(FOLD)
    assert derivation == ("fold", "affine:speed")
    (body,) = parse(classifier.program, classifier.schema)["arguments"]
    assert body["carried"][0][0] == pytest.approx(0.9, abs=0.03)
    assert body["weights"][0][0] == pytest.approx(-body["weights"][0][1], rel=0.1)
    assert f1 > 0.97


@pytest.mark.parametrize("size", [100, 1500])
def test_held_out_scores_and_not_size_say_whether_rules_on_frames_are_searched(size):
    def windows(data):
        return SequenceLearner.prepare(data, None, {}).design.settings.rules.windows

    assert windows(replace(mice(size, 0), groups={}))
    assert not windows(events(size, 0, frames=60))


def test_a_gate_is_found_among_two_hundred_examples_without_groups():
    data, changes = replace(mice(200, 0), groups={}), {"program.refinements": 1}
    search = SequenceLearner.prepare(data, None, changes).search()
    assert search.step(DerivationState(Phase.REFINE)).chosen.derivation[:3] == (
        "mean_last_5",
        "if",
        "affine:gap_cm",
    )


def test_with_no_attempts_the_sums_are_all_that_is_scored():
    _, state = learn(mice(200, 0), {"graph.attempts": 0})
    assert {row.derivation[0][:4] for row in state.candidates} == {"sum:"}


@pytest.mark.parametrize("seed", range(3))
def test_the_search_for_a_gate_finds_the_planted_one_with_no_graph(seed):
    changes = {"program.refinements": 1}
    search = SequenceLearner.prepare(mice(2000, seed, noise=0.05), None, changes).search(seed)
    derivation = search.step(DerivationState(Phase.REFINE)).chosen.derivation
    assert derivation[:3] == ("mean_last_5", "if", "affine:gap")
    assert sorted(derivation[3:]) == ["affine:facing", "affine:speed"]


@pytest.mark.slow
def test_a_planted_fold_over_prefixes_is_mostly_recovered_from_frame_labels():
    found = []
    for seed in range(3):
        if found.count(planted := ("map_prefixes", "fold", "affine:speed")) == 2:
            break
        data = mice(500, seed, f"map_prefixes({FOLD})", per_frame=True, noise=0.05)
        search = SequenceLearner.prepare(data, None, {}).search(seed)
        found.append(search.run().chosen.derivation)
    assert found.count(planted) == 2


@pytest.mark.parametrize("seed", range(3))
def test_a_star_comes_within_a_hundredth_of_training_every_program(seed):
    small = {
        "rules.windows": "mean_last_5 mean_all",
        "rules.operators": "add multiply",
        "rules.sequence_operators": "",
        "rules.all_features_cost": 0,
        "rules.fold": False,
        "terms.most": 0,
        "program.depth": 3,
        "graph.attempts": 1,
    }

    def prepared(strategy):
        search = SequenceLearner.prepare(mice(1000, seed), None, small, strategy).search(seed)
        return replace(search, schedule=Schedule(simplify=False, final_epochs=0))

    everything = prepared("enumeration").run()
    assert everything.stop_reason == "tried every program"
    assert len(everything.candidates) == 72

    search = prepared("derivation")
    graph = Graph(search.problem.grammar).unfolded(3, 3)
    state = DerivationState(
        Phase.SELECT,
        queue=[replace(Network.fresh(graph, np.random.default_rng(seed)), quality=0.0)],
    )
    while state.phase != Phase.DONE:
        state = search.step(state)
    assert state.chosen.penalty <= everything.chosen.penalty + 0.01
    assert len(state.candidates) < len(everything.candidates)


@pytest.mark.parametrize("strategy", SequenceLearner.strategies)
@pytest.mark.slow
def test_every_strategy_learns_and_every_row_scores_as_stored(strategy):
    valid = mice(200, 1, FOLD)
    learner = SequenceLearner.prepare(mice(500, 0, FOLD), valid, QUICK, strategy)
    state = learner.search().run()
    assert state.chosen.score > 0.8
    assert state.chosen in state.table
    for row in state.table:
        assert learner.design.classifier(state, row.rules).evaluate(valid)["f1"] == row.score


@pytest.mark.parametrize("name", DATA_SETS)
def test_each_preset_learns_on_data_of_its_shape(name):
    shape = DATA_SETS[name]
    # Few examples make few steps, so the paper's small learning rates are raised.
    changes = {"preset": name, "graph.rate": 0.03, "program.rate": 0.03}
    changes |= {"graph.epochs": 1, "select.max_splits": 2}
    data = shaped_like(shape._replace(examples=60 if shape.per_frame else 200), seed=0)
    classifier, state = learn(data, changes)
    assert classifier.schema.groups == shape.groups
    assert len(classifier.schema.classes) == shape.classes
    assert classifier.predict(data).shape == data.labels.shape
    assert state.chosen.score > 1 / shape.classes


def test_a_heavier_class_is_predicted_more_often():
    data = mice(400, 0, noise=0.5)
    shares = [
        np.mean(
            learn(data, {"graph.attempts": 0, "data.class_weights": w})[0].predict(data) == "social"
        )
        for w in ("5,1", "1,5")
    ]
    assert shares[0] + 0.3 < shares[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data.class_weights": "1,2,3"}, "2 positive numbers"),
        ({"preset": "crim13"}, "groups of crim13: group 'distance_change' has index 5"),
        ({"method": "shot"}, "Did you mean 'short'"),
        ({"rules.operators": "ad"}, "Did you mean 'add'"),
        ({"rules.windows": "mean_last_0"}, "Unknown window"),
        ({"program.depth": 1, "terms.most": 0}, "No program is as shallow"),
    ],
)
def test_a_faulty_setting_is_explained(changes, message):
    with pytest.raises(InputError, match=message):
        SequenceLearner.prepare(mice(20, 0), None, changes)


def test_a_validation_label_that_training_lacks_is_named():
    valid = replace(mice(5, 1), labels=np.array(["attack"] * 5))
    with pytest.raises(InputError, match="'attack' is not among the training classes"):
        SequenceLearner.prepare(mice(20, 0), valid, {})


@pytest.mark.slow
def test_the_defaults_learn_calms21_with_few_rules(shared_data):
    folder = shared_data / "calms21"
    train, valid = (read_folder(folder / name, need_labels=True) for name in ("train", "valid"))
    _, state = learn(train, valid=valid)
    assert state.chosen.score > 0.8
    assert state.chosen.rules <= 12


def test_a_branch_that_overflows_inside_a_fold_is_cut_and_the_fold_stays():
    search = SequenceLearner.prepare(mice(300, 0, FOLD), None, QUICK).search()
    graph = Graph(search.problem.grammar).unfolded(2, 2)
    network = Network.fresh(graph, np.random.default_rng(0))
    (body,) = (edge for edge in graph.kept if edge.parent_rule == "fold")
    network.values[network.layout.parameters[body.node, "affine:gap"][1]] = 3e38
    state = search.step(
        DerivationState(Phase.TRAIN, queue=[network], counters={"looks": 0, "keep": 2})
    )
    (survivor,) = state.queue
    assert state.cuts == 1
    assert set(graph.kept[body]) - set(survivor.graph.kept[body]) == {"affine:gap"}
    assert survivor.quality > 0.8
