"""A short run of the fault test, and proof that it notices broken replication."""

import pytest

from harness.faults.injector import KINDS
from harness.faults.load import Load
from harness.faults.network import WiredCluster
from harness.faults.trial import INDICES, check_load, create_indices, run_trial

pytestmark = pytest.mark.concurrent


def test_no_guarantee_breaks_under_each_kind_of_fault(tmp_path):
    report = run_trial(seed=1, faults=len(KINDS), evidence=tmp_path, say=print)
    assert not report.violations, f"{report}\nThe history and the logs are in {tmp_path}"


def test_the_checker_finds_writes_that_never_reached_a_replica():
    with WiredCluster() as cluster:
        create_indices(cluster)
        victim = cluster.primary("pairs")
        with cluster.network.cut(cluster.links_from(victim), "forge"):
            with Load(cluster, list(INDICES)) as load:
                load.wait_for_writes(300)
            victim.stop()
        cluster.wait_for("yellow")
        victim.start()
        assert "an acknowledged write is lost" in {found.rule for found in check_load(load)}
