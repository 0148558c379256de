"""Times searches of a local and a remote cluster over a simulated link, on Trawl and OpenSearch.
See docs/cross-cluster.md."""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from bench.cache import cache_folder
from bench.cross_cluster.measure import Bulks, Pair, Samples, generate
from bench.cross_cluster.plot import svg
from bench.cross_cluster.report import build_report, faults, markdown
from bench.engine import Engine, Trawl
from bench.opensearch import OpenSearch
from bench.report import machine
from harness import ROOT


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/cross-cluster", description=__doc__)
    add = parser.add_argument
    add("--trawl-only", action="store_true", help="check its modes only against each other")
    add("--warm-up", type=float, default=20,
        help="seconds for OpenSearch, of which Trawl gets a tenth (default 20)")
    add("--json", type=Path, default=ROOT / "build/cross-cluster.json")
    add("--plot", type=Path, default=ROOT / "build/cross-cluster.svg")
    return parser.parse_args()


def other_cpu_seconds() -> float:
    """What the machine has used, less this process and its children that have ended."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def measure(local: Engine, remote: Engine, bulks: Bulks, warm_up_seconds: float) -> Samples:
    with ExitStack() as cleanup:
        for engine in (local, remote):
            cleanup.callback(engine.stop)
        with ThreadPoolExecutor() as pool:
            for start in [pool.submit(engine.start) for engine in (local, remote)]:
                start.result()
        samples = Pair(local, remote).measure(bulks, warm_up_seconds)
    return samples


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    bulks, started, used_before = generate(), time.monotonic(), other_cpu_seconds()
    with tempfile.TemporaryDirectory(dir=cache_folder()) as name:
        (folder := Path(name)).chmod(0o755)
        theirs = {} if arguments.trawl_only else measure(
            OpenSearch(folder / "peer-local"), OpenSearch(folder / "peer-remote"), bulks,
            arguments.warm_up)
        ours = measure(Trawl(folder / "local"), Trawl(folder / "remote", serves_clusters=True),
                       bulks, arguments.warm_up)
    capacity = (time.monotonic() - started) * (os.cpu_count() or 1)
    report = {"machine": machine(),
              "other_cpu_share": max(0, other_cpu_seconds() - used_before) / capacity,
              **build_report(ours, theirs)}
    print(markdown(report))
    for path, text in ((arguments.json, json.dumps(report, indent=1) + "\n"),
                       (arguments.plot, svg(report))):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return 1 if faults(report) else 0


if __name__ == "__main__":
    sys.exit(main())
