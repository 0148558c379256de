"""Random searches over three clusters must give the answers of one that holds the same indices.

To keep the servers up at a failure: bench/compare --against federation --hold --seed S
--documents 120 --reads 50, with a --feature for each of the test's.
"""

from collections import Counter
from itertools import islice

import pytest

from harness.scenario.features import FEATURES
from harness.scenario.federation import Comparison, federated_scenario, start_federation

SEEDS = 6


@pytest.fixture(scope="module")
def federation():
    with start_federation() as started:
        yield started


@pytest.mark.parametrize("seed", range(SEEDS))
def test_answers_equal_those_of_one_cluster(federation, seed):
    scenario = federated_scenario(seed, 120, 50, sorted(FEATURES)[seed::SEEDS])
    counts = Counter()
    differences = list(islice(Comparison(federation, scenario, counts).play(), 3))
    assert not differences, "\n".join(differences)
    assert counts["searches"] >= 45
