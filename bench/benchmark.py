"""Measures Trawl beside OpenSearch and compares their answers. See docs/benchmarks.md."""

import argparse
import json
import re
import shutil
import signal
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random

from bench.cache import cache_folder, cached
from bench.engine import Engine, Trawl, TrawlCluster
from bench.measure import Options, Results, Run, chosen_shapes
from bench.opensearch import OpenSearch
from bench.page_cache import may_evict
from bench.plot import svg
from bench.report import build_report, markdown
from bench.workload import Workload
from bench.workloads import WORKLOADS
from harness import ROOT, trawl_binary

CLUSTER_WORKLOADS = ["logs", "catalogue", "text"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("--scale", type=float, default=1.0, help="share of the full data to load (default 1)")
    add("--workload", action="append", choices=WORKLOADS, help="may be repeated (default all)")
    add("--nodes", type=int, default=1, choices=(1, 2, 3),
        help=f"with more than one: one replica, and by default {', '.join(CLUSTER_WORKLOADS)}")
    add("--query", default="", metavar="REGEX",
        help="only the shapes whose WORKLOAD/NAME matches")
    add("--list", action="store_true", help="print the shapes with an example of each, and stop")
    add("--trawl-only", action="store_true", help="no peer, so no ratios and no check of answers")
    add("--warm-up", type=float, default=1.5, metavar="SECONDS", help="a shape (default 1.5)")
    add("--time", type=float, default=0.4, metavar="SECONDS", help="a shape (default 0.4)")
    add("--steady", type=float, metavar="SECONDS",
        help="of searching under bulk load (default 15, or 0 with --query or --keep)")
    add("--steady-rate", type=int, default=5000, metavar="N", help="writes a second (default 5000)")
    add("--keep", action="store_true",
        help="keep the loaded data, and use what an earlier --keep left at this scale")
    add("--fresh", action="store_true", help="with --keep: load again")
    add("--hold", action="store_true", help="leave the servers running until interrupted")
    add("--profile", type=float, default=0, metavar="SECONDS",
        help="afterwards, repeat the chosen queries on Trawl for a profiler to watch")
    add("--json", type=Path, default=ROOT / "build/bench.json", metavar="FILE",
        help="where to write the figures (default build/bench.json)")
    add("--plot", type=Path, metavar="FILE", help="also draw the queries' ratios, as SVG")
    arguments = parser.parse_args()
    if arguments.keep and arguments.steady:
        parser.error("--steady would add documents to the data that --keep keeps")
    if arguments.nodes > 1:
        arguments.workload = arguments.workload or CLUSTER_WORKLOADS
        if arguments.keep:
            parser.error("--keep is only for a single node")
    if arguments.steady is None:
        arguments.steady = 0 if arguments.query or arguments.keep else 15
    return arguments


def work_folder(arguments: argparse.Namespace, cleanup: ExitStack) -> Path:
    if arguments.keep:
        folder = cache_folder() / f"kept-{arguments.scale:g}"
        if arguments.fresh and folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(exist_ok=True)
    else:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=cache_folder())))
    folder.chmod(0o755)
    return folder


def repeat_queries(engine: Engine, workloads: list[Workload], options: Options,
                   seconds: float) -> None:
    random = Random("profile")
    shapes = [(w, shape) for w in workloads for shape in chosen_shapes(w, options)]
    probes = [workload.probe(shape, random) for _ in range(200) for workload, shape in shapes]
    pids = ",".join(map(str, engine.pids))
    print(f"Repeating the queries for {seconds:g} s: perf record -g -p {pids}", flush=True)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        random.choice(probes).send(engine.client)


def main() -> int:
    arguments = parse_arguments()
    options = Options(arguments.scale, re.compile(arguments.query), arguments.warm_up,
                      arguments.time, arguments.steady, arguments.steady_rate)
    workloads = [WORKLOADS[name] for name in arguments.workload or WORKLOADS]
    workloads = [workload for workload in workloads if chosen_shapes(workload, options)]
    if not workloads:
        raise SystemExit("No query shape matches; see --list.")
    if (nodes := arguments.nodes) > 1:
        workloads = [workload.replicated(nodes) for workload in workloads]
    if arguments.list:
        for workload in workloads:
            for shape in chosen_shapes(workload, options):
                example = workload.probe(shape, Random(0)).curl("localhost:9200")
                print(f"{workload.name}/{shape}\n  {example}")
        return 0
    if not may_evict() and any(workload.is_cold for workload in workloads):
        print("Leaving out the cold workload, which needs CAP_SYS_NICE.", file=sys.stderr)
        if not (workloads := [workload for workload in workloads if not workload.is_cold]):
            return 1
    if not trawl_binary().exists():
        raise SystemExit(f"{trawl_binary()} is missing; run make.")
    for workload in workloads:
        cached(workload.phases, options.scale)  # A missing corpus shows before the long part.

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    with ExitStack() as cleanup:
        folder = work_folder(arguments, cleanup)
        theirs: Results | None = None
        if not arguments.trawl_only:
            peer = OpenSearch(folder / "opensearch", nodes=nodes)
            cleanup.callback(peer.stop)
            theirs = Run(peer, options, None).measure(workloads)
            if arguments.hold:
                peer.wait_until_quiet()
            else:
                peer.stop()
        trawl = TrawlCluster(folder / "trawl", nodes) if nodes > 1 else Trawl(folder / "trawl")
        cleanup.callback(trawl.stop)
        ours = Run(trawl, options, theirs).measure(workloads)
        report = build_report(ours, theirs, options.scale, nodes)
        print(markdown(report), flush=True)
        arguments.json.parent.mkdir(parents=True, exist_ok=True)
        arguments.json.write_text(json.dumps(report, indent=1) + "\n")
        if arguments.plot:
            arguments.plot.write_text(svg(report))
        if arguments.profile:
            repeat_queries(trawl, workloads, options, arguments.profile)
        if arguments.hold:
            print("The servers are running; interrupt to stop them.", flush=True)
            with suppress(KeyboardInterrupt):
                signal.pause()
    return 1 if report["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
