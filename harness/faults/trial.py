"""One run of the fault test."""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from harness.cluster import Cluster
from harness.etcd import Etcd
from harness.faults.checker import Violation, check, violation
from harness.faults.copies import read_copies
from harness.faults.history import Kind, Operation, Outcome
from harness.faults.injector import KINDS, Injector
from harness.faults.load import Load
from harness.faults.network import WiredCluster

# `pairs` keeps almost no log, so it recovers from files, and soon gives up on a node that is away.
INDICES: dict[str, dict[str, object]] = {
    "pairs": {"number_of_shards": 3, "number_of_replicas": 1,
              "translog.flush_threshold_size": "16kb", "translog.retention.size": "1kb",
              "unassigned.node_left.delayed_timeout": "1s"},
    "triples": {"number_of_shards": 2, "number_of_replicas": 2,
                "unassigned.node_left.delayed_timeout": "3s"},
}
QUICK_ETCD = ("--heartbeat-interval=50", "--election-timeout=500")
QUICK_LEASE = {"cluster.lease": "2s"}
ACKNOWLEDGED_PER_FAULT = 1  # Of each kind of operation, at the least.
# What the nodes' logs show of the paths that the faults reached.
EVENTS = {"copies taken out of sync": "goes on without", "recoveries from files": "sends its files",
          "rollbacks": "undoes", "changes of leader": "this node is the leader"}


@dataclass
class Report:
    history: Sequence[Operation]
    faults: Counter[str]
    events: dict[str, int]
    violations: list[Violation]

    def __str__(self) -> str:
        counts = Counter((operation.kind, operation.outcome) for operation in self.history)
        errors = Counter(operation.error.partition(":")[0] for operation in self.history
                         if operation.outcome == "unknown")
        lines = [f"{'':<10}" + "".join(f"{outcome:>14}" for outcome in get_args(Outcome))]
        lines += [f"{kind:<10}" + "".join(f"{counts[kind, outcome]:>14}"
                                          for outcome in get_args(Outcome))
                  for kind in get_args(Kind)]
        for title, counted in ((f"{self.faults.total()} faults", self.faults),
                               ("Unknown outcomes", errors), ("Events", self.events)):
            lines.append(f"{title}: " + ", ".join(f"{n} {name}"
                                                  for name, n in sorted(counted.items())))
        for rule, count in Counter(found.rule for found in self.violations).items():
            first = next(found for found in self.violations if found.rule == rule)
            lines.append(f"FAILED, {count} times: {rule}. The first:\n{first.evidence}")
        return "\n".join(lines if self.violations else [*lines, "No guarantee was broken."])


def create_indices(cluster: Cluster) -> None:
    for name, settings in INDICES.items():
        cluster.client.put(f"/{name}", {"settings": settings, "mappings": {
            "properties": {"token": {"type": "keyword"}}}})
    cluster.wait_for_green()


def check_load(load: Load) -> list[Violation]:
    """After it has ended."""
    return check(load.history, read_copies(load.cluster, load.indices, load.fields))


def check_effort(history: Sequence[Operation], faults: Counter[str]) -> Iterator[Violation]:
    """A run in which little happened proves nothing."""
    done = Counter(operation.kind for operation in history if operation.outcome == "acknowledged")
    for kind in get_args(Kind):
        if done[kind] < max(1, ACKNOWLEDGED_PER_FAULT * faults.total()):
            yield violation("too few operations were acknowledged", f"{kind}: {done[kind]}")
    for fault in KINDS:
        if 2 * faults[fault] < faults.total() // len(KINDS):
            yield violation("too few faults ran", f"{fault}: {faults[fault]}")


def save_evidence(load: Load, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "history").write_text("".join(f"{operation}\n" for operation in load.history))
    for node in load.cluster:
        shutil.copy(node.log_path, folder / f"{node}.log")


def run_trial(seed: int, faults: int, evidence: Path, say: Callable[[str], None]) -> Report:
    """The history and the nodes' logs are left in `evidence`."""
    with Etcd(3, *QUICK_ETCD) as etcd, WiredCluster(etcd=etcd, settings=QUICK_LEASE) as cluster:
        create_indices(cluster)
        injector, load = Injector(cluster, seed, say), Load(cluster, list(INDICES), seed)
        try:
            with load:
                injector.run(faults)
                cluster.wait_for_green()
                load.wait_for_writes(50)
            violations = [*check_load(load), *check_effort(load.history, injector.counts)]
        finally:
            save_evidence(load, evidence)
        events = {name: sum(len(re.findall(text, node.log)) for node in cluster)
                  for name, text in EVENTS.items()}
        return Report(load.history, injector.counts, events, violations)
