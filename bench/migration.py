"""Migrates a real OpenSearch with `trawl migrate`, prints the rate, and compares the answers."""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bench.cache import cache_folder, cached
from bench.engine import Engine, Trawl
from bench.ingest import encode_bulks, send_all
from bench.measure import Options, Run
from bench.opensearch import OpenSearch
from bench.report import find_fault
from bench.workload import Workload
from bench.workloads import WORKLOADS
from harness import trawl_binary
from harness.probe import Json

# Of each workload's data, for a million documents in all.
SHARES = {"logs": 0.5, "catalogue": 1.0, "nested": 0.5, "places": 0.75, "pipeline": 0.5}
ROUTED, ROUTED_SHARDS = "logs", 3
ALIAS = "failures"
# With these OpenSearch scores as Elasticsearch does, and Trawl needs neither.
EXPECTED_LISTING = re.compile(r"\[use_similarity\]|\[index\.similarity\.default\]")


def chosen_workloads() -> list[Workload]:
    return [replace(WORKLOADS[name], shards=ROUTED_SHARDS) if name == ROUTED else WORKLOADS[name]
            for name in SHARES]


def load(source: Engine, workload: Workload, scale: float) -> None:
    client, name = source.client, workload.name
    for pipeline, body in workload.pipelines.items():
        client.put(f"/_ingest/pipeline/{pipeline}", body)
    client.put(f"/_component_template/{name}", {"template": source.adapt(workload.definition)})
    client.put(f"/_index_template/{name}", {"index_patterns": [f"{name}*"], "composed_of": [name]})
    client.put(f"/{name}")
    for phase in cached(workload.phases, scale * SHARES[name]):
        bulks = (phase.routed() if name == ROUTED else phase).bulks
        send_all(client.port, encode_bulks(name, bulks))
    # Deleted documents count in scores until they are merged away, and a copy has none.
    client.post(f"/{name}/_refresh")
    if client.get(f"/{name}/_stats/docs")["_all"]["primaries"]["docs"]["deleted"]:
        client.post(f"/{name}/_forcemerge", max_num_segments=1)
        client.post(f"/{name}/_refresh")


def migrate(source: Engine, target: Engine) -> tuple[float, list[str]]:
    """The seconds that it took, and what it left out unexpectedly."""
    started = time.perf_counter()
    result = subprocess.run(
        [trawl_binary(), "migrate", source.url, "--url", target.url, "--skip-unsupported"],
        stdout=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - started
    lines = [line for line in result.stdout.splitlines() if not EXPECTED_LISTING.search(line)]
    print("\n".join(lines), flush=True)
    if result.returncode:
        raise SystemExit("The migration failed.")
    return seconds, [line for line in lines if line.startswith("NOT COPIED")]


def sampled_documents(engine: Engine, index: str, hits: list[Json]) -> str:
    """Fetching each by its routing shows that it lies on the right shard."""
    wanted = [{"_id": hit["_id"], **({"routing": hit["_routing"]} if "_routing" in hit else {})}
              for hit in hits]
    found = engine.client.post(f"/{index}/_mget", {"docs": wanted})["docs"]
    return json.dumps([[document.get(key) for key in ("_id", "_routing", "_version", "_source")]
                       for document in found])


def compare_documents(source: Engine, target: Engine) -> list[str]:
    faults = []
    query = {"function_score": {"random_score": {"seed": 7,
                                                 "field": "_seq_no"}}}
    for index in SHARES:
        hits = source.client.search(index, {"size": 500, "query": query})["hits"]["hits"]
        if sampled_documents(source, index, hits) != sampled_documents(target, index, hits):
            faults.append(f"{index}: sampled documents differ")
    if not 0 < source.client.count(ALIAS) == target.client.count(ALIAS):
        faults.append(f"{ALIAS}: the alias shows other documents")
    return faults


def compare_searches(source: Engine, target: Engine, workloads: list[Workload],
                     scale: float) -> tuple[int, list[str]]:
    options = Options(scale, re.compile(""), 0, 0, 0, 0)
    theirs = Run(source, options, None)
    ours = Run(target, options, theirs.results)
    faults = []
    for workload in workloads:
        for run in (theirs, ours):
            run.query(workload, 0)
        for shape, draw in workload.shapes.items():
            name = f"{workload.name}/{shape}"
            if name not in theirs.results.shapes:
                continue
            got, wanted = ours.results.shapes[name], theirs.results.shapes[name]
            if fault := find_fault(got, wanted, draw, workload.rules):
                faults.append(f"{name}: {fault}")
    return len(theirs.results.shapes), faults


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/migration", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0,
                        help="share of a million documents (default 1)")
    scale = parser.parse_args().scale
    workloads = chosen_workloads()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the servers are stopped.
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir=cache_folder())))
        folder.chmod(0o755)
        source, target = OpenSearch(folder / "opensearch"), Trawl(folder / "trawl")
        for engine in (source, target):
            cleanup.callback(engine.stop)
            engine.start()
        for workload in workloads:
            load(source, workload, scale)
        source.client.put(f"/{ROUTED}/_alias/{ALIAS}",
                          {"filter": {"range": {"http.status": {"gte": 400}}}})
        source.wait_until_quiet()
        count = source.client.count(",".join(SHARES))
        seconds, faults = migrate(source, target)
        faults += compare_documents(source, target)
        shapes, differences = compare_searches(source, target, workloads, scale)
    print(f"{count:,} documents in {len(SHARES)} indices took {seconds:.1f} s: "
          f"{count / seconds:,.0f} a second.")
    print(f"{shapes - len(differences)} of {shapes} shapes of search gave the same answers.")
    for fault in faults + differences:
        print(fault)
    return 1 if faults or differences else 0


if __name__ == "__main__":
    sys.exit(main())
