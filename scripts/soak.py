"""Puts mixed load and faults on three nodes with little memory, and checks that nothing grows."""

import argparse
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import ROOT
from harness.etcd import Etcd
from harness.faults.network import WiredCluster
from harness.soak.gauges import QUARTERS, Sample, quarters
from harness.soak.trial import Soak
from scripts.faults import say

MEGABYTE = 1 << 20


def report(soak: Soak) -> None:
    counted: dict[str, Counter[str]] = {
        "faults": soak.faults, "operations acknowledged": soak.acknowledged,
        "chores done": soak.chores.done, "chores stopped by a fault": soak.chores.failed}
    print(f"\n{soak.rounds} rounds")
    for title, counts in counted.items():
        print(f"{counts.total()} {title}:", ", ".join(f"{n} {name}"
                                                      for name, n in sorted(counts.items())))
    print(f"{soak.survivor} never restarted, and peaked at {soak.peak_bytes / MEGABYTE:.0f} MB")
    if soak.rounds >= QUARTERS:
        print("Medians by quarter of the run:")
        for node, samples in soak.samples.items():
            for name, values in zip(Sample._fields, zip(*quarters(samples))):
                print(f"{node} {name:12}" + "".join(f"{value:8.0f}" for value in values))
    for found in soak.violations:
        print(f"FAILED: {found.rule}\n{found.evidence}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="default 60")
    parser.add_argument("--limit", type=int, default=64, metavar="MB",
                        help="of each node's memory (default 64)")
    parser.add_argument("--seed", type=int, default=1, help="default 1")
    parser.add_argument("--evidence", type=Path, default=ROOT / "build/soak", metavar="DIR",
                        help="for the history and logs of failed rounds (default build/soak)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    with tempfile.TemporaryDirectory(prefix="trawl-") as repository, Etcd(3) as etcd:
        settings = {"indices.breaker.total.limit": f"{options.limit}mb", "path.repo": repository,
                    "search.default_keep_alive": "30s"}
        with WiredCluster(etcd=etcd, settings=settings) as cluster:
            soak = Soak(cluster, options.seed, options.evidence, say)
            soak.run(options.minutes * 60, options.limit * MEGABYTE, repository)
            report(soak)
            soak.await_release()
    print("Abandoned contexts expired, and the breakers returned to their idle values")
    print(f"{soak.survivor} when fresh: {soak.fresh}\n{soak.survivor} when emptied: {soak.idle}")
    return 1 if soak.violations else 0


if __name__ == "__main__":
    sys.exit(main())
