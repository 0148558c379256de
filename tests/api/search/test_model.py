"""Seeded random writes and reads must give the brute-force model's answers.

To keep the server up at a failure: bench/compare --against model --hold --seed S --documents D
--reads R --feature narrowing --feature pinned.
"""

from itertools import islice

import pytest

from harness.model import Model
from harness.scenario.features import features_for
from harness.scenario.runner import Remote, play
from harness.scenario.script import Scenario

SMALL = [(seed, documents, 200) for seed, documents in enumerate([3, 20, 60, 150, 300, 400] * 2)]
# Their segments span several windows of documents and many blocks of postings.
LARGE = [(100, 6000, 150), (101, 8000, 80), (102, 5000, 150), (103, 5000, 80)]


@pytest.mark.parametrize("seed, documents, reads", SMALL + LARGE)
def test_answers_match_the_model(client, seed, documents, reads):
    scenario = Scenario(seed, documents, reads, features=list(features_for("model").values()))
    differences = list(islice(play(scenario, Remote(client), Model()), 5))
    assert not differences, "\n".join(differences)
